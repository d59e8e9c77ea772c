"""pandas on the way out, and its arithmetic's outer join on the way in."""

import importlib
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from .._types import Array, Operand
from .align import shares_labels
from .libraries import library_of


def _pandas() -> Any:
    try:
        return importlib.import_module("pandas")
    except ImportError as error:
        raise ImportError("to_frame needs pandas: pip install pandas") from error


def outer_join(indexes: Mapping[str, Any]) -> Any:
    first, *others = indexes.values()
    if all(first.equals(other) for other in others):
        return first
    for name, index in indexes.items():
        if not index.is_unique:
            repeated = index[index.duplicated()].tolist()[0]
            raise ValueError(
                f"{name} has the label {repeated!r} more than once, so it cannot be aligned with "
                "arguments whose labels differ from its own"
            )
    return reduce(lambda a, b: a if a.equals(b) else a.join(b, how="outer"), others, first)


def joined_like(operand: Operand, axis: int, index: Any, joined: Any) -> Operand:
    """In the order of `joined`, and missing where `index` lacks a label."""
    if joined.nlevels > 1 and index.names != joined.names and set(index.names) <= set(joined.names):
        levels = [joined.get_level_values(name) for name in index.names]
        joined = _pandas().MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]
    values, mask = operand
    widths = [(0, 0)] * values.ndim
    widths[axis] = 0, 1  # the element that a position of -1 finds
    mask = np.zeros(values.shape, bool) if mask is None else mask
    padded = Operand(np.pad(values, widths), np.pad(mask, widths, constant_values=True))
    return padded.map(partial(np.take, indices=index.get_indexer(joined), axis=axis))


def labelled(values: Array, axes: Sequence[Any], name: Any = None) -> Any:
    """A Series of this name, or a DataFrame."""
    if len(axes) == 2:
        return _pandas().DataFrame(values, *axes, copy=False)
    return _pandas().Series(values, *axes, name=name, copy=False)


def with_rows_of(table: Any, values: Array, columns: Array) -> Any:
    """Results for the rows of a pandas table and these columns, labelled; else as they are."""
    is_frame = library_of(table) == "pandas" and table.ndim == 2
    if not is_frame or columns.ndim > 1 or values.shape != (len(table), *columns.shape):
        return values
    if columns.size and not shares_labels(table.columns, columns.ravel()):
        return values  # the names were those of its rows
    if columns.ndim == 0:
        return labelled(values, [table.index], columns.tolist())
    return labelled(values, [table.index, _pandas().Index(columns.tolist())])


def key_index(keys: Sequence[Array], titles: Sequence[str | None]) -> Any:
    """An index with a level for each title. The first array holds tuples if it has several."""
    levels = [each.tolist() for each in keys]
    if (n_parts := len(titles) - len(keys) + 1) > 1:
        levels[:1] = [[key[part] for key in levels[0]] for part in range(n_parts)]
    if len(levels) > 1:
        return _pandas().MultiIndex.from_arrays(levels, names=titles)
    return _pandas().Index(levels[0], name=titles[0], tupleize_cols=False)


def table(columns: Mapping[str, Array], index: Any) -> Any:
    return _pandas().DataFrame(columns, index)


def frame(columns: Mapping[str, Array], levels: Sequence[Sequence[Any]]) -> Any:
    """A DataFrame with a row for each combination of the labels in `levels`."""
    pandas, index = _pandas(), None
    if len(levels) > 1:
        index = pandas.MultiIndex.from_product(levels)
    elif levels:
        index = pandas.Index(levels[0])
    return pandas.DataFrame(columns, index)
