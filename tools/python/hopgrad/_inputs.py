"""Graphs in memory. Their libraries are recognised by duck typing, and never imported."""

import numbers
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _core
from ._core import Error
from ._files import SUBSETS, Dataset, get_node_ids, parse_ids, qualify_ids
from ._options import TEXT_FILE_OPTIONS, select_read_options, serialise_options
from ._tables import (
    Array,
    convert_frame,
    convert_to_array,
    convert_to_strings,
    factorize_values,
    is_pandas,
    make_object_array,
    make_table,
)

MAX_UNUSED_NODES = 1 << 22
PYG_EDGE_COLUMNS = {"edge_attr": "edge_attr", "edge_type": "type", "edge_time": "time"}
PYG_USED_ATTRIBUTES = {"edge_index", "edge_weight", "num_nodes", "x", "y", *PYG_EDGE_COLUMNS}
PYG_MASKS = ("train_mask", "val_mask", "test_mask")


@dataclass
class Edges:
    pairs: Array  # of node indices
    node_count: int
    weights: Any = None
    ids: Array | None = None  # without them, a node's id is its index
    columns: list[tuple[str, Array]] = field(default_factory=list)
    is_directed: bool | None = None


@dataclass
class Graph:
    data: _core.Dataset
    nodes: Array  # the user's ids, in the order of the results
    node_indices: Array  # of each of those in the data set
    classes: dict[str, Any]  # the user's value for each class name


def warn_unused(description: str, names: Any) -> None:
    if names:
        warnings.warn(f"these {description} are not used: {sorted(map(str, names))}", stacklevel=2)


def count_rows(values: Any) -> int:
    return int(values.shape[0]) if hasattr(values, "shape") else len(values)


def convert_attribute(values: list[Any]) -> Array:
    """Floats if every value is a float, a small integer or None, and otherwise objects."""
    types = set(map(type, values)) - {type(None)}
    if bool not in types and all(issubclass(t, numbers.Real) for t in types):
        floats = np.array(values, np.float64)
        if types <= {float} or not (np.abs(floats) >= 2**53).any():
            return floats
    return make_object_array(values)


def read_networkx_edges(graph: Any) -> Edges:
    warn_unused("node attributes", {key for _, data in graph.nodes(data=True) for key in data})
    indices = {node: index for index, node in enumerate(graph)}
    listed = list(graph.edges(data=True))
    pairs = np.array([(indices[a], indices[b]) for a, b, _ in listed], np.int32)
    columns = [
        (key, convert_attribute([data.get(key) for *_, data in listed]))
        for key in dict.fromkeys(key for *_, data in listed for key in data)
    ]
    return Edges(pairs, len(indices), None, make_object_array(graph), columns, graph.is_directed())


def read_array_edges(edges: Any) -> Edges:
    if hasattr(edges, "tocoo"):  # SciPy
        matrix = edges.tocsr().tocoo()  # sums duplicate entries
        if matrix.shape[0] != matrix.shape[1]:
            raise Error(f"an adjacency matrix must be square, got the shape {matrix.shape}")
        return Edges(np.stack([matrix.row, matrix.col], 1), matrix.shape[0], matrix.data)
    pairs = convert_to_array(edges)
    if pairs.ndim != 2 or 2 not in pairs.shape or pairs.dtype.kind not in "iu":
        raise Error(
            f"edges must be integers of shape (edges, 2), got {pairs.dtype} of {pairs.shape}; give "
            "other ids in a DataFrame, and an adjacency matrix as a SciPy sparse matrix"
        )
    pairs = pairs if pairs.shape[1] == 2 else pairs.T
    node_count = int(pairs.max()) + 1 if pairs.size else 0
    if pairs.size and (pairs.min() < 0 or node_count > pairs.size + MAX_UNUSED_NODES):
        raise Error("an array's edges must be row numbers; give other ids in a DataFrame")
    return Edges(pairs, node_count)


def read_pyg_edges(data: Any) -> Edges:
    edges = read_array_edges(convert_to_array(data.edge_index).T)
    edges.node_count, edges.weights = data.num_nodes, getattr(data, "edge_weight", None)
    attributes = data.to_dict() if hasattr(data, "to_dict") else vars(data)
    present = {key for key, value in attributes.items() if value is not None}
    warn_unused("attributes", present - PYG_USED_ATTRIBUTES - set(PYG_MASKS))
    for key, name in PYG_EDGE_COLUMNS.items():
        if key in present:
            values = convert_to_array(attributes[key])
            columns = values.reshape(len(values), -1 if values.size else 1).T
            edges.columns += [
                (name if len(columns) == 1 else f"{name}[{index}]", column)
                for index, column in enumerate(columns)
            ]
    return edges


def read_mask_split(data: Any) -> Array | None:
    """If the masks hold several splits, the first."""
    split = np.full(data.num_nodes, "", object)
    for name, key in zip(SUBSETS, PYG_MASKS, strict=True):
        if (mask := getattr(data, key, None)) is not None:
            mask = convert_to_array(mask, bool).reshape(data.num_nodes, -1)[:, 0]
            if (split[mask] != "").any():
                raise Error(f"{key} shares nodes with another mask")
            split[mask] = name
    return split if (split != "").any() else None


