import io
import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._estimator import Estimator, Path, Progress
from ._files import parse_ids, parse_qualified_ids
from ._inputs import build_graph
from ._tables import (
    Array,
    convert_frame,
    convert_to_strings,
    is_pandas,
    make_object_array,
    make_table,
)


class Embedder(Estimator):
    """A setting that is None is that of the preset, or else the default of `hopgrad embed`.

    A method's `options` are the keyword arguments of `load` other than its paths.
    """

    def __init__(
        self,
        dim: int | None = None,
        *,
        preset: str | None = None,
        orders: int | None = None,
        steps: Sequence[int] | None = None,
        hidden: int | None = None,
        depth: int | None = None,
        learning_rate: float | None = None,
        pretrain: int | None = None,
        spectral: int | None = None,
        warm_start: bool | None = None,
        epsilon: float | None = None,
        integrate: str | None = None,
        profile: bool | None = None,
        seed: int = 0,
        device: str = "cpu",
        verbose: bool = True,
    ) -> None:
        self.dim, self.preset, self.orders, self.steps = dim, preset, orders, steps
        self.hidden, self.depth, self.learning_rate = hidden, depth, learning_rate
        self.pretrain, self.spectral, self.warm_start = pretrain, spectral, warm_start
        self.epsilon, self.integrate, self.profile = epsilon, integrate, profile
        self.seed, self.device, self.verbose = seed, device, verbose

    def _make_request(self, job: _core.JobRequest) -> _core.EmbeddingRequest:
        return _core.make_embedding_request(job, self.preset, self._serialise_settings())


class DLEGR(Embedder):
    """Gives each node a vector, from the edges alone, as `hopgrad embed` does.

    Row i of `embedding_` is that of `nodes_[i]`. The vectors hold for one graph alone.
    """

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        weights: Any = None,
        report: Path | None = None,
        checkpoint: Path | None = None,
        resume: bool = False,
        restart: bool = False,
        **options: Any,
    ) -> "DLEGR":
        """`report`, `checkpoint`, `resume` and `restart` are as in `MAGCN.fit`."""
        request = self._make_request(self._make_job_request(report, checkpoint, resume, restart))
        graph = build_graph(X, options, weights=weights, load_features=False)
        with Progress(self.verbose) as progress:
            embedding = _core.embed(graph.data, request, progress)
        self.nodes_, self._fingerprint = graph.nodes, str(graph.data.compute_fingerprint())
        self._has_namespaces = bool(graph.data.namespaces)
        self.embedding_: Array = embedding.get_vectors().reshape(len(graph.nodes), -1)[
            graph.node_indices
        ]
        if report is not None:
            embedding.write_report(os.fspath(report))
        return self

    def fit_transform(self, X: Any, y: Any = None, *, weights: Any = None, **options: Any) -> Array:
        return self.fit(X, weights=weights, **options).embedding_

    def transform(self, X: Any, *, weights: Any = None, **options: Any) -> Array:
        """The vectors of the same graph, however it is listed. Any other is rejected."""
        self._require_fitted("embedding_")
        graph = build_graph(X, options, weights=weights, load_features=False)
        if str(graph.data.compute_fingerprint()) != self._fingerprint:
            raise _core.Error("these vectors hold for another graph; call fit_transform")
        has_namespaces = bool(graph.data.namespaces)
        fitted_keys, keys = (
            zip(*split_node_ids(nodes, has_namespaces).values(), strict=True)
            for nodes in (self.nodes_, graph.nodes)
        )
        rows = {key: row for row, key in enumerate(fitted_keys)}
        return self.embedding_[[rows[key] for key in keys]]

    def save(self, path: Path) -> None:
        """A NumPy archive of `embedding`, `nodes` and any `namespaces` as text, and `params`."""
        self._require_fitted("embedding_")
        params = json.dumps(self.get_params(), default=lambda numbers: numbers.tolist())
        ids: dict[str, Any] = split_node_ids(self.nodes_, getattr(self, "_has_namespaces", False))
        archive = io.BytesIO()
        np.savez(
            archive,
            embedding=self.embedding_,
            params=params,
            fingerprint=self._fingerprint,
            **ids,
        )
        _core.write_file(os.fspath(path), archive.getvalue())

    @classmethod
    def load(cls, path: Path) -> "DLEGR":
        with np.load(path) as saved:
            estimator = cls(**json.loads(saved["params"].item()))
            estimator.embedding_ = saved["embedding"]
            estimator._has_namespaces = "namespaces" in saved
            ids = saved["nodes"].tolist()
            estimator.nodes_ = (
                parse_qualified_ids(saved["namespaces"].tolist(), ids)
                if estimator._has_namespaces
                else parse_ids(ids)
            )
            estimator._fingerprint = saved["fingerprint"].item()
        return estimator


