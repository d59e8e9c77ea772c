"""The axes of a container: what they are called, which hold samples, and how to rearrange them."""

import operator
import re
from collections.abc import Hashable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._types import Array, AxisLike
from .labels import label_array
from .libraries import PLAIN_TYPES, VARIABLES, is_dask_table, is_table, library_of
from .options import brief


class Axis(NamedTuple):
    name: Hashable | None = None  # of xarray's dimension
    labels: Any = None  # a pandas Index, a list or a 1-D array, with a label for each position
    kind: Literal["label", "column", "group"] = "label"
    titles: tuple[str | None, ...] = ()  # of the parts of each label, such as the keys of a group

    def is_namesake(self, other: "Axis") -> bool:
        """Whether they are the same dimension, have the same titles, or are groups or columns."""
        if self.name is not None and other.name is not None:
            return self.name == other.name
        return self.kind == other.kind != "label" or (
            self.has_titles and set(self.titles) == set(other.titles)
        )

    @property
    def has_titles(self) -> bool:
        return bool(self.titles) and None not in self.titles

    def kept(self, length: int) -> "Axis":
        """As a batch of this length holds it. Labels that were broadcast name nothing."""
        if self.labels is None or len(self.labels) != length:
            return Axis(self.name)
        return self._replace(labels=label_array(self.labels))


UNNAMED = Axis()


def titles_of(names: Sequence[Any]) -> tuple[str | None, ...]:
    return tuple(name if isinstance(name, str) and name else None for name in names)


def axes_of(value: Any) -> tuple[Axis, ...]:
    """One for each axis of a labelled container, and none for any other."""
    if type(value) in PLAIN_TYPES:
        return ()
    library = library_of(value)
    if library == "pandas":
        kinds = zip(value.axes, ("label", "column"), strict=False)
        return tuple(Axis(None, index, kind, titles_of(index.names)) for index, kind in kinds)  # type: ignore[arg-type]
    if library == "xarray":
        return tuple(_dimension(dim, getattr(value, "indexes", {}).get(dim)) for dim in value.dims)
    if is_table(value):
        return UNNAMED, Axis(None, columns_of(value), "column")
    return (UNNAMED,) * is_dask_table(value)


def columns_of(table: Any) -> list[Any]:
    for attribute in ("data_vars", "column_names"):
        if hasattr(type(table), attribute):
            return list(getattr(table, attribute))
    return list(table.columns)


def _dimension(dim: Hashable, index: Any) -> Axis:
    if dim == VARIABLES:
        return Axis(None, index, "column")
    if re.fullmatch(r"dim_\d+", str(dim)):  # xarray made it up from the position
        return Axis(None, index)
    return Axis(dim, index, titles=titles_of([dim] if index is None else index.names))


def numbered(axis: AxisLike, value: Any) -> AxisLike:
    """As None, an int or a tuple of ints: a number for each name of a dimension of the value."""
    if isinstance(axis, int | np.integer | None):
        return axis
    dims = value.dims if library_of(value) == "xarray" else ("index", "columns")
    dims, numbers = dims[: len(axes_of(value))], []
    for each in axis if isinstance(axis, tuple | list) else (axis,):
        if not isinstance(each, str):
            try:
                numbers.append(operator.index(each))  # type: ignore[arg-type]
            except TypeError:
                message = f"axis is {brief(axis)} and must be an integer, a tuple or None"
                raise TypeError(message) from None
        elif not dims:
            raise TypeError(f"axis is {axis!r}, but only a labelled array has named axes")
        elif each not in dims:
            raise ValueError(f"axis is {each!r}, but the dimensions are {dims}")
        else:
            numbers.append(dims.index(each))
    return tuple(numbers)


def sample_axes(axis: AxisLike, ndim: int) -> tuple[int, ...]:
    """Sorted and non-negative; None is all."""
    if axis is None:
        return tuple(range(ndim))
    return tuple(sorted(normalize_axis_tuple(numbered(axis, None), ndim, "axis")))  # type: ignore[arg-type]


def with_columns(table: Any, names: list[Any]) -> Any:
    return table.select(names) if hasattr(type(table), "select") else table[names]


def take(value: Any, axis: int, order: Array) -> Any:
    """These positions along a labelled axis. The container stays unread, and as lazy as it was."""
    labels = axes_of(value)[axis].labels
    if np.array_equal(order, np.arange(len(labels))):
        return value
    if library_of(value) == "pandas":
        return value.take(order, axis)
    if library_of(value) == "xarray":
        return value[(slice(None),) * axis + (order,)]
    return with_columns(value, [labels[position] for position in order])