def list_columns(name: str, values: Any) -> list[tuple[Any, Any]]:
    """The columns that are passed as a table: those of a split, or of pandas features."""
    if name == "y" or (name == "features" and not is_pandas(values)):
        return []
    if not is_pandas(values):
        return [(name, make_object_array(values))]
    if name == "split" and (values.ndim == 1 or values.shape[1] == 1):
        return [(name, values if values.ndim == 1 else values.iloc[:, 0])]
    return list((values if values.ndim == 2 else values.to_frame()).items())


def add_indexed_part(
    builder: _core.GraphBuilder, name: str, index: Any, columns: list[tuple[Any, Any]]
) -> Array:
    """Returns the ids of `index`, without any namespaces."""
    if index.has_duplicates:
        raise Error(f"the index of {name} lists the id {index[index.duplicated()][0]!r} twice")
    has_namespaces = (
        bool(builder.get_namespaces()) and len(index) > 0 and isinstance(index[0], tuple)
    )
    ids = index
    if has_namespaces:
        index = index if index.nlevels > 1 else index.map(tuple)
        if index.nlevels != 2:
            raise Error(f"the index of {name} must hold (namespace, id), got {index[0]!r}")
        ids = index.get_level_values(1)
        columns = [("namespace", index.get_level_values(0)), *columns]
    id_name = ids.name if isinstance(ids.name, str) and ids.name else "index"
    builder.add_indexed_part(name, make_table([(id_name, ids), *columns]), has_namespaces)
    return np.asarray(ids.astype(object))


