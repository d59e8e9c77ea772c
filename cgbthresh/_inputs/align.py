"""The one aligner: where labels are among others, and a container in that order."""

from typing import Any

import numpy as np

from .._types import Array, Operand
from .labels import as_list, axis_labels
from .libraries import VARIABLES, as_one_array, is_dataset, is_from, library_of

ABSENT, REPEATED = -1, -2


def position_table(keys: Any) -> dict[Any, int]:
    """What `locate` searches, for a caller that searches the same keys many times."""
    table: dict[Any, int] = {}
    for position, key in enumerate(as_list(keys)):
        table[key] = REPEATED if key in table else position
    return table


def same_order(keys: Any, wanted: Any) -> bool:
    if is_from("pandas", keys) and is_from("pandas", wanted):
        return bool(keys.equals(wanted))
    return len(keys) == len(wanted) and as_list(keys) == as_list(wanted)


def locate(keys: Any, wanted: Any) -> Array:
    """The position of each wanted label among `keys`, or ABSENT or REPEATED."""
    if is_from("pandas", keys) and is_from("pandas", wanted) and keys.is_unique:
        return np.asarray(keys.get_indexer(wanted))
    table = keys if isinstance(keys, dict) else position_table(keys)
    return np.array([table.get(label, ABSENT) for label in as_list(wanted)], np.intp)


def shares_labels(keys: Any, wanted: Any) -> bool:
    wanted = as_list(wanted)
    # An Index may be that of very many samples. Its search fails if only one side has tuples.
    if is_from("pandas", keys) and keys.nlevels == 1 and tuple not in set(map(type, wanted)):
        return bool(keys.isin(wanted).any())
    return not set(wanted).isdisjoint(as_list(keys))


def positions(name: str, keys: Any, wanted: Any, noun: str) -> Array:
    """As `locate`, where each wanted label must be there once, unless the orders agree."""
    if not isinstance(keys, dict) and same_order(keys, wanted):
        return np.arange(len(wanted))
    found = locate(keys, wanted)
    for state, complaint in ((ABSENT, "lacks the {}"), (REPEATED, "has the {} more than once")):
        if (found == state).any():
            label = as_list(wanted)[int((found == state).argmax())]
            raise ValueError(f"{name} {complaint.format(f'{noun} {label!r}')}")
    return found


def permutation(keys: Any, wanted: Any) -> Array | None:
    """The positions that put `keys` in the order of `wanted`, if they are the same labels."""
    if len(keys) != len(wanted):
        return None
    if same_order(keys, wanted):
        return np.arange(len(keys))
    found = locate(keys, wanted)
    return found if found.min() >= 0 and np.bincount(found).max() == 1 else None


def take(value: Any, axis: int, order: Array) -> Any:
    """A labelled container with these distinct positions along an axis; unread, and as lazy."""
    keys = axis_labels(value)[axis].keys
    if np.array_equal(order, np.arange(len(keys))):
        return value
    if library_of(value) == "pandas":
        return value.take(order, axis)
    if library_of(value) == "xarray":
        return value.isel({value.dims[axis]: order})
    names = [keys[position] for position in order]
    return value.select(names) if hasattr(type(value), "select") else value[names]


def with_values(container: Any, values: Any) -> Any:
    """Values of the container's shape, under its labels. It is not a Dask table."""
    library, kind = library_of(container), type(container)
    if is_dataset(container):
        return as_one_array("", container).copy(data=values).to_dataset(VARIABLES)
    if library == "xarray":
        return container.copy(data=values)
    if library == "pandas":
        return kind(np.asarray(values), *container.axes)
    columns = dict(zip(axis_labels(container)[-1].keys, np.asarray(values).T, strict=True))
    return getattr(kind, "from_pydict", kind)(columns)


def take_or_missing(operand: Operand, axis: int, found: Array) -> Operand:
    """The elements at these positions along an axis, and missing ones for ABSENT."""
    values, mask = operand
    widths = [(0, 0)] * values.ndim
    widths[axis] = 0, 1  # the element that a position of -1 finds
    mask = np.zeros(values.shape, bool) if mask is None else mask
    padded = np.pad(values, widths), np.pad(mask, widths, constant_values=True)
    return Operand(*(array.take(found, axis) for array in padded))


def transposed(value: Any, axes: list[int | None]) -> Any:
    """A DataArray or Variable with its axes in this order, and a new one for each None."""
    new = [object() for axis in axes if axis is None]
    fresh = iter(new)
    dims = [next(fresh) if axis is None else value.dims[axis] for axis in axes]
    if hasattr(type(value), "set_dims"):
        return value.set_dims(dims)
    return value.expand_dims(new).transpose(*dims)
