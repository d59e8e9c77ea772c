"""The one matcher of labels: where they are among others, and a container in that order."""

from typing import Any

import numpy as np

from .._types import Array
from .dask import as_array
from .identity import as_datetime, comparables, compares_alike, in_utc
from .labels import as_list, axis_labels
from .libraries import library_of

ABSENT, REPEATED = -1, -2


def position_table(keys: Any) -> dict[Any, int]:
    """What `locate` searches, for a caller that searches the same keys many times."""
    table: dict[Any, int] = {}
    items = as_list(keys)
    for position, key in enumerate(forms := comparables(items)):
        table[key] = REPEATED if key in table else position
    parts = (part for item in items for part in (item if isinstance(item, tuple) else (item,)))
    if np.datetime64 in map(type, parts):  # as a model holds the zoned times of Polars and Arrow
        table = {in_utc(item): table[key] for item, key in zip(items, forms, strict=True)} | table
    return table


def has_repeats(table: dict[Any, int]) -> bool:
    return REPEATED in table.values()


def _same_order(keys: Any, wanted: Any) -> bool:
    if keys is wanted or (compares_alike(keys) and compares_alike(wanted)):
        return keys is wanted or bool(keys.equals(wanted))
    return len(keys) == len(wanted) and comparables(keys) == comparables(wanted)


def locate(keys: Any, wanted: Any) -> Array:
    """The position of each wanted label among `keys`, or ABSENT or REPEATED."""
    if compares_alike(keys) and compares_alike(wanted) and keys.is_unique:
        return np.asarray(keys.get_indexer(wanted))
    table = keys if isinstance(keys, dict) else position_table(keys)
    return np.array([table.get(label, ABSENT) for label in comparables(wanted)], np.intp)


def shares_labels(keys: Any, wanted: Any) -> bool:
    wanted = as_list(wanted)
    # An Index may be that of very many samples. Its search fails if only one side has tuples.
    if compares_alike(keys) and keys.nlevels == 1 and tuple not in set(map(type, wanted)):
        return bool(keys.isin(list(map(as_datetime, wanted))).any())
    return not set(comparables(wanted)).isdisjoint(comparables(keys))


def permutation(keys: Any, wanted: Any) -> Array | None:
    """The positions that put `keys` in the order of `wanted`, if they are the same labels."""
    if len(keys) != len(wanted):
        return None
    if _same_order(keys, wanted):
        return np.arange(len(keys))
    found = locate(keys, wanted)
    return found if _are_distinct(found) else None


def same_labels(keys: Any, wanted: Any) -> bool:
    return permutation(keys, wanted) is not None


def _are_distinct(found: Array) -> bool:
    return bool(found.min(initial=0) >= 0 and np.bincount(found).max(initial=0) <= 1)


def positions(name: str, keys: Any, wanted: Any, noun: str) -> Array:
    """As `locate`, where each wanted label must be there once, unless the orders agree."""
    if not isinstance(keys, dict) and _same_order(keys, wanted):
        return np.arange(len(wanted))
    found = locate(keys, wanted)
    for state, complaint in ((ABSENT, "lacks the {}"), (REPEATED, "has the {} more than once")):
        if (found == state).any():
            label = as_list(wanted)[int((found == state).argmax())]
            raise ValueError(f"{name} {complaint.format(f'{noun} {label!r}')}")
    return found


def in_order(name: str, value: Any, axis: int, keys: Any, wanted: Any, noun: str = "label") -> Any:
    """A container whose labels along an axis are `keys`, with the wanted ones there instead.

    It stays unread, and as lazy as it was. It becomes an array only where a table could not hold
    the result: if a label is wanted twice, or `wanted` has no axis or several.
    """
    shape = (len(wanted),) if isinstance(wanted, list) else wanted.shape
    before = (slice(None),) * axis
    found = positions(name, keys, wanted if len(shape) == 1 else wanted.ravel(), noun)
    if len(shape) == 1 and _are_distinct(found):
        return take(value, axis, keys, found)
    # The other columns may hold anything, and Dask cannot reshape chunks of unknown length.
    distinct, index = np.unique(found, return_inverse=True)
    array = as_array(name, take(value, axis, keys, distinct), sized=len(shape) > 1)
    if len(shape) < 2:
        return array[(*before, index if shape else 0)]
    return array[(*before, index)].reshape(array.shape[:axis] + shape + array.shape[axis + 1 :])


def take(value: Any, axis: int, keys: Any, order: Array) -> Any:
    """The last step of `in_order`, for a caller that has found these distinct positions."""
    if np.array_equal(order, np.arange(len(keys))):
        return value
    if library_of(value) == "pandas":
        return value.take(order, axis)
    if library_of(value) == "xarray" or not axis_labels(value):
        return value[(slice(None),) * axis + (order,)]
    return with_columns(value, [keys[position] for position in order])


def with_columns(table: Any, names: list[Any]) -> Any:
    return table.select(names) if hasattr(type(table), "select") else table[names]


def with_values(container: Any, values: Any) -> Any:
    """Values of the container's shape, under its labels. It is not a Dask table."""
    library, kind = library_of(container), type(container)
    if library == "xarray":
        return container.copy(data=values)
    if library == "pandas":
        return kind(np.asarray(values), *container.axes)
    columns = dict(zip(axis_labels(container)[-1].keys, np.asarray(values).T, strict=True))
    return getattr(kind, "from_pydict", kind)(columns)


def transposed(value: Any, axes: list[int | None]) -> Any:
    """A DataArray or Variable with its axes in this order, and a new one for each None."""
    new = [object() for axis in axes if axis is None]
    fresh = iter(new)
    dims = [next(fresh) if axis is None else value.dims[axis] for axis in axes]
    if hasattr(type(value), "set_dims"):
        return value.set_dims(dims)
    return value.expand_dims(new).transpose(*dims)
