"""Named data sets, and graphs in files."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from . import _core
from ._estimator import Path, Progress
from ._options import serialise_options
from ._tables import Array, make_object_array

SUBSETS = ("train", "validation", "test")


def parse_ids(texts: Sequence[str]) -> Array:
    """Integers if that conversion is lossless, and otherwise the strings."""
    try:
        numbers = np.array([int(text) for text in texts], np.int64)
    except (ValueError, OverflowError):
        return np.array(texts, object)
    return numbers if list(map(str, numbers.tolist())) == list(texts) else np.array(texts, object)


def qualify_ids(data: _core.Dataset, ids: Array) -> Array:
    """Turns the id of each node into (namespace, id), if the data set has namespaces."""
    if not data.namespaces:
        return ids
    namespaces = np.repeat(np.array(data.namespaces, object), np.diff([0, *data.namespace_ends]))
    return make_object_array(zip(namespaces, ids.tolist(), strict=True))


def parse_qualified_ids(namespaces: Sequence[str], texts: Sequence[str]) -> Array:
    """Tuples (namespace, id). The ids of each namespace are parsed separately."""
    ids, names = make_object_array(texts), make_object_array(namespaces)
    for name in set(namespaces):
        ids[names == name] = parse_ids(ids[names == name].tolist())
    return make_object_array(zip(namespaces, ids, strict=True))


def get_node_ids(data: _core.Dataset) -> Array:
    if not data.namespaces:
        return parse_ids(data.ids)
    return parse_qualified_ids(*zip(*qualify_ids(data, make_object_array(data.ids)), strict=True))


class Dataset:
    """A graph that is read as the command line reads it. Any estimator takes it for `X`."""

    def __init__(self, data: str, options: dict[str, Any]) -> None:
        self._data, self._options = data, options

    def _read(
        self, options: Mapping[str, Any], load_features: bool, like: _core.Model | None
    ) -> _core.Dataset:
        """`options` take precedence over those of `load`."""
        json = serialise_options({**self._options, **options})
        with Progress(True) as progress:
            return _core.load(self._data, json, load_features, like, progress)

    @cached_property
    def _without_features(self) -> _core.Dataset:
        return self._read({"directed": False}, False, None)

    @cached_property
    def nodes(self) -> Array:
        """The ids, in the order of every result's rows; with namespaces, (namespace, id)."""
        return get_node_ids(self._without_features)

    @cached_property
    def edges(self) -> Array:
        """[edges, 2]: rows of `nodes`, with each edge once and without its direction."""
        arcs = self._without_features.list_arcs().reshape(-1, 2)
        return np.asarray(arcs[arcs[:, 0] < arcs[:, 1]])

    @cached_property
    def labels(self) -> Array:
        """A class for each node, or -1 or None if it is unknown.

        Multi-label data has a column for each class, and rows of NaN for unlabelled nodes.
        """
        labels, nodes = self._without_features.list_labels().reshape(-1, 2).T
        classes = parse_ids(self._without_features.class_names)
        if len(np.unique(nodes)) < len(nodes):
            indicators = np.zeros((len(self.nodes), len(classes)), np.uint8)
            indicators[nodes, labels] = 1
            is_labelled = np.asarray(indicators.any(1))
            is_labelled[self._without_features.empty_label_sets] = True
            return (
                indicators
                if is_labelled.all()
                else np.where(is_labelled[:, None], indicators, np.nan)
            )
        has_sentinel = classes.dtype != object and len(classes) > 1 and classes.min() >= 0
        by_node = np.full(len(self.nodes), -1 if has_sentinel else None)
        by_node[nodes] = classes[labels]
        return by_node

    @cached_property
    def split(self) -> Array:
        """For each node "train", "validation", "test" or "", if the data has a split."""
        subsets = np.full(len(self.nodes), "", object)
        for index, name in enumerate(SUBSETS):
            subsets[self._without_features.get_subset(index)] = name
        return subsets


def load(
    data: Path,
    *,
    nodes: Path | None = None,
    features: Path | None = None,
    labels: Path | None = None,
    split: Path | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    edge_type: str | None = None,
    time: str | None = None,
    bipartite: bool | None = None,
    namespace: str | None = None,
    id: str | None = None,
    label: str | None = None,
    label_id: str | None = None,
    ignore: Sequence[str] = (),
    column_type: Mapping[str, str] | None = None,
    unknown: Sequence[str] = (),
    default_label: Any = None,
    label_separator: str | None = None,
    task: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Dataset:
    """A name from `dataset_names()`, or a file or directory. The options are the command line's.

    The files are read when they are used, and a named data set is then downloaded if need be.
    """
    options = {name: value for name, value in locals().items() if name != "data"}
    serialise_options(options)  # rejects a value of the wrong type now
    return Dataset(os.fspath(data), options)
