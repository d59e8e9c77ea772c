"""What the samples of each class weigh."""

import math

import numpy as np

from .._types import Array

# Places among the sums of a class. Moments and Tallies in _fallback/samples.py list them all.
WEIGHT, N_MOMENTS = 1, 5


@np.errstate(over="ignore")
def class_totals(sums: Array) -> Array:
    """With the censored samples. `sums` has the shape (problems, fields, classes)."""
    return np.ascontiguousarray(sums[:, WEIGHT] + sums[:, N_MOMENTS : N_MOMENTS + 2].sum(axis=1))


@np.errstate(all="ignore")
def weight_of_sample(totals: Array, norms: Array) -> Array:
    """What survey weights are divided by, to add up to Kish's effective size."""
    units = norms * (norms / totals)
    return np.where((units > 0) & (units < np.inf), units, 1)


def totals_of(rows: Array, classes: Array, weights: Array, shape: tuple[int, int]) -> Array:
    """Of the samples that count, for each row and class: their number, and their weight."""
    counts = (rows >= 0) & (classes >= 0) & (weights > 0)
    cells = rows[counts].astype(np.intp) * shape[1] + classes[counts]
    sums = [np.bincount(cells, own, math.prod(shape)) for own in (None, weights[counts])]
    return np.reshape(sums, (2, *shape))
