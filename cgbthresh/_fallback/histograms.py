"""Steps on the histogram of one problem, as in src/fitting/histogram.c and partition.c."""

from typing import Any, NamedTuple

import numpy as np

from .._blocks import row_blocks
from .._types import Array

_EPSILON, TINY = np.finfo(float).eps, np.finfo(float).tiny
_NOISE = 8 * _EPSILON  # a smaller step, relative to the quartiles, is rounding
_LARGEST, _LARGEST_EXPONENT = np.finfo(float).max, 1000
_BLOCK = 1 << 14  # elements


class Points(NamedTuple):
    """Rising, distinct values with positive weights."""

    values: Array
    weights: Array

    def take(self, index: Any) -> "Points":
        return Points(self.values[index], self.weights[index])

    def mirrored(self) -> "Points":
        return Points(-self.values[::-1], self.weights[::-1])


class Ranges(NamedTuple):
    """Samples that are known only to lie between two ends, which may be infinite."""

    lower: Array
    upper: Array
    weights: Array


def histogram_of(values: Array, weights: Array | None) -> Points:
    """From finite samples in any order."""
    if weights is None:
        distinct, counts = np.unique(values, return_counts=True)
        return Points(distinct, counts.astype(np.float64))
    distinct, index = np.unique(values, return_inverse=True)
    return Points(distinct, np.bincount(index, weights).astype(np.float64))


def number_of_median(weights: Array) -> int:
    up_to = weights.cumsum()
    return int(up_to.searchsorted(up_to[-1] / 2))


def ends_of_bins(edges: Array | None, x: Any) -> tuple[Any, Any]:
    """Of the bins that hold these values. Without bins, each stands for itself."""
    if edges is None:
        return x, x
    above = edges[1:-1].searchsorted(x, "right") + 1
    return edges[above - 1], edges[above]


@np.errstate(over="ignore", under="ignore")
def middles_of_bins(edges: Array) -> Array:
    """A value for each bin. An open one has it where a bin like the next would, but not across 0 or
    1, where a scale may end."""
    halves = edges / 2
    middles = halves[..., :-1] + halves[..., 1:]
    if middles.shape[-1] > 1:
        low, high = edges[..., 1], edges[..., -2]
        below, above = low - (middles[..., 1] - low), high + (high - middles[..., -2])
        below = np.where((low > 0) & (below <= 0), low / 2, below)
        above = np.where((high < 1) & (above >= 1), high / 2 + 0.5, above)
        middles[..., 0] = np.where(np.isinf(edges[..., 0]), below, middles[..., 0])
        middles[..., -1] = np.where(np.isinf(edges[..., -1]), above, middles[..., -1])
    # Rounding must not take a value into the next bin, nor beyond the floats.
    last_within = np.nextafter(edges[..., 1:], -np.inf)
    return np.asarray(middles.clip(edges[..., :-1], last_within).clip(-_LARGEST, _LARGEST))


def middle_of_gap(edges: Array | None, below: Any, above: Any) -> Any:
    """Between two values, or between their bins."""
    start = np.minimum(ends_of_bins(edges, below)[1], above)
    return start / 2 + np.maximum(ends_of_bins(edges, above)[0], below) / 2


class Summary(NamedTuple):
    """The values were shift + scale times the standardised ones. The step is standardised."""

    shift: float
    scale: float
    step: float
    total: float
    skewness: float

    def unstandardised(self, z: Any) -> Any:
        """The way back. It overflows only if the value itself would."""
        value = self.shift + self.scale * z
        return np.where(np.isinf(value), 2 * (self.shift / 2 + self.scale / 2 * z), value)


