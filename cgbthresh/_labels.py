"""Matching values to the labels of classes, and the columns of tables to those of a batch."""

import datetime
import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arguments import Array, as_operand


def is_pandas(value: object, *kinds: str) -> bool:
    return any(isinstance(value, getattr(sys.modules.get("pandas"), kind, ())) for kind in kinds)


def label_array(labels: Any) -> Array:
    """One-dimensional, and of objects wherever NumPy would turn one label into another."""
    if isinstance(labels, str) or not hasattr(labels, "__iter__"):
        raise TypeError(f"labels must be a sequence, not {type(labels).__name__}")
    items = [item.item() if _has_python_twin(item) else item for item in labels]
    if len({type(item) for item in items}) == 1 and isinstance(items[0], str | bytes | int | float):
        array = np.array(items)
        # Integers on both sides of 2**63 become floats, and text loses its trailing nulls.
        if isinstance(items[0], float) or (array.dtype.kind != "f" and array.tolist() == items):
            return array
    return np.fromiter(items, object, len(items))


def _has_python_twin(item: object) -> bool:
    return isinstance(item, np.number | np.bool_ | np.character) and item.dtype.kind != "m"


def positions(name: str, keys: list[Any], wanted: Array, noun: str) -> list[int]:
    """Where each wanted label is among `keys`."""
    position = {key: i for i, key in enumerate(keys)}
    if missing := [label for label in wanted.tolist() if label not in position]:
        raise ValueError(f"{name} lacks the {noun} {missing[0]!r}")
    counts = Counter(keys)
    if repeated := [label for label in wanted.tolist() if counts[label] > 1]:
        raise ValueError(f"{name} has the {noun} {repeated[0]!r} more than once")
    return [position[label] for label in wanted.tolist()]


def by_row(name: str, values: Any, rows: Array | None) -> Any:
    """A Series or DataFrame in the order of a batch whose models have the names `rows`."""
    if rows is None or not is_pandas(values, "Series", "DataFrame"):
        return values
    found = positions(name, list(values.index), rows.ravel(), "row")
    values = as_operand(name, values.iloc[found]).floats()
    return values.reshape(rows.shape + values.shape[1:])


def is_by_row(values: Any, rows: Array) -> bool:
    """Whether it is a Series whose index names models of the batch, in an order of its own."""
    if not is_pandas(values, "Series") or not values.index.isin(rows.ravel()).any():
        return False
    return bool(list(values.index) != rows.tolist())


def row_names(*arguments: Any) -> Array | None:
    """The names that parameters give to a batch: a DataFrame's index, or one that Series share."""
    for table in arguments:
        if is_pandas(table, "DataFrame"):
            return label_array(table.index)
    items = (item for given in arguments if isinstance(given, Mapping) for item in given.values())
    first, *others = [item.index for item in items if is_pandas(item, "Series")] or [None]
    if first is None or not first.is_unique or all(map(first.equals, others)):
        return None
    shared = all(len(other) == len(first) and first.isin(other).all() for other in others)
    return label_array(first) if shared else None


def class_keys(values: Any) -> list[Any] | None:
    """The labels by which a mapping, Series or DataFrame holds something for each class."""
    keyed = isinstance(values, Mapping) or is_pandas(values, "Series", "DataFrame")
    return list(values.keys()) if keyed else None


def by_label(name: str, values: Any, labels: Array | None, rows: Array | None) -> Any:
    """Keyed values in the order of the classes, which without labels are 0, 1, ..."""
    keys = class_keys(values)
    if keys is None:
        return values
    wanted = np.arange(len(keys)) if labels is None else labels
    known = set(wanted.tolist())
    if unknown := [key for key in keys if key not in known]:
        raise ValueError(
            f"{name} has the unknown label {unknown[0]!r}; the labels are {wanted.tolist()}"
        )
    items = [as_operand(name, by_row(name, item, rows)).floats() for _, item in values.items()]
    ordered = [items[i] for i in positions(name, keys, wanted, "label")]
    return np.stack(np.broadcast_arrays(*ordered), axis=-1)


def column_names(table: Any) -> list[Any] | None:
    """Of a pandas, Polars or Arrow table."""
    if isinstance(table, np.ndarray):
        return None
    for attribute in ("column_names", "columns"):
        if hasattr(type(table), attribute):
            return list(getattr(table, attribute))
    return None


def by_column(name: str, table: Any, columns: Array) -> Any:
    """A table's columns of these names, in the shape (rows, *columns.shape)."""
    wanted = label_array(dict.fromkeys(columns.ravel().tolist()))
    positions(name, column_names(table) or [], wanted, "column")
    names = wanted.tolist()
    values, mask = as_operand(
        name, table.select(names) if hasattr(type(table), "select") else table[names]
    )
    if columns.shape != wanted.shape:
        order = np.reshape(positions(name, names, columns.ravel(), "column"), columns.shape)
        values, mask = values[:, order], None if mask is None else mask[:, order]
    return values if mask is None else np.ma.array(values, mask=mask)


def _is_name(key: Any) -> bool:
    """Whether it could name a column and could not be a position."""
    if isinstance(key, tuple):
        return any(map(_is_name, key))
    return isinstance(key, str | float | datetime.date)


def batch_index(index: Any, columns: Array | None) -> Any:
    """An index into a batch whose models may have the names `columns`, in terms of positions."""
    if isinstance(index, int | np.integer | slice):
        return index
    is_array = isinstance(index, np.ndarray) and index.ndim == 1
    several = is_array or isinstance(index, list) or is_pandas(index, "Index", "Series")
    names = index if several else [index]
    if columns is None or columns.ndim != 1:
        if len(names) and all(isinstance(name, str) for name in names):
            raise KeyError(f"{index!r}: this Fit is not a batch of named columns")
        return index
    if is_pandas(index, "Series") and index.dtype.kind == "b" and is_by_row(index, columns):
        return by_row("the mask", index, columns) == 1
    if not len(names) or not all(map(_is_name, names)):
        return index
    try:
        found = positions("this Fit", columns.tolist(), label_array(names), "column")
    except ValueError as error:
        raise KeyError(str(error)) from None
    return found if several else found[0]
