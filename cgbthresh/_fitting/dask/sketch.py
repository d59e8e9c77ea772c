"""A summary of any number of samples in bounded memory, which a fit takes as if it were the data.

It is exact while they have few values. Beyond that, the outermost values and the heavy ones stay
exact, since ties and strays are found among them. Each bin of the rest becomes the two points of
its Gauss quadrature, which keep its first three moments: so a sum of any smooth function, such as
the likelihood, errs only by the fourth power of a bin's width.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..._math.instrument import Instrument
from ..._math.transforms import Scale, forward, inverse
from ..._types import Array, Histogram
from ..data.histogram import condensed, least_weights, smallest_steps, sorted_histogram, within
from ..data.observed import are_whole
from ..data.samples import Batch, Samples
from ..data.shares import Profile, Sizes, profile_of, sizes_of

# A sketch has room for this many times its number of steps: an equal number of exact values at the
# ends, of heavy ones, and two points for each step of weight and each step of value.
_POINTS_PER_STEP = 6


class Sketch(NamedTuple):
    """The fields after the histogram are of the samples, as far as each chunk shows them."""

    values: Array
    weights: Array
    lengths: Array
    exact: Array
    whole: Array  # whether those within the limits are whole numbers
    step: Array
    least_weight: Array
    n_values: Array
    fractions: Array  # how many weights are not whole

    @property
    def data(self) -> Histogram:
        return Histogram(*self[:3])

    def sizes(self) -> Sizes:
        """If the samples had weights."""
        profile = Profile(profile_of(self.weights).total, self.n_values, self.fractions)
        return sizes_of(profile, self.least_weight, self.step)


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
    skew = np.nan_to_num(np.add.reduceat(squares * offsets, starts) / total / variance) / 2
    root = np.sqrt(skew * skew + variance)
    nodes = np.clip(mean + skew + root * [[-1], [1]], 0, 1)
    shares = np.clip(1 + np.nan_to_num(skew / root) * [[1], [-1]], 0, 2) / 2
    return (first + nodes * half + nodes * half).ravel(), (total * shares).ravel()


def _pooled(x: Array, weights: Array, size: int, scale: Scale) -> tuple[Array, Array]:
    n_steps = size // _POINTS_PER_STEP
    kept = weights > weights.sum() / n_steps
    kept[: n_steps // 2] = kept[-(n_steps // 2) :] = True
    rest = x[~kept]
    points, masses = _quadrature(forward(scale, rest), weights[~kept], n_steps)
    points = np.nan_to_num(inverse(scale, points)).clip(rest[0], rest[-1])
    return np.r_[x[kept], points], np.r_[weights[kept], masses]


def _in_order(values: Array, weights: Array) -> Histogram:
    order = values.argsort(axis=1, kind="stable")
    return condensed(np.take_along_axis(values, order, 1), np.take_along_axis(weights, order, 1), 1)


def _of_histogram(data: Histogram, size: int, scale: Scale, whole: Array) -> Sketch:
    width = data.lengths.clip(max=size).max(initial=1)
    values, weights = (array[:, :width].copy() for array in data[:2])
    exact = data.lengths <= size
    for row in np.flatnonzero(~exact):
        x, masses = (array[row, : data.lengths[row]] for array in data[:2])
        with np.errstate(all="ignore"):
            x, masses = _pooled(x, masses, size, scale)
        weights[row] = 0
        values[row, : len(x)], weights[row, : len(x)] = x, masses
    facts = smallest_steps(data), least_weights(data), *profile_of(data.weights)[1:]
    return Sketch(*_in_order(values, weights), exact, whole, *facts)


def _of_chunk(
    size: int, scale: Scale, threads: int | None, problems: Samples, *ends: Array
) -> Sketch:
    instrument = Instrument(scale, *ends[:2])
    data = sorted_histogram(
        problems.x, problems.weights, len(problems.invalid), threads, instrument
    )
    if ends[2:]:
        data = within(data, ends[2], ends[3], threads)
    return _of_histogram(data, size, scale, are_whole(data, instrument))


def _merged(size: int, scale: Scale, parts: list[Sketch]) -> Sketch:
    values, weights = (np.hstack([part[field] for part in parts]) for field in (0, 1))
    exact, whole, step, least, n_values, fractions = zip(*(p[3:] for p in parts), strict=True)
    merged = _of_histogram(_in_order(values, weights), size, scale, np.all(whole, axis=0))
    were_exact = np.all(exact, axis=0)  # only then are the merged points still values of the data
    of_parts = np.min(step, 0), np.min(least, 0), np.sum(n_values, 0), np.sum(fractions, 0)
    facts = (np.where(were_exact, *pair) for pair in zip(merged[5:], of_parts, strict=True))
    return Sketch(*merged.data, merged.exact & were_exact, merged.whole, *facts)


def sketch_of(
    problems: Batch,
    size: int,
    threads: int | None,
    instrument: Instrument | None = None,
    bounds: tuple[Array, ...] = (),
) -> Sketch:
    """In one pass, at most `size` points for each problem, in the data's units.

    Samples are clipped to the instrument's limits and pooled on its scale. Those beyond the
    `bounds`, which are two columns, are left out.
    """
    if instrument is None:
        instrument = Instrument(
            Scale(), *np.outer([-np.inf, np.inf], np.ones(len(problems.invalid)))
        )
    scale, ends = instrument.scale, (instrument.low, instrument.high, *bounds)
    task, merge = partial(_of_chunk, size, scale, threads), partial(_merged, size, scale)
    return Sketch(*problems.reduce(task, merge, ends))
