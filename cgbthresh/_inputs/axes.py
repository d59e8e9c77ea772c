"""Which axes of an array hold samples."""

import operator
from collections.abc import Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from .._types import Axis
from .labels import AxisLabels
from .options import brief


def _each(axis: Any) -> Sequence[Any]:
    return axis if isinstance(axis, tuple | list) else (axis,)


def numbered(axis: Axis, labels: Sequence[AxisLabels]) -> Axis:
    """With a number for each name of a dimension of the array that has these labels."""
    if isinstance(axis, int | None) or not any(isinstance(each, str) for each in _each(axis)):
        return axis
    dims: Sequence[Any] = [each.dim for each in labels if each.dim is not None]
    dims = dims or ["index", "columns"][: len(labels)]
    for each in _each(axis):
        if isinstance(each, str) and each not in dims:
            if not dims:
                raise TypeError(f"axis is {each!r}, but only a labelled array has named axes")
            raise ValueError(f"axis is {each!r}, but the dimensions are {tuple(dims)}")
    return tuple(dims.index(each) if isinstance(each, str) else each for each in _each(axis))


def sample_axes(axis: Axis, ndim: int) -> tuple[int, ...]:
    """Sorted and non-negative; None is all."""
    if axis is None:
        return tuple(range(ndim))
    try:
        axes = tuple(map(operator.index, _each(axis)))
    except TypeError:
        raise TypeError(f"axis is {brief(axis)} and must be an integer, a tuple or None") from None
    return tuple(sorted(normalize_axis_tuple(axes, ndim, "axis")))
