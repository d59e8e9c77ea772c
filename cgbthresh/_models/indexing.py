"""An index into a batch that may hold names, in terms of positions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._inputs.align import positions, shares_labels
from .._inputs.labels import as_list, axis_labels, is_name, label_array, plain_time
from .._inputs.libraries import library_of
from .._inputs.options import brief
from .names import Names, gathered, goes_by_label


def batch_index(
    index: Any, names: Sequence[Names], table: dict[Any, int] | None, owner: str
) -> Any:
    """`table` has the position of each name along the batch's first axis."""
    if isinstance(index, bool | np.bool_) and table and isinstance(next(iter(table)), bool):
        return table[bool(index)]
    if isinstance(index, int | np.integer | slice):
        return index
    is_vector = getattr(index, "ndim", 0) == 1
    if is_vector and getattr(index.dtype, "kind", None) == "b":
        return _mask_by_name(index, names)
    if is_vector and library_of(index) == "xarray":
        index = np.asarray(index)
    several = is_vector or isinstance(index, list)
    keys = index if several else [index]
    if not several or getattr(getattr(keys, "dtype", None), "kind", "O") in "OMm":
        keys = [plain_time(key) for key in keys]
    if table is None:
        if len(keys) and all(isinstance(key, str) for key in keys):
            raise KeyError(f"{brief(index)}: this {owner} is not a batch of named columns")
        return index
    if not len(keys) or not all(map(is_name, keys)):
        return index
    try:
        noun = "group" if any(each.by and each.axis == 0 for each in names) else "column"
        found = positions(f"this {owner}", table, label_array(as_list(keys)), noun)
    except ValueError as error:
        raise KeyError(str(error)) from None
    return found if several else found[0]


def _mask_by_name(mask: Any, names: Sequence[Names]) -> Any:
    keys = next((labels.keys for labels in axis_labels(mask)), None)
    for each in names:
        if each.axis == 0 and keys is not None and (wanted := each.labels) is not None:
            must = (each.of_columns or each.by) and shares_labels(keys, wanted.ravel())
            if must or goes_by_label("the mask", keys, wanted):
                return gathered("the mask", mask, 0, wanted.ravel(), "row") == 1
    return mask
