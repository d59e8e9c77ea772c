"""An index into a batch: its names as positions, and the axes that it leaves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._inputs.axes import UNNAMED, Axis
from .._inputs.labels import as_list, positions
from .._inputs.libraries import library_of
from .._inputs.matching import per_problem


def _is_mask(item: Any) -> bool:
    if isinstance(item, list):
        return bool(item) and all(isinstance(each, bool | np.bool_) for each in item)
    is_frame = library_of(item) == "pandas" and item.ndim == 2
    dtypes = item.dtypes if is_frame else [getattr(item, "dtype", None)]
    return getattr(item, "ndim", 0) > 0 and all(getattr(d, "kind", None) == "b" for d in dtypes)


def _n_axes(item: Any) -> int:
    """How many axes of the batch one item of an index takes."""
    return np.ndim(item) if _is_mask(item) else item is not None


def by_position(index: Any, axes: Sequence[Axis], tables: Sequence[Any]) -> list[Any]:
    """An item for each axis. `tables` has the `position_table` of those that take names."""
    items, found, axis = list(index) if isinstance(index, tuple) else [index], [], 0
    while items or axis < len(axes):
        item: Any = items.pop(0) if items else slice(None)
        if item is ...:
            items[:0] = [slice(None)] * (len(axes) - axis - sum(map(_n_axes, items)))
            continue
        if item is not None and axis >= len(axes):
            raise IndexError(f"the index is too long for a batch of {len(axes)} axes")
        if _is_mask(item):  # a missing element is False
            item = per_problem("the mask", item, axes[axis:][: np.ndim(item)]).floats() == 1
        elif not isinstance(item, slice | None) and tables[axis] is not None:
            first = next(iter(tables[axis]), None)
            if type(first) is tuple and not isinstance(item, tuple | list) and np.ndim(item) == 0:
                item, items = (item, *items[: len(first) - 1]), items[len(first) - 1 :]  # its parts
            item = _found(item, tables[axis], axes[axis].kind)
        elif isinstance(item, str):
            raise KeyError(f"{item!r} is a name, but that axis of the batch has none")
        found.append(item)
        axis += _n_axes(item)
    return found


def _found(names: Any, table: dict[Any, int], noun: str) -> Any:
    """The position of one name, or those of a list or column of them."""
    if library_of(names) == "xarray" or isinstance(names, np.ndarray):
        names = np.asarray(names)[()]
    is_several = (
        isinstance(names, list | range)
        or library_of(names) == "columns"
        or getattr(names, "ndim", 0) > 0
    )
    try:
        found = positions("the batch", table, as_list(names) if is_several else [names], noun)
    except ValueError as error:
        raise KeyError(f"{error}; .iloc goes by position") from None
    return found if is_several else found[0]


def indexed(items: Sequence[Any], axes: Sequence[Axis]) -> tuple[list[Axis], list[Axis]] | None:
    """The axes that are kept, and the names that are picked. None for an index across axes."""
    fancy = [i for i, item in enumerate(items) if not isinstance(item, slice | None)]
    ndim = sum(np.ndim(items[i]) for i in fancy)
    if ndim > 1 or (ndim and fancy[-1] - fancy[0] >= len(fancy)):  # NumPy would move that axis
        return None
    kept, picked, own = [], [], iter(axes)
    for item in items:
        axis = UNNAMED if item is None else next(own)
        is_kept = isinstance(item, slice | None) or np.ndim(item)
        if axis.labels is not None:
            axis = axis._replace(labels=axis.labels[item if is_kept else [item]])
            picked += [axis] * (not is_kept)
        kept += [axis] * is_kept
    return kept, picked
