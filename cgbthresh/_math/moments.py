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


def merge_all(parts: Array) -> Moments:
    """Of an array whose first axis holds parts, and whose second holds the fields."""
    while len(parts) > 1:
        even = len(parts) // 2 * 2
        merged = merge(*(Moments(*parts[start:even:2].swapaxes(0, 1)) for start in (0, 1)))
        parts = np.concatenate([np.stack(merged, axis=1), parts[even:]])
    return Moments(*parts[0])


class Tallies(NamedTuple):
    """What an instrument adds to the moments of the samples within its limits. Parts add up."""

    below: Array  # the weight at or beyond the low limit
    above: Array
    log_slope: Array  # summed over the other samples; NaN if one is outside the scale's domain
