"""Which axes of a fit's arguments hold samples, and which the batch."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from .._inputs.arrays import broadcast_shape
from .._inputs.axes import sample_axes
from .._types import Array, AxisLike, Shape


class Layout:
    """Calls with the same shapes share one, so it never changes."""

    def __init__(self, axis: AxisLike, **shapes: Shape) -> None:
        ndim = max(map(len, shapes.values()))
        self.axes = sample_axes(axis, ndim)
        if ndim and not self.axes:
            raise ValueError("axis is empty, and must name the axes that hold samples")
        others = [a for a in range(ndim) if a not in self.axes]
        self.order = [*others, *self.axes]
        self.shapes = shapes  # of each argument, with all the axes
        if len(set(shapes.values())) > 1:
            self.shapes = {name: self._padded(name, shapes, axis) for name in shapes}
        self.shape = broadcast_shape(self.shapes)
        self.is_arranged = set(shapes.values()) == {self.shape} and self.order == sorted(self.order)
        self.batch = tuple(self.shape[a] for a in others)
        self.n_problems = math.prod(self.batch)
        self.n_samples = math.prod(self.shape[a] for a in self.axes)

    def _padded(self, name: str, shapes: Mapping[str, Shape], axis: AxisLike) -> Shape:
        """One axis runs along the samples, and more broadcast."""
        shape, ndim = shapes[name], len(self.order)
        if len(shape) != 1:
            return (1,) * (ndim - len(shape)) + shape
        whole = {other: own for other, own in shapes.items() if len(own) == ndim}
        along = self._along(tuple(map(max, zip(*whole.values(), strict=True))))
        if shape[0] != math.prod(along):
            other = next(n for n, s in whole.items() if s != shape)
            raise ValueError(
                f"{name} has {shape[0]} samples, but {other}, of shape {whole[other]}, has "
                f"{math.prod(whole[other][a] for a in self.axes)} along axis={axis}"
            )
        return along

    def _along(self, shape: Shape) -> Shape:
        return tuple(length if a in self.axes else 1 for a, length in enumerate(shape))

    @property
    def along(self) -> Shape:
        """The shape of something that has a value for each sample, which all problems share."""
        return self._along(self.shape)

    def as_table(self, name: str, array: Any) -> Any:
        """With a row of samples for each problem, or one that all share; lazy for a lazy array."""
        own = self.shapes[name]
        is_shared = own == self._along(own)
        array = np.broadcast_to(array.reshape(own), self.along if is_shared else self.shape)
        shape = 1 if is_shared else self.n_problems, self.n_samples
        return array.transpose(self.order).reshape(shape)

    def arrange(self, name: str, array: Array) -> Array:
        """A view with the axes of the batch first, and then those of the samples."""
        if array.shape != self.shape:
            array = np.broadcast_to(array.reshape(self.shapes[name]), self.shape)
        return array.transpose(self.order)


layout_of = lru_cache(Layout)