def set_feature_matrix(builder: _core.GraphBuilder, features: Any) -> None:
    if hasattr(features, "tocsr"):
        matrix = features.tocsr(copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        builder.set_sparse_matrix(
            matrix.shape[1],
            convert_to_array(matrix.indptr, np.int32),
            convert_to_array(matrix.indices, np.int32),
            convert_to_array(matrix.data, np.float32),
        )
    else:
        values = convert_to_array(features, np.float32)
        builder.set_dense_matrix(values, values.size // max(len(values), 1))


def set_labels(builder: _core.GraphBuilder, y: Any) -> dict[str, Any]:
    """Returns the user's value for each class name."""
    if not is_pandas(y):
        # Beside strings, NumPy would turn a list's NaN and numbers into strings too.
        dtype = object if isinstance(y, list | tuple) else None
        y = convert_to_array(y.toarray() if hasattr(y, "toarray") else y, dtype)
    if y.ndim == 2 and y.shape[1] > 1:
        indicators = (
            y.to_numpy(np.float32, na_value=np.nan) if is_pandas(y) else y.astype(np.float32)
        )
        builder.set_labels(
            "",
            convert_to_strings(range(indicators.shape[1])),
            convert_to_array(np.argwhere(indicators > 0), np.int32),
            convert_to_array(np.flatnonzero((indicators == 0).all(1)), np.int32),
        )
        return {}
    if y.ndim == 2:
        y = y.iloc[:, 0] if is_pandas(y) else y[:, 0]
    codes, values = factorize_values(y)
    rows, names = np.flatnonzero(codes >= 0), convert_to_strings(values)
    column = getattr(y, "name", None)
    builder.set_labels(
        column if isinstance(column, str) else "",
        names,
        convert_to_array(np.stack([rows, codes[rows]], 1), np.int32),
        convert_to_array((), np.int32),
    )
    return dict(zip(names, values.tolist(), strict=True))


def move_ids_to_index(parts: dict[str, Any], options: Mapping[str, Any], is_required: bool) -> None:
    """Applies the options `id` and `label_id`, which name a column to use in place of an index."""
    for option, names in (("label_id", {"y"}), ("id", {"features", "y", "split"})):
        if (column := options.get(option)) is None:
            continue
        frames = {name: parts[name] for name in names & parts.keys() if is_pandas(parts[name])}
        for name, frame in frames.items():
            if frame.ndim == 2 and column in frame.columns:
                parts[name] = frame.set_index(column)
        if is_required and not any(column in parts[name].index.names for name in frames):
            raise Error(f"{option} is {column!r}, but no DataFrame of nodes has such a column")


def order_nodes(data: _core.Dataset, listings: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The ids and indices of all nodes, by first occurrence in `listings` of (indices, ids)."""
    ids, order = np.empty(data.node_count, object), []
    is_listed = np.zeros(data.node_count, bool)
    for indices, listed_ids in listings:
        rows = np.flatnonzero(~is_listed[indices])
        ids[indices[rows]], is_listed[indices] = listed_ids[rows], True
        order.append(indices[rows])
    remaining = np.flatnonzero(~is_listed)
    if len(remaining):
        ids[remaining] = parse_ids(data.ids)[remaining]
    node_indices = np.concatenate([*order, remaining])
    return qualify_ids(data, ids)[node_indices], node_indices


def set_edge_frame(builder: _core.GraphBuilder, frame: Any, parts: Mapping[str, Any]) -> None:
    if frame.ndim != 2:
        raise Error("edges must be a DataFrame with two columns of ids, got a Series")
    if not all(map(is_pandas, parts.values())):
        raise Error("beside a DataFrame of edges, give pandas objects with the ids as their index")
    if frame.shape[0] == frame.shape[1] and set(frame.index) == set(frame.columns):
        frame = frame.loc[frame.columns] if frame.shape[0] > 2 else frame  # an adjacency matrix
    indexes = [part.index.get_level_values(-1) for part in parts.values()]
    builder.set_edge_table(
        convert_frame(frame), lambda: make_table([("id", indexes[0] if indexes else np.zeros(0))])
    )


def build_graph(
    x: Any,
    options: Mapping[str, Any],
    *,
    y: Any = None,
    features: Any = None,
    weights: Any = None,
    split: Any = None,
    directed: bool | None = False,
    load_features: bool = True,
    like: _core.Model | None = None,
) -> Graph:
    options = select_read_options(options) | {"directed": directed}
    if isinstance(x, Dataset):
        if any(part is not None for part in (y, features, weights, split)):
            raise Error("a loaded data set has its own labels, features and split; see load()")
        data = x._read(options, load_features, like)
        return Graph(data, get_node_ids(data), np.arange(data.node_count), {})
    for name in TEXT_FILE_OPTIONS:
        if name in options:
            raise Error(f"{name} applies only to files; pass it to load()")

    edges = None
    if hasattr(x, "edge_index"):  # PyTorch Geometric
        edges = read_pyg_edges(x)
        features = x.x if features is None and load_features else features
        if load_features and like is None:
            y, split = x.y if y is None else y, read_mask_split(x) if split is None else split
    elif not is_pandas(x):
        edges = read_networkx_edges(x) if hasattr(x, "adj") else read_array_edges(x)
    if edges is not None and options.get("bipartite"):
        raise Error("bipartite=True requires the edges as a DataFrame or a file")
    if edges is not None and like is not None and like.namespaces:
        raise Error("this model has id namespaces, so give the edges as a DataFrame or a file")
    given = {"features": features, "y": y, "split": split}
    parts = {name: part for name, part in given.items() if part is not None}
    move_ids_to_index(parts, options, like is None and load_features)
    if y is not None and not is_pandas(y):
        options = {"label_separator": "", **options}

    builder = _core.GraphBuilder(serialise_options(options), load_features, like)
    has_ids = edges is None or edges.ids is not None
    if edges is None:
        set_edge_frame(builder, x, parts)
    else:
        if not has_ids:
            edges.node_count = max([edges.node_count, *map(count_rows, parts.values())])
        ids = None if edges.ids is None else convert_to_strings(edges.ids)
        pairs = convert_to_array(edges.pairs, np.int32)
        builder.set_edges(edges.node_count, ids, pairs, edges.is_directed)
        builder.add_edge_columns(make_table(edges.columns))
        weights = edges.weights if weights is None else weights
    if weights is not None:
        builder.set_weights(convert_to_array(weights, np.float64))
    endpoint_positions = builder.get_endpoint_positions()

    part_ids, classes = [None if edges is None else edges.ids], {}
    for name, part in parts.items():
        columns = list_columns(name, part)
        if edges is None or (has_ids and is_pandas(part)):
            part_ids.append(add_indexed_part(builder, name, part.index, columns))
        elif count_rows(part) == edges.node_count:
            builder.add_positional_part(name, make_table(columns))
            part_ids.append(None)
        else:
            raise Error(
                f"there are {edges.node_count} nodes, but {count_rows(part)} rows of {name}"
            )
        if name == "features" and load_features and not is_pandas(part):
            set_feature_matrix(builder, part)
        elif name == "y":
            classes = set_labels(builder, part)
        elif name == "split":
            builder.convert_split()

    data, part_nodes = builder.join_parts(edges is not None)
    if not has_ids:
        return Graph(data, np.arange(data.node_count), part_nodes[0], classes)
    # y and split come last, so that `fit` and `predict` order the nodes in the same way.
    listings = [
        (nodes, listed)
        for nodes, listed in zip(part_nodes, part_ids, strict=True)
        if listed is not None
    ]
    label_part_count = sum(is_pandas(parts.get(name)) for name in ("y", "split"))
    for side, position in enumerate(endpoint_positions):
        nodes, rows = data.list_first_rows(side == 1).reshape(-1, 2).T
        listings.insert(
            len(listings) - label_part_count, (nodes, x.iloc[rows, position].to_numpy(object))
        )
    return Graph(data, *order_nodes(data, listings), classes)


def nodes_of(X: Any, *, features: Any = None, **options: Any) -> Array:
    """The ids of the rows that `predict` and `predict_proba` give for the same arguments.

    If the graph has id namespaces, each is a tuple (namespace, id).
    """
    return build_graph(X, options, features=features, load_features=False).nodes
