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


def merge(a: Moments, b: Moments) -> Moments:
    """The update of Chan, Golub and LeVeque."""
    with np.errstate(all="ignore"):
        last, weight = np.where(b.weight > 0, b.last, a.last), a.weight + b.weight
        jump = last - a.last
        gap = jump + (b.mean - a.mean)
        pull = gap * (a.weight / np.where(weight > 0, weight, 1))
        step = np.where((a.weight > 0) & (jump != 0), abs(jump), np.inf)
        squares = a.squares + b.squares + pull * gap * b.weight
        return Moments(last, weight, b.mean - pull, squares, np.min([step, a.step, b.step], axis=0))


WEIGHTS, STEP = map(Moments._fields.index, ("weight", "step"))
N_MOMENTS = len(Moments._fields)


class Tallies(NamedTuple):
    """What an instrument adds to the moments of the samples within its limits. Parts add up."""

    below: Array  # the weight at or beyond the low limit
    above: Array
    log_slope: Array  # summed over the other samples; NaN if one is outside the scale's domain


def merge_sums(parts: Array) -> Array:
    """From the shape (parts, problems, fields, classes). The fields are the Moments and perhaps
    the Tallies."""
    while len(parts) > 1:
        even = len(parts) // 2 * 2
        a, b = (np.moveaxis(parts[start:even:2], 2, 0) for start in (0, 1))
        with np.errstate(all="ignore"):
            tallies = a[N_MOMENTS:] + b[N_MOMENTS:]
        fields = *merge(Moments(*a[:N_MOMENTS]), Moments(*b[:N_MOMENTS])), *tallies
        parts = np.concatenate([np.stack(fields, axis=2), parts[even:]])
    return np.asarray(parts[0])
