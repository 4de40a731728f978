"""The options that say how a graph is read, from files or from memory."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._core import Error
from ._tables import convert_to_string, convert_to_strings

PATH_OPTIONS = ("nodes", "features", "labels", "split")
TEXT_FILE_OPTIONS = ("header", "delimiter", "encoding")
READ_OPTIONS = (
    *("source", "target", "weight", "edge_type", "time", "bipartite", "namespace"),
    *("id", "label", "label_id", "ignore", "column_type", "decimal", "date_order"),
    *("unknown", "default_label", "label_separator", "task"),
    *TEXT_FILE_OPTIONS,
)


def select_read_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set. Raises TypeError for a name that is not in `READ_OPTIONS`."""
    for name in options:
        if name not in READ_OPTIONS:
            raise TypeError(
                f"unexpected keyword argument {name!r}; the read options are {sorted(READ_OPTIONS)}"
            )
    return {
        name: value
        for name, value in options.items()
        if value is not None and not (isinstance(value, tuple) and not value)
    }


def convert_option(name: str, value: Any) -> Any:
    if name in PATH_OPTIONS:
        return os.fspath(value)
    if name in ("ignore", "unknown"):
        return convert_to_strings([value] if np.isscalar(value) else value)
    if name in ("directed", "bipartite", "header"):
        if value not in (True, False):
            raise Error(f"{name} must be True, False or None, got {value!r}")
        return bool(value)
    if name == "column_type":
        if not isinstance(value, Mapping):
            raise Error(f"column_type must be a dict from column names to types, got {value!r}")
        return {str(column): str(type_name) for column, type_name in value.items()}
    return convert_to_string(value)


def serialise_options(options: Mapping[str, Any]) -> str:
    return json.dumps(
        {name: convert_option(name, value) for name, value in options.items() if value is not None}
    )
