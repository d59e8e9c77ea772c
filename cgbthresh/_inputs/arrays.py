"""What callers pass, as an array and a mask that a backend can read, without copying them."""

import math
import numbers
import sys
from collections import UserList, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from .._types import FLOAT32, FLOAT64, Array, Operand, Shape
from .columns import read_column, split_table
from .libraries import (
    PLAIN_TYPES,
    as_one_array,
    declares_units,
    is_from,
    is_null,
    is_sparse,
    refuse_units,
    to_host,
)
from .options import brief, is_number

_MOST_AXES = 64  # NumPy's
_NESTS = list, tuple, deque, UserList  # the sequences that can hold arrays

_Check: TypeAlias = Callable[[str, Operand], Operand]


def as_operand(name: str, value: Any) -> Operand:
    """Real numbers, from any container."""
    if value is None:
        raise TypeError(f"{name} must be a number or an array of numbers, not None")
    return _read(name, value, _real_numbers)


def as_elements(name: str, value: Any) -> Operand:
    """Elements of any kind, such as labels, from any container."""
    return _read(name, value, lambda _, operand: operand)


def as_masked(operand: Operand) -> Array:
    """One array that NumPy and Dask can index, and that reads back as the same operand."""
    values, mask = operand
    return values if mask is None else np.ma.array(values, mask=mask)


def _read(name: str, value: Any, check: _Check) -> Operand:
    if type(value) in PLAIN_TYPES:
        return check(name, Operand(np.asarray(value)))
    if isinstance(value, Operand):
        return value
    if isinstance(value, _NESTS) and _holds_foreign_arrays(value):
        items = [_read(name, item, check) for item in value]
        return _stacked(_rectangular(name, [item.values for item in items]), items, 0)
    value = as_one_array(name, value)
    if is_from("xarray", value) and hasattr(type(value), "data"):
        value = value.data
    refuse_units(name, value)
    if is_from("dask", value):
        value = value.compute()
    if table := split_table(value):
        n_rows, columns = table
        items = [_read(f"column {label!r} of {name}", column, check) for label, column in columns]
        return _stacked(_side_by_side(n_rows, [item.values for item in items]), items, 1)
    return check(name, read_column(name, value) or _split_mask(name, _rectangular(name, value)))


def _holds_foreign_arrays(items: Sequence[Any]) -> bool:
    """Whether nested lists hold anything whose mask, nulls or unit NumPy would drop."""
    for _ in range(_MOST_AXES):
        every_kind = set(map(type, items))
        plain = (item for item in items if type(item) is np.ndarray)
        if np.ndarray in every_kind and any(array.dtype.kind in "mM" for array in plain):
            return True  # beside numbers or None, their times would become integers
        kinds = every_kind - PLAIN_TYPES
        arrays = (k for k in kinds if hasattr(k, "__array__") and not issubclass(k, np.generic))
        if any(arrays) or any(map(declares_units, kinds)):
            return True
        if not any(issubclass(kind, _NESTS) for kind in kinds):
            break
        items = list(chain.from_iterable(i for i in items if isinstance(i, _NESTS)))
    return False


def _rectangular(name: str, value: Any) -> Array:
    if isinstance(value, set | frozenset | Mapping) or hasattr(type(value), "__next__"):
        raise TypeError(f"{name} must be an array or a list, not a {type(value).__name__}")
    if is_sparse(value):
        raise TypeError(f"{name} is sparse, and must be dense here: pass {name}.toarray()")
    try:
        array: Array = np.asanyarray(to_host(value))
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array of numbers: {error}") from None
    return array


def mask_of(array: Array) -> Array | None:
    """The mask of a masked array of NumPy or Astropy, in the array's own memory."""
    # numpy.ma is slow to import, and cannot have made the array unless it is fully loaded.
    if isinstance(array, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        mask = np.ma.getmask(array)
        return None if mask is np.ma.nomask else np.asarray(mask)
    return np.asarray(array.mask) if hasattr(type(array), "unmasked") else None  # type: ignore[attr-defined]


def _split_mask(name: str, array: Array) -> Operand:
    refuse_units(name, array)  # which `__array__` may have revealed
    return Operand(np.asarray(array), mask_of(array))


def _side_by_side(n_rows: int, columns: list[Array]) -> Array:
    kinds = {column.dtype.kind for column in columns}
    dtype: Any = result_dtype(columns) if kinds <= set("biuf") else object
    if kinds and (kinds <= set("biu") or len({column.dtype for column in columns}) == 1):
        dtype = np.result_type(*{column.dtype for column in columns})
    table = np.empty((n_rows, len(columns)), dtype, order="F")
    for position, column in enumerate(columns):
        table[:, position] = column
    return table


def _stacked(values: Array, items: list[Operand], axis: int) -> Operand:
    if all(item.mask is None for item in items):
        return Operand(values)
    masks = [
        np.zeros(item.values.shape, bool) if item.mask is None else item.mask for item in items
    ]
    return Operand(values, np.moveaxis(np.array(masks), 0, axis))


def _as_float(name: str, item: Any) -> float:
    if is_null(item):
        return math.nan
    is_complex = isinstance(item, numbers.Complex) and not isinstance(item, numbers.Real)
    if is_complex or not (is_number(item, numbers.Number) or isinstance(item, np.bool_)):
        refuse_units(name, item)
        found = f"{type(item).__name__} ({brief(item)})"
        raise TypeError(f"{name} must hold real numbers, not {found}")
    try:
        return float(item)
    except OverflowError:
        return math.inf if item > 0 else -math.inf


def _real_numbers(name: str, operand: Operand) -> Operand:
    values, mask = operand
    if values.dtype.kind in "biuf" and values.dtype.isbuiltin != 2:
        return operand
    if values.dtype == object:
        items = (_as_float(name, item) for item in values.flat)
        return Operand(np.fromiter(items, np.float64, values.size).reshape(values.shape), mask)
    if values.dtype.isbuiltin != 2 or not np.can_cast(values.dtype, np.float32):
        kind = "text" if values.dtype.kind in "SUT" else values.dtype
        raise TypeError(f"{name} must hold real numbers, not {kind}")
    return Operand(values.astype(np.float64), mask)  # another package's dtype, such as bfloat16


def is_python_number(value: object) -> bool:
    return isinstance(value, numbers.Number) and not isinstance(value, np.generic)


def result_dtype(arrays: Iterable[Array]) -> np.dtype[Any]:
    """float32 if there are arrays and all are float32."""
    return FLOAT32 if {array.dtype.char for array in arrays} == {"f"} else FLOAT64


def broadcast_shape(shapes: Mapping[str, Shape]) -> Shape:
    distinct = set(shapes.values()) - {()}
    if len(distinct) <= 1:
        return distinct.pop() if distinct else ()
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
        raise ValueError(f"the shapes do not broadcast together: {listed}") from None
