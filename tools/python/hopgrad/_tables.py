"""Conversion of pandas objects and arrays to typed tables. pandas itself is never imported."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

Array = NDArray[Any]
MAX_EXACT_INTEGER = 10**15


def is_pandas(value: Any) -> bool:
    return hasattr(value, "iloc")


def convert_to_array(values: Any, dtype: Any = None) -> Array:
    if hasattr(values, "detach"):  # PyTorch
        values = values.detach().cpu().to_dense()
    return np.asarray(values, dtype, order="C")


def make_object_array(values: Iterable[Any]) -> Array:
    """One-dimensional, even if the values are tuples."""
    return np.fromiter(values, object)


def convert_to_string(value: Any) -> str:
    """The value as a CSV field. pandas turns integers into floats beside a missing value."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, np.ndarray | list | set | frozenset):
        items = map(str, value)
        return f"[{', '.join(sorted(items) if isinstance(value, set | frozenset) else items)}]"
    return str(value)


def convert_to_strings(values: Any) -> list[str]:
    items = values.tolist() if hasattr(values, "tolist") else list(values)
    if set(map(type, items)) <= {str, int}:
        return list(map(str, items))
    return list(map(convert_to_string, items))


def is_missing(value: Any) -> bool:
    return value is None or (not isinstance(value, list) and str(value) in ("nan", "<NA>", "NaT"))


def factorize_values(values: Any) -> tuple[Array, Any]:
    """The code of each value, which is -1 if it is missing, and the distinct values."""
    if hasattr(values, "factorize"):
        try:
            codes, distinct = values.factorize()
        except (TypeError, NotImplementedError):  # lists are not hashable
            return factorize_values(make_object_array(values))
        return codes, distinct
    if values.dtype.kind in "biuf":
        is_known = values == values
        distinct, known_codes = np.unique(values[is_known], return_inverse=True)
        codes = np.full(len(values), -1)
        codes[is_known] = known_codes
        return codes, distinct
    indices: dict[Any, int] = {}
    keys = (
        convert_to_string(value) if isinstance(value, np.ndarray | list | set | dict) else value
        for value in values.tolist()
    )
    codes = [-1 if is_missing(key) else indices.setdefault(key, len(indices)) for key in keys]
    return np.array(codes, np.int32), make_object_array(indices)


def convert_to_seconds(values: Any) -> Array:
    """Seconds since 1970 in UTC for datetimes, or the length of durations. NaT becomes NaN."""
    times = np.asarray(values, getattr(values.dtype, "base", None))
    if times.dtype == object:  # an Arrow type
        times = values.to_numpy(f"{values.dtype.kind}8[us]")
    offsets = times - np.datetime64(0, "s") if times.dtype.kind == "M" else times
    # Dividing nanoseconds as floats would round the whole seconds.
    whole = offsets.astype("m8[s]")
    second = np.timedelta64(1, "s")
    return convert_to_array(whole / second + (offsets - whole) / second, np.float64)


def add_column(table: _core.Table, name: Any, values: Any) -> None:
    """`values` is a Series, an Index or a one-dimensional array."""
    kind = values.dtype.kind
    if kind in "Mm":
        table.add_numbers(str(name), convert_to_seconds(values), kind == "M")
        return
    if kind in "iuf":
        is_numpy = isinstance(values.dtype, np.dtype)
        numbers = convert_to_array(
            values if is_numpy else values.to_numpy(np.float64, na_value=np.nan), np.float64
        )
        if kind == "f" or not (np.abs(numbers) >= MAX_EXACT_INTEGER).any():
            table.add_numbers(str(name), numbers, False)
            return
    codes, distinct = factorize_values(values)
    table.add_strings(str(name), convert_to_array(codes, np.int32), convert_to_strings(distinct))


def make_table(columns: Iterable[tuple[Any, Any]]) -> _core.Table:
    table = _core.Table()
    for name, values in columns:
        add_column(table, name, values)
    return table


def convert_frame(frame: Any) -> _core.Table:
    """pandas' default column names 0, 1, ... count as no header."""
    table = make_table(frame.items())
    table.has_header = list(frame.columns) != list(range(frame.shape[1]))
    return table
