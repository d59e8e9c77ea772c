"""A histogram of bounded size that a fit can take in place of a larger one.

The outermost values and the heavy ones stay exact, since ties and strays are found among them. Each
bin of the rest becomes the two points of its Gauss quadrature, which keep its first three moments:
so a sum of any smooth function, such as the likelihood, errs only by the fourth power of its width.
"""

import numpy as np

from ..._math.transforms import Scale, forward, inverse
from ..._types import Array, Histogram
from .histogram import condensed

MOST_POINTS = 3 << 12  # a fit of so many agrees with that of the data to about eight digits
# Each step of weight gives two points and each step of value two more. As many values as there are
# steps may be heavy, and as many stay exact at the ends.
_POINTS_PER_STEP = 6


def two_points(mean: Array, variance: Array, third: Array) -> tuple[Array, Array]:
    """The points that have these central moments, and their shares, on a new first axis."""
    skew = np.nan_to_num(third / variance, posinf=0, neginf=0) / 2
    root = np.sqrt(skew * skew + variance)
    shares = np.clip(1 + np.nan_to_num(skew / root) * [[1], [-1]], 0, 2) / 2
    return mean + skew + root * [[-1], [1]], shares


def _quadrature(t: Array, weights: Array, n_steps: int) -> tuple[Array, Array]:
    """Two points and their weights for each bin of the rising `t`."""
    marks, up_to = np.arange(n_steps) / n_steps, weights.cumsum()
    by_value = t.searchsorted(t[0] * (1 - marks) + t[-1] * marks)
    starts = np.union1d(up_to.searchsorted(up_to[-1] * marks), by_value).clip(max=len(t) - 1)
    counts = np.diff(starts, append=len(t))
    first, last = t[starts], t[starts + counts - 1]
    half = np.where(last > first, last / 2 - first / 2, 1)
    offsets = (t / 2 - np.repeat(first / 2, counts)) / np.repeat(half, counts)
    total = np.add.reduceat(weights, starts)
    mean = np.add.reduceat(weights * offsets, starts) / total
    offsets -= np.repeat(mean, counts)
    squares = weights * offsets * offsets
    variance = np.add.reduceat(squares, starts) / total
    nodes, shares = two_points(mean, variance, np.add.reduceat(squares * offsets, starts) / total)
    nodes = nodes.clip(0, 1)
    return (first + nodes * half + nodes * half).ravel(), (total * shares).ravel()


def _of_row(x: Array, weights: Array, size: int, scale: Scale) -> tuple[Array, Array]:
    n_steps = size // _POINTS_PER_STEP
    kept = weights > weights.sum() / n_steps
    kept[: n_steps // 2] = kept[-(n_steps // 2) :] = True
    rest = x[~kept]
    points, masses = _quadrature(forward(scale, rest), weights[~kept], n_steps)
    points = np.nan_to_num(inverse(scale, points)).clip(rest[0], rest[-1])
    return np.r_[x[kept], points], np.r_[weights[kept], masses]


def in_order(values: Array, weights: Array) -> Histogram:
    order = values.argsort(axis=1, kind="stable")
    return condensed(np.take_along_axis(values, order, 1), np.take_along_axis(weights, order, 1), 1)


def pooled(data: Histogram, size: int, scale: Scale) -> Histogram:
    """A copy with at most `size` values in each row. The moments are those on the scale."""
    width = data.lengths.clip(max=size).max(initial=1)
    values, weights = (array[:, :width].copy() for array in data[:2])
    for row in np.flatnonzero(data.lengths > size):
        x, masses = (array[row, : data.lengths[row]] for array in data[:2])
        with np.errstate(all="ignore"):
            x, masses = _of_row(x, masses, size, scale)
        weights[row] = 0
        values[row, : len(x)], weights[row, : len(x)] = x, masses
    return in_order(values, weights)
