"""Moments that can be merged, so that parts of the data can be summed up anywhere."""

from typing import NamedTuple

import numpy as np

from .._types import Array


class Moments(NamedTuple):
    last: Array  # the last sample; the mean is relative to it, so a large offset costs no digits
    weight: Array
    mean: Array
    squares: Array  # of the deviations from the mean
    step: Array  # the smallest difference but 0 between successive samples


WEIGHT, SQUARES, STEP = map(Moments._fields.index, ("weight", "squares", "step"))
N_MOMENTS = len(Moments._fields)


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
