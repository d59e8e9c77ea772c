"""An index into a batch that may hold names, in terms of positions."""

from collections.abc import Mapping
from types import EllipsisType
from typing import Any, NamedTuple

import numpy as np

from .._inputs.align import in_order, position_table, positions, shares_labels
from .._inputs.arrays import as_operand
from .._inputs.identity import comparable
from .._inputs.keys import is_numbered
from .._inputs.labels import as_list, axis_labels, is_name, label_array
from .._inputs.libraries import library_of
from .._inputs.options import brief
from .._types import Array
from .matching import per_model
from .names import Names, goes_by_label


class Lookup(NamedTuple):
    """The names along one axis of a batch."""

    names: Names
    labels: Array
    table: dict[Any, int]  # the position of each

    def has(self, name: Any) -> bool:
        return comparable(name) in self.table

    def is_key(self, item: Any) -> bool:
        """Whether one item of an index is a name, and not a position."""
        if not self.names.by:
            return is_name(item)
        if isinstance(item, int | np.integer) and not isinstance(item, bool | np.timedelta64):
            return is_numbered(self.labels)
        is_array = isinstance(item, list | range) or getattr(item, "ndim", 0) > 0
        return not is_array and not isinstance(item, slice | EllipsisType | None)

    def find(self, keys: list[Any], owner: str) -> Array:
        noun = "group" if self.names.by else "column"
        try:
            return positions(f"this {owner}", self.table, label_array(keys), noun)
        except ValueError as error:
            hint = ". Its keys are numbers, so an integer is one; a slice goes by position"
            is_hinted = self.names.by and is_numbered(self.labels) and isinstance(keys[0], int)
            raise KeyError(f"{error}{hint if is_hinted else ''}") from None


def lookup_of(names: Names) -> Lookup:
    labels = np.ravel(np.asarray(names.labels))
    return Lookup(names, labels, position_table(labels))


def batch_index(index: Any, lookups: Mapping[int, Lookup], ndim: int, owner: str) -> Any:
    """Only a batch of groups takes names on all its axes: in others, a tuple may be one name."""
    has_groups = any(each.names.by for each in lookups.values())
    if has_groups and len(axis_labels(index)) == ndim > 1 and _is_mask(index):
        return _mask_in_order(index, [lookups[axis].names for axis in sorted(lookups)])
    if not isinstance(index, tuple) or not has_groups:
        return _along(index, lookups.get(0), owner)
    items, found, axis = list(index), [], 0
    while items:
        if (lookup := lookups.get(axis)) and lookup.is_key(items[0]):
            first = lookup.labels[0] if len(lookup.labels) else None
            if isinstance(first, tuple) and not isinstance(items[0], tuple):  # its parts follow
                items[: len(first)] = [tuple(items[: len(first)])]
        item = items.pop(0)
        found.append(item if item is None or item is ... else _along(item, lookup, owner))
        axis = ndim - sum(map(_n_axes, items)) if item is ... else axis + _n_axes(item)
    return tuple(found)


def _is_mask(item: Any) -> bool:
    if isinstance(item, list):
        return bool(item) and all(isinstance(each, bool | np.bool_) for each in item)
    is_frame = library_of(item) == "pandas" and item.ndim == 2
    dtypes = item.dtypes if is_frame else [getattr(item, "dtype", None)]
    return getattr(item, "ndim", 0) > 0 and all(getattr(d, "kind", None) == "b" for d in dtypes)


def _n_axes(item: Any) -> int:
    """How many axes of the batch one item of an index takes."""
    return 0 if item is None else np.ndim(item) if _is_mask(item) else 1


def _along(index: Any, lookup: Lookup | None, owner: str) -> Any:
    """For one axis."""
    if _is_mask(index):
        return _mask_by_name(index, lookup) if lookup and np.ndim(index) == 1 else index
    if lookup and lookup.names.by:
        return _among_groups(index, lookup, owner)
    table = lookup.table if lookup else None
    if isinstance(index, bool | np.bool_) and table and isinstance(next(iter(table)), bool):
        return table[bool(index)]
    if isinstance(index, int | np.integer | slice):
        return index
    is_vector = getattr(index, "ndim", 0) == 1
    if is_vector and library_of(index) == "xarray":
        index = np.asarray(index)
    several = is_vector or isinstance(index, list)
    keys = index if several else [index]
    if lookup is None:
        if len(keys) and all(isinstance(key, str) for key in keys):
            raise KeyError(f"{brief(index)}: this {owner} is not a batch of named columns")
        return index
    if not len(keys) or not all(map(is_name, keys)):
        return index
    found = lookup.find(as_list(keys), owner)
    return found if several else found[0]


def _among_groups(index: Any, lookup: Lookup, owner: str) -> Any:
    if library_of(index) == "columns":
        index = index.to_pylist() if hasattr(index, "to_pylist") else index.to_list()
    elif library_of(index) == "xarray" or isinstance(index, np.ndarray):
        index = np.asarray(index)[()]
    if lookup.is_key(index):
        return lookup.find([index], owner)[0]
    if isinstance(index, np.ndarray) or (isinstance(index, list) and _is_nested(index)):
        shape, keys = np.shape(index), list(np.ravel(index))
    elif isinstance(index, list | range) or getattr(index, "ndim", 0) > 0:
        shape, keys = (len(index),), list(index)
    else:
        return index
    if _is_mask(keys) or not keys or not all(map(lookup.is_key, keys)):
        return index
    return lookup.find(keys, owner).reshape(shape)


def _is_nested(items: list[Any]) -> bool:
    return any(isinstance(item, list) for item in items)


def _as_flags(mask: Any) -> Array:
    """A missing element is False."""
    return np.asarray(as_operand("the mask", mask).floats() == 1)


def _mask_in_order(mask: Any, names: list[Names]) -> Array:
    return _as_flags(per_model("the mask", mask, names, n_cuts=0))


def _mask_by_name(mask: Any, lookup: Lookup) -> Any:
    keys, wanted = next((labels.keys for labels in axis_labels(mask)), None), lookup.labels
    if keys is None:
        return mask
    must = (lookup.names.of_columns or lookup.names.by) and shares_labels(keys, wanted)
    if must and lookup.names.by:
        return _mask_in_order(mask, [lookup.names]).ravel()
    if must or goes_by_label("the mask", keys, wanted):
        return _as_flags(in_order("the mask", mask, 0, keys, wanted, "row"))
    return mask
