"""pandas on the way out, and its arithmetic's outer join on the way in."""

import importlib
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from .._types import Array, Operand
from .axes import Axis


def library() -> Any:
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
        joined = library().MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]
    values, mask = operand
    widths = [(0, 0)] * values.ndim
    widths[axis] = 0, 1  # the element that a position of -1 finds
    mask = np.zeros(values.shape, bool) if mask is None else mask
    padded = Operand(np.pad(values, widths), np.pad(mask, widths, constant_values=True))
    return padded.map(partial(np.take, indices=index.get_indexer(joined), axis=axis))


def labelled(values: Array, axes: Sequence[Any], name: Any = None) -> Any:
    """A Series of this name, or a DataFrame."""
    if len(axes) == 2:
        return library().DataFrame(values, *axes, copy=False)
    return library().Series(values, *axes, name=name, copy=False)


def index_of(axes: Sequence[Axis], places: Sequence[Array]) -> Any:
    """With the labels at these places along each axis, or the places where it has none."""
    levels: list[Any] = []
    titles: list[Any] = []
    for axis, own in zip(axes, places, strict=True):
        labels = (own if axis.labels is None else axis.labels[own]).tolist()
        parts = range(len(axis.titles))
        levels += [[each[i] for each in labels] for i in parts] if len(parts) > 1 else [labels]
        titles += axis.titles or [axis.name]
    if len(levels) > 1:
        return library().MultiIndex.from_arrays(levels, names=titles)
    return library().Index(levels[0], name=titles[0]) if levels else None


def along(axis: Axis) -> Any:
    return index_of([axis], [np.arange(len(axis.labels))])
