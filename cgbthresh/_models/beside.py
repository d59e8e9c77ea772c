"""How samples and cuts broadcast against a batch of models."""

from typing import Any

import numpy as np

from .._inputs.arrays import as_operand, broadcast_shape
from .._inputs.axes import sample_axes
from .._inputs.faults import subscript
from .._types import Array, Axis, Shape


def batch_beside(shape: Shape, batch: Shape, axis: Axis) -> tuple[Shape, Shape]:
    """The batch with room for the sample axes of an x of this shape, and what both broadcast to."""
    if axis is not None:
        axes = sample_axes(axis, len(shape))
        others = tuple(length for a, length in enumerate(shape) if a not in axes)
        ndim = len(broadcast_shape({"x without axis": others, "the batch": batch})) + len(axes)
        lengths = [1] * (ndim - len(axes) - len(batch)) + list(batch)
        for a in axes:
            lengths.insert(a + ndim - len(shape), 1)
        batch = tuple(lengths)
    try:
        return batch, broadcast_shape({"x": shape, "the batch": batch})
    except ValueError as error:
        raise ValueError(f"{error}; axis= says which axis of x holds samples") from None


def as_cuts(at: Any, batch: Shape, n_cuts: int) -> Array:
    """A new array of checked cuts on the last axis, broadcast against the batch."""
    cuts = as_operand("at", at).floats()
    if n_cuts == 1 and (cuts.shape[-1:] != (1,) or cuts.shape == batch):
        cuts = cuts[..., None]  # in the batch shape, like .threshold
    if cuts.shape[-1:] != (n_cuts,):
        raise ValueError(f"at has shape {cuts.shape}, but its last axis must hold {n_cuts} cuts")
    falls = cuts[..., 1:] < cuts[..., :-1]
    if falls.any():
        index = tuple(map(int, np.argwhere(falls)[0]))
        raise ValueError(
            f"at must not decrease, but at{subscript(index)} is {cuts[index]} and the next is "
            f"{cuts[..., 1:][index]}"
        )
    batch = broadcast_shape({"the batch": batch, "that of at": cuts.shape[:-1]})
    return np.broadcast_to(cuts, (*batch, n_cuts)).copy()
