"""Moments that can be merged, so that parts of the data can be summed up anywhere."""

import numpy as np

from .._types import Array

# Places among the sums of a class. Moments and Tallies in _fallback/samples.py list them all.
WEIGHT, SQUARES, N_MOMENTS = 1, 3, 5


@np.errstate(over="ignore")
def class_totals(sums: Array) -> Array:
    """With the censored samples. `sums` has the shape (problems, fields, classes)."""
    return np.ascontiguousarray(sums[:, WEIGHT] + sums[:, N_MOMENTS : N_MOMENTS + 2].sum(axis=1))


@np.errstate(all="ignore")
def in_samples(sums: Array, units: Array) -> Array:
    """As if the weights of each class had been divided by its unit."""
    sums = sums.copy()
    sums[:, [WEIGHT, SQUARES, *range(N_MOMENTS, sums.shape[1])]] /= units[:, None]
    return sums
