"""The labels that a container has along its axes."""

import datetime
import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .libraries import TIMES, is_from, is_table, library_of

_WIDEST = {"b": np.bool_, "i": np.int64, "f": np.float64}  # for each kind of dtype


class AxisLabels(NamedTuple):
    dim: Hashable | None = None  # xarray's name of the axis
    keys: Any = None  # a pandas Index, a list or a 1-D array, with a label for each position

    @property
    def given_dim(self) -> Hashable | None:
        """The name, unless it is one that xarray makes up from the position."""
        made_up = isinstance(self.dim, str) and re.fullmatch(r"dim_\d+", self.dim)
        return None if made_up else self.dim


def axis_labels(value: Any) -> tuple[AxisLabels, ...]:
    """One for each axis of a labelled container, and none for any other."""
    library = library_of(value)
    if library == "pandas":
        return tuple(AxisLabels(None, index) for index in value.axes)
    if library == "xarray":
        indexes = getattr(value, "indexes", {})
        return tuple(AxisLabels(d, indexes.get(d)) for d in value.dims)
    if is_table(value):
        names = value.column_names if hasattr(type(value), "column_names") else value.columns
        return AxisLabels(), AxisLabels(None, list(names))
    return (AxisLabels(),) if is_dask_table(value) else ()


def is_dask_table(value: Any) -> bool:
    """Whether it is a Dask DataFrame or Series, whose row labels are not known yet."""
    return is_from("dask", value) and hasattr(type(value), "to_dask_array")


def is_pandas_like(value: Any) -> bool:
    """Whether it is a DataFrame or Series, of pandas or Dask."""
    return library_of(value) == "pandas" or is_dask_table(value)


def is_series(value: Any) -> bool:
    return library_of(value) == "pandas" and value.ndim == 1


def as_list(keys: Any) -> list[Any]:
    if isinstance(keys, np.ndarray) and keys.dtype.kind in "mM":  # `tolist` may make integers
        return list(keys)
    return keys.tolist() if isinstance(keys, np.ndarray) or is_from("pandas", keys) else list(keys)


def label_array(labels: Any) -> Array:
    """One-dimensional, and of objects wherever NumPy would turn one label into another."""
    if isinstance(labels, str) or not hasattr(labels, "__iter__"):
        raise TypeError(f"labels must be a sequence, not {type(labels).__name__}")
    dtype = getattr(labels, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in _WIDEST and labels.ndim == 1 and len(labels):
        return np.array(labels, _WIDEST[dtype.kind])
    items = as_list(labels) if is_from("pandas", labels) and labels.ndim == 1 else list(labels)
    if any(issubclass(kind, np.generic) for kind in set(map(type, items))):
        items = [item.item() if _has_python_twin(item) else item for item in items]
    if len(set(map(type, items))) == 1 and isinstance(items[0], str | bytes | int | float):
        array = np.array(items)
        # Integers on both sides of 2**63 become floats, and text loses its trailing nulls.
        if isinstance(items[0], float) or (array.dtype.kind != "f" and array.tolist() == items):
            return array
    return np.fromiter(items, object, len(items))


def _has_python_twin(item: object) -> bool:
    return isinstance(item, np.number | np.bool_ | np.character) and item.dtype.kind != "m"


def plain_time(label: Any) -> Any:
    """Python's object for one of NumPy's times, if there is one that holds it exactly."""
    if not isinstance(label, np.datetime64 | np.timedelta64):
        return label
    for time in (label, label.astype(f"{label.dtype.kind}8[us]")):
        if time == label and isinstance(item := time.item(), datetime.date | datetime.timedelta):
            return item
    return label


def is_name(key: Any) -> bool:
    """Whether it could be a label and could not be a position."""
    if isinstance(key, tuple):
        return any(map(is_name, key))
    return isinstance(key, str | bytes | float | TIMES)


def are_positions(keys: Any) -> bool:
    """Whether the labels are only 0, 1, ..., as those of a table that was given none."""
    if len(keys) and not isinstance(keys[0], int | np.integer):
        return False
    return np.array_equal(label_array(keys), np.arange(len(keys)))