class LinkPredictor(Embedder):
    """Scores and suggests links with DLEGR, as `hopgrad link` does. Use the scores to rank."""

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        weights: Any = None,
        checkpoint: Path | None = None,
        resume: bool = False,
        restart: bool = False,
        **options: Any,
    ) -> "LinkPredictor":
        request = self._make_request(self._make_job_request(None, checkpoint, resume, restart))
        graph = build_graph(X, options, weights=weights, load_features=False)
        with Progress(self.verbose) as progress:
            self._links = _core.fit_links(graph.data, request, progress)
        self.nodes_, self._node_indices = graph.nodes, graph.node_indices
        return self

    def score_pairs(self, pairs: Any, *, source: Any = None, target: Any = None) -> Array:
        """For each pair of ids, the probability of an edge if edges and non-edges were as common.

        `source` and `target` name the columns of a DataFrame. In other sequences of pairs, an id
        may be a tuple (namespace, id).
        """
        self._require_fitted("_links")
        if source is None and target is None and is_pandas(pairs):
            return compute_sigmoid(self._links.compute_logits(convert_frame(pairs)))
        if source is None and target is None:
            rows = pairs.tolist() if hasattr(pairs, "tolist") else list(pairs)
            sides = [[a for a, _ in rows], [b for _, b in rows]]
        elif is_pandas(pairs) and source in pairs.columns and target in pairs.columns:
            sides = [pairs[source].tolist(), pairs[target].tolist()]
        else:
            raise _core.Error(
                f"source and target must name two columns of pairs, got {source!r} and {target!r}"
            )
        columns = []
        for name, ids in zip(("source", "target"), sides, strict=True):
            if self._links.namespaces and ids and all(isinstance(node, tuple) for node in ids):
                columns.append((f"{name}_namespace", make_object_array(node[0] for node in ids)))
                ids = [node[1] for node in ids]
            columns.append((name, make_object_array(ids)))
        return compute_sigmoid(self._links.compute_logits(make_table(columns)))

    def suggest(self, top: int = 10) -> tuple[Array, Array]:
        """The best new links of each node, or each source if bipartite, and their scores."""
        self._require_fitted("_links")
        with Progress(self.verbose) as progress:
            pairs, logits = self._links.suggest(top, progress)
        return self.nodes_[np.argsort(self._node_indices)][pairs.reshape(-1, 2)], compute_sigmoid(
            logits
        )

    def measure(
        self, X: Any, *, weights: Any = None, report: Path | None = None, **options: Any
    ) -> dict[str, Any]:
        """The metrics of `hopgrad link`, on held-out edges. It does not fit this estimator."""
        request = self._make_request(self._make_job_request(report))
        graph = build_graph(X, options, weights=weights, load_features=False)
        with Progress(self.verbose) as progress:
            evaluation = _core.evaluate_links(graph.data, request, progress)
        if report is not None:
            evaluation.write_report(os.fspath(report))
        return dict(json.loads(evaluation.serialise_metrics()))


def split_node_ids(nodes: Array, has_namespaces: bool) -> dict[str, list[str]]:
    """The ids as strings under "nodes", and any namespaces under "namespaces"."""
    if not has_namespaces:
        return {"nodes": convert_to_strings(nodes)}
    namespaces, ids = zip(*nodes, strict=True)
    return {"nodes": convert_to_strings(ids), "namespaces": list(namespaces)}


def compute_sigmoid(logits: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-logits.astype(np.float64))))
