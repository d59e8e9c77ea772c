"""How samples and cuts broadcast against a batch of models."""

import math
from typing import Any

import numpy as np

from .._inputs.arrays import as_operand, broadcast_shape
from .._inputs.axes import sample_axes
from .._inputs.faults import first_index, subscript
from .._types import Array, Axis, Shape


def broadcast_batch(shape: Shape, batch: Shape, axis: Axis) -> tuple[Shape, Shape]:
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


def _is_column_of_groups(shape: Shape, batch: Shape) -> bool:
    """Whether a last axis of 1 is the batch's, as in ``cuts[:, None]``, and not the cuts'."""

    def fits(own: Shape) -> bool:
        return all(n in (1, wanted) for n, wanted in zip(own[::-1], batch[::-1], strict=False))

    if len(shape) != len(batch) or not fits(shape) or math.prod(shape) == 1:
        return False
    if fits(shape[:-1]):
        raise ValueError(
            f"at has shape {shape}, which a batch of shape {batch} can read in two ways: pass "
            f"the shape {(*shape, 1)} for a cut for each group, or else {shape[:-1]}"
        )
    return True


def as_cuts(at: Any, batch: Shape, n_cuts: int, has_groups: bool) -> Array:
    """A new array of checked cuts on the last axis, broadcast against the batch."""
    cuts = as_operand("at", at).floats()
    if n_cuts == 1 and (
        cuts.shape[-1:] != (1,)
        or cuts.shape == batch
        or (has_groups and _is_column_of_groups(cuts.shape, batch))
    ):
        cuts = cuts[..., None]  # in the batch shape, like .threshold
    if cuts.shape[-1:] != (n_cuts,):
        raise ValueError(f"at has shape {cuts.shape}, but its last axis must hold {n_cuts} cuts")
    falls = cuts[..., 1:] < cuts[..., :-1]
    if falls.any():
        index = first_index(falls)
        raise ValueError(
            f"at must not decrease, but at{subscript(index)} is {cuts[index]} and the next is "
            f"{cuts[..., 1:][index]}"
        )
    batch = broadcast_shape({"the batch": batch, "that of at": cuts.shape[:-1]})
    return np.broadcast_to(cuts, (*batch, n_cuts)).copy()