def standardised(data: Points) -> tuple[Array, Summary]:
    """The values with mean 0 and variance 1, so that no later constant has a unit."""
    x, weights = data
    # First into [-1, 1] about a middle point, by exact steps, so that no unit or offset matters.
    exponent = np.frexp(abs(x[[0, -1]]).max())[1]
    shrink = np.ldexp(1.0, min(-exponent - 1, _LARGEST_EXPONENT))
    middle, total = x[len(x) // 2] * shrink, weights.sum()
    moved = x * shrink - middle
    gaps, noise = np.diff(moved), _NOISE * abs(x[[len(x) // 4, len(x) * 3 // 4]]).max() * shrink
    step = gaps[gaps > noise].min() if (gaps > noise).any() else noise

    mean = (weights * moved).sum() / total
    squares = weights * (moved - mean) ** 2
    deviation = max(np.sqrt(squares.sum() / total), TINY)
    scores = (moved - mean) / deviation
    skewness = (squares * scores).sum() / squares.sum() if squares.any() else 0
    shift, scale = (middle + mean) / shrink, deviation / shrink
    return scores, Summary(shift, scale, step / deviation, total, skewness)


def ranges_of(x: Array) -> tuple[Array, Array]:
    """The stretch that each of at least three values stands for: to the midpoints, but no further
    into a gap than the step on the value's other side."""
    gaps = np.diff(x)
    down, up = np.minimum(gaps[:-1] / 2, gaps[1:]), np.minimum(gaps[1:] / 2, gaps[:-1])
    return x - np.r_[down[0], down, up[-1]], x + np.r_[down[0], up, up[-1]]


class Bins(NamedTuple):
    means: Array
    weights: Array
    squares: Array  # the sum of the squared deviations within each


def coarsened(data: Points, n_bins: int) -> Bins:
    """A bin ends at each of n_bins / 2 even steps of weight, and likewise of value."""
    x, weights = data
    if len(x) <= n_bins:
        return Bins(x, weights, np.zeros(len(x)))
    steps, before = n_bins // 2 - 0.5, np.r_[0, weights[:-1].cumsum()]
    marks = np.floor(before * (steps / weights.sum()))
    marks += np.floor((x - x[0]) * (steps / (x[-1] - x[0])))
    index = np.unique(marks, return_inverse=True)[1]
    held = np.bincount(index, weights)
    means = np.bincount(index, weights * x) / held
    return Bins(means, held, np.bincount(index, weights * (x - means[index]) ** 2))


def _run_costs(offsets: Array, weights: Array, squares: Array, least_variance: Any) -> Array:
    """Of the runs from the first point with weight to each later one, by Welford's update."""
    totals = weights.cumsum(axis=-1)
    means = np.nan_to_num((weights * offsets).cumsum(axis=-1) / totals)
    gaps = offsets.copy()
    gaps[..., 1:] -= means[..., :-1]
    gains = np.nan_to_num(gaps * gaps * weights * ((totals - weights) / totals))
    costs = (gains + squares).cumsum(axis=-1)
    if least_variance is not None:
        variances = costs / totals + least_variance
        costs = np.where(variances > 0, totals * np.log(np.sqrt(variances) / totals), np.inf)
    return np.where(totals > 0, costs, np.inf)


def best_split(bins: Bins, n_runs: int, least_variance: float | None = None) -> list[int]:
    """The first bin of each run but the first, or zeros if there is no split.

    It is by least squares or, given a variance to add to each run's, by Kittler and Illingworth's
    criterion. Of equal splits, the lowest wins.
    """
    x, weights, squares = bins
    if len(x) < n_runs:
        return [0] * (n_runs - 1)
    # Dynamic programming: best[k, i] is the least cost of the bins before i in k + 1 runs, and
    # starts[k, i] is where the last of those runs starts.
    best = np.full((n_runs - 1, len(x) + 1), np.inf)
    starts = np.zeros(best.shape, np.intp)
    best[0, 1:] = _run_costs(x - x[0], weights, squares, least_variance)
    for some in row_blocks(len(x) if n_runs > 2 else 0, len(x), _BLOCK):
        is_in_run = np.arange(len(x)) >= np.arange(len(x))[some, None]
        costs = _run_costs(
            x - x[some, None], weights * is_in_run, squares * is_in_run, least_variance
        )
        for k in range(1, n_runs - 1):
            totals = best[k - 1, some, None] + costs
            is_lower = totals.min(axis=0) < best[k, 1:]
            best[k, 1:][is_lower] = totals.min(axis=0)[is_lower]
            starts[k, 1:][is_lower] = some.start + totals.argmin(axis=0)[is_lower]

    last = _run_costs((x - x[-1])[::-1], weights[::-1], squares[::-1], least_variance)[::-1]
    split = [int((best[-1, :-1] + last).argmin())]
    for k in range(n_runs - 2, 0, -1):
        split.insert(0, int(starts[k, split[0]]))
    return split
