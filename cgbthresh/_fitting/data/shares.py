"""Weights that cannot be frequencies, and what one sample then weighs."""

from typing import NamedTuple

import numpy as np

from ..._types import Array, Histogram
from ..._warnings import of_problems, warn
from .histogram import least_weights, smallest_steps

_LEAST_MEAN = 0.25  # of frequencies; fractional ones, such as posteriors, average more
_WHOLES = 1, 100  # what shares and percentages add up to
_TOLERANCE = 1e-5  # of such a sum, which may have been rounded to float32
_MOST_BINS_IN_GAP = 1000  # between the closest successive samples, if they are a histogram's
# Shares count as the sample in which the least of them is 1, within these sizes: a smaller one
# could show no shape, and in a larger one every ripple would count.
_NOMINAL_SIZES = 200, 10_000


class Profile(NamedTuple):
    """Of each problem's positive weights. That of several parts is the sum of theirs."""

    total: Array
    n_values: Array
    fractions: Array  # how many are not whole


def profile_of(weights: Array) -> Profile:
    """From a row for each problem."""
    positive = (weights > 0) & (weights < np.inf)
    with np.errstate(over="ignore"):
        total = weights.sum(axis=1, where=positive)
    return Profile(
        total, positive.sum(axis=1), (positive & (weights != weights.round())).sum(axis=1)
    )


def are_shares(profile: Profile, step: Array, n_densities: int = 1) -> Array:
    """`step` is the width of a bin, if the samples are centres with densities for weights."""
    total = profile.total
    with np.errstate(all="ignore"):
        sums = [total / whole for whole in _WHOLES] + [total * step, total * step / n_densities]
    adds_up = (abs(np.array(sums) - 1) < _TOLERANCE).any(axis=0)
    return np.asarray(
        (profile.fractions > 0) & (adds_up | (total < _LEAST_MEAN * profile.n_values))
    )


def may_be_shares(total: Array, n_samples: Array | int, gap: Array, n_densities: int) -> Array:
    """What `are_shares` could accept, without a sort. `gap` lies between any two samples."""
    with np.errstate(all="ignore"):
        n_bins = total * gap / [[1], [n_densities]]  # that the gap spans, if these are densities
        on_grid = abs(n_bins / n_bins.round().clip(1, _MOST_BINS_IN_GAP) - 1) < _TOLERANCE
    at_most = Profile(total, np.broadcast_to(n_samples, total.shape), np.ones_like(total))
    return np.asarray(are_shares(at_most, gap) | on_grid.any(axis=0) | np.isinf(gap))


class Sizes(NamedTuple):
    unit: Array  # the weight of one sample
    has_size: Array  # whether the weights are frequencies


def sizes_of(profile: Profile, least: Array, step: Array, n_densities: int = 1) -> Sizes:
    shares, total = are_shares(profile, step, n_densities), profile.total
    of_shares = np.clip(least, total / _NOMINAL_SIZES[1], total / _NOMINAL_SIZES[0])
    of_counts = np.minimum(total / np.maximum(profile.n_values, 1), 1)
    unit = np.where(shares, of_shares, of_counts)
    return Sizes(np.where((unit > 0) & (unit < np.inf), unit, 1), ~shares)


def sizes_in(data: Histogram, weighted: bool) -> Sizes:
    """Of a histogram in the data's units."""
    if not weighted:
        return Sizes(np.ones(len(data.lengths)), np.ones(len(data.lengths), bool))
    return sizes_of(profile_of(data.weights), least_weights(data), smallest_steps(data))


def warn_of_shares(shares: Array) -> None:
    if shares.any():
        which = of_problems(shares)
        warn(
            f"the weights{which} look like shares or densities, not frequencies, so the size of "
            "the sample is unknown: bic and the intervals are NaN, and separated goes by shape "
            "alone. Pass counts to get them."
        )
