"""A problem as the scorer sees it: its samples, spread over any bins, together with its controls.

src/fitting/pool.c is the same.
"""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .histograms import Points, ends_of_bins, histogram_of
from .observed import Problem

# Controls may outnumber the samples, but must neither bury a rare class nor, where they have
# drifted, add a shoulder. So they weigh at most a share of the samples, or as much as a few.
_MOST_SHARE, _FEW = 0.03, 30
_MOST_PIECES = 32  # of one bin
_MOST_RISE = 10  # of the logarithm of the density, across one bin


class Pool(NamedTuple):
    """Samples and controls on one list of values. The weights are in samples, and may be 0."""

    values: Array
    samples: Array
    controls: Array  # a row for each class
    weights: Array  # of both, as the scorer sees them

    @property
    def data(self) -> Points:
        return Points(self.values, self.weights)


def pool_of(problem: Problem) -> Pool:
    """Of a problem whose weights are in samples. Controls beyond a limit are put at it, as the
    samples are."""
    parts = [problem.data, *problem.controls]
    places = [x.clip(problem.low, problem.high) for x, _ in parts]
    values = np.unique(np.concatenate(places))
    rows = np.zeros((3, len(values)))
    for row, x, (_, weights) in zip(rows, places, parts, strict=False):
        np.add.at(row, values.searchsorted(x), weights)
    samples, controls = rows[0], rows[1:]
    most = max(_MOST_SHARE * samples.sum(), _FEW)
    factors = most / np.maximum(controls.sum(axis=1, keepdims=True), most)
    return Pool(values, samples, controls, samples + (factors * controls).sum(axis=0))


def _slopes_within(data: Points, widths: Array) -> Array:
    """Of the logarithm of the density in each bin: the gentler of the slopes to both neighbours,
    or 0 at a peak or in a valley, so that it adds neither. Beyond the outermost bins there are no
    samples, so the density falls steeply there."""
    x, weights = data
    between = np.log(weights[1:] / weights[:-1] / (widths[1:] / widths[:-1])) / np.diff(x)
    both = np.array([np.r_[np.inf, between], np.r_[between, -np.inf]])
    rises, falls = (both > 0).all(axis=0), (both < 0).all(axis=0)
    return np.asarray(np.select([rises, falls], [both.min(axis=0), both.max(axis=0)]))


def _spread_over_bins(problem: Problem) -> Points:
    """Each bin in pieces about as wide as the narrowest. The middles of wider bins would lie
    further apart, which the scorer takes for a valley. The pieces follow the slope, since a flat
    step looks like a class."""
    (x, weights), (starts, stops) = problem.data, ends_of_bins(problem.edges, problem.data.values)
    widths = stops - starts
    is_spread = (widths < np.inf) & (problem.low < x) & (x < problem.high)
    pieces = np.where(is_spread, np.fmin(widths / widths.min() + 0.5, _MOST_PIECES), 1).astype(int)
    owners = np.arange(len(x)).repeat(pieces)
    places = (np.arange(len(owners)) - (pieces.cumsum() - pieces)[owners] + 0.5) / pieces[owners]
    values = np.where(pieces[owners] > 1, starts[owners] + places * widths[owners], x[owners])
    rises = np.where(pieces > 1, _slopes_within(problem.data, widths) * widths, 0)
    heights = np.exp(rises.clip(-_MOST_RISE, _MOST_RISE)[owners] * places)
    return histogram_of(values, (weights / np.bincount(owners, heights))[owners] * heights)


def as_scored(problem: Problem) -> Pool:
    if problem.edges is None:
        return pool_of(problem)
    return pool_of(problem._replace(data=_spread_over_bins(problem)))
