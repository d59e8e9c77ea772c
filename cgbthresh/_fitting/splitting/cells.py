"""Samples pooled into a few cells with open ends, and the scales that suit them.

The likelihood of the cells' counts treats ties, limits and far tails alike, and is comparable
across scales. Arrays have a row for each problem, and every row has at least two values.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._math.instrument import Instrument
from ..._math.transforms import ASINH, LINEAR, LOG, SQRT, Scale, forward, inverse
from ..._types import Array, Histogram

LEAST_CLASS = 5  # samples; fewer are strays
_STEPS = 20  # even steps of rank, of x and of the most curved scale: an edge at each
# The irrational offset keeps a mark off the values of a grid, where rounding would decide.
_MARKS = (np.arange(_STEPS) + math.sqrt(0.2)) / _STEPS
_LEAST_ROOM = 0.25  # of a gap: less room than this is only the unevenness of a grid
_LONG_ROW = 8  # values for each rank that is looked up, from which that beats a pass over them
_PILE_RATIO = 3  # of a pile's weight to its neighbours', and of a gap to the step beyond it


def _at(table: Array, index: Array) -> Array:
    """Each row's own columns. It is three times as fast as `take_along_axis`."""
    if len(table) == 1:
        return np.asarray(table[0][index])
    return np.asarray(np.take(table, index + table.shape[1] * np.arange(len(table))[:, None]))


def _count_up_to(table: Array, lengths: Array, marks: Array) -> Array:
    """How many of each row's rising entries are at most each of its marks."""
    if len(table) == 1:
        return np.searchsorted(table[0, : lengths[0]], marks, "right")
    first = table.shape[1] * np.arange(len(table))[:, None]
    last, found = first + lengths[:, None] - 1, np.broadcast_to(first - 1, marks.shape).copy()
    for power in reversed(range(int(lengths.max()).bit_length())):
        trial = np.minimum(found + (1 << power), last)
        found += (trial - found) * (np.take(table, trial) <= marks)
    return np.asarray(found + 1 - first)


class Ranked(NamedTuple):
    """Rising, distinct values, and how many samples lie at or below each."""

    values: Array
    up_to: Array
    lengths: Array
    censored: Array  # whether the first value stands at a limit, and whether the last does
    is_pooled: Array  # whether a heavy value may be a point of a sketch, and so no tie

    def rows(self, index: Array) -> "Ranked":
        """`index` rises, so with all rows there is nothing to copy."""
        return self if len(index) == len(self.lengths) else Ranked(*(a[index] for a in self))

    @property
    def total(self) -> Array:
        return self.up_to[:, -1:]

    def are_whole(self) -> Array:
        if (self.values[:, 0] % 1).all():  # spares floats a pass
            return np.zeros(len(self.lengths), bool)
        return np.asarray((self.values == self.values.round()).all(axis=1))

    def n_values(self, up_to: Array) -> Array:
        return _count_up_to(self.values, self.lengths, up_to)

    def before(self, index: Array) -> Array:
        """The samples below the value of each number."""
        return np.asarray(_at(self.up_to, np.maximum(index - 1, 0)) * (index > 0))

    def value(self, index: Array) -> Array:
        return _at(self.values, np.minimum(np.maximum(index, 0), self.lengths[:, None] - 1))

    def holding(self, ranks: Array) -> Array:
        """The number of the value at which more than so many samples are reached."""
        return _count_up_to(self.up_to, self.lengths, ranks)

    def midpoint(self, above: Array) -> Array:
        return np.asarray(self.value(above - 1) / 2 + self.value(above) / 2)

    def is_between_pooled(self, above: Array) -> Array:
        """The samples of two such points fill the gap between them, however uneven the gaps are."""
        before, here, after = (self.before(above + i) for i in range(-1, 2))
        return np.asarray(self.is_pooled[:, None] & (np.minimum(here - before, after - here) > 1))

    def room(self, above: Array) -> tuple[Array, Array]:
        """The stretch below each value numbered `above` in which an edge splits no value's range.

        A value reaches half of the shorter step on its two sides, so a grid leaves only midpoints.
        """
        last = self.lengths[:, None] - 1
        before, low, high, after = (self.value(above + i) for i in range(-2, 2))
        gap = high - low
        back = np.where(above > 1, low - before, gap)
        ahead = np.where(above < last, after - high, gap)
        back, ahead = np.where(above > 1, back, ahead), np.where(above < last, ahead, back)
        start, stop = low + np.minimum(gap, back) / 2, high - np.minimum(gap, ahead) / 2
        is_grid, middle = stop - start < _LEAST_ROOM * gap, low / 2 + high / 2
        return np.where(is_grid, middle, start), np.where(is_grid, middle, stop)


def ranked(data: Histogram, unit: Array, is_pooled: Array, instrument: Instrument | None) -> Ranked:
    """In the memory of `data`, which is clipped to the limits. One sample weighs `unit`."""
    up_to = np.cumsum(data.weights, axis=1, out=data.weights)
    if (unit != 1).any():
        up_to /= unit[:, None]
    result = Ranked(data.values, up_to, data.lengths, np.zeros((len(unit), 2), bool), is_pooled)
    if instrument is not None:
        result.censored[:, 0] = data.values[:, 0] <= instrument.low
        result.censored[:, 1] = result.value(data.lengths[:, None] - 1)[:, 0] >= instrument.high
    return result


def levelled(data: Ranked, least_share: float) -> tuple[Array, Ranked]:
    """The rows that have piles, and all rows with each pile cut down to its heavier neighbour.

    A neighbour across a gap counts as one sample. A pile at a limit is no stray, and stays.
    """
    least, (count, width) = np.maximum(least_share * data.total, 2 * _PILE_RATIO), data.up_to.shape
    if width > _LONG_ROW / least_share:  # a value with this share holds one of these ranks
        columns = np.minimum(data.holding(data.total * np.arange(0, 1, least_share)), width - 1)
        weights = data.before(columns + 1) - data.before(columns)
    else:
        columns = np.broadcast_to(np.arange(width), (count, width))
        weights = np.diff(data.up_to, axis=1, prepend=0)
    row, place = np.nonzero(weights > least)
    column, weight, last = columns[row, place], weights[row, place], data.lengths[row] - 1
    around = column[:, None] + np.arange(-2, 3)
    index = row[:, None], np.clip(around, 0, last[:, None])
    neighbours = np.diff(data.up_to[index] * (around >= 0))[:, [0, 2]]
    steps = np.diff(data.values[index])
    gaps, beyond = steps[:, 1:3], steps[:, [0, 3]]
    is_far = (gaps > _PILE_RATIO * beyond) & (beyond > 0)
    beside = np.where(is_far, np.minimum(neighbours, 1), neighbours).max(axis=1)
    is_pile = weight > _PILE_RATIO * (beside + 1)
    is_pile &= ~(data.censored[row] & np.stack([column == 0, column == last], axis=1)).any(axis=1)
    if not is_pile.any():
        return row[is_pile], data
    up_to = np.zeros_like(data.up_to)
    up_to[row[is_pile], column[is_pile]] = (beside - weight)[is_pile]
    np.cumsum(up_to, axis=1, out=up_to)
    up_to += data.up_to
    np.maximum.accumulate(up_to, axis=1, out=up_to)  # rounding must not make it fall
    return np.unique(row[is_pile]), data._replace(up_to=up_to)


class Cells(NamedTuple):
    """Cell i holds the samples from ``edges[i - 1]`` to ``edges[i]``; the first and last are open.

    Edges may coincide, and the cells between them are then empty.
    """

    edges: Array
    counts: Array
    inner: Array  # the number of the first value beyond the low open cell, and in the high one
    pools: Array  # whether each open cell holds several values
    piles: Array  # whether it holds one that stands out, by its weight or by a gap
    detached: Array  # whether by a gap
    scales: Scale  # three for each problem, from the linear one to the most curved

    def rows(self, index: Array) -> "Cells":
        scales = Scale(*(each[index] for each in self.scales))
        return Cells._make([*(array[index] for array in self[:-1]), scales])


def _scales(low: Array, high: Array) -> Scale:
    """Linear, root and log, or their like for edges that are not all positive.

    No cofactor is below the reach of the shorter side of 0: that would split a class there.
    """
    near, far = np.sort(abs(np.hstack([low, high])), axis=1).T
    near = np.where(near > 0, near, far / _STEPS)
    cofactors = np.stack([np.ones_like(near), np.sqrt(near) * np.sqrt(far), near], axis=1)
    kinds = np.where(low > 0, [LINEAR, SQRT, LOG], [LINEAR, ASINH, ASINH])
    return Scale(kinds, np.where((kinds == ASINH) & (cofactors > 0), cofactors, 1))


def pooled(data: Ranked, tail: Array) -> Cells:
    """Each open cell holds the end value, and as many more as stay within `tail` samples."""
    last = data.lengths[:, None] - 1
    ends = data.holding(np.hstack([tail, data.total - tail])) + np.array([0, 1])
    ends = np.clip(ends, 1, last)
    start, stop = data.room(ends)
    # An open cell reaches to the samples within, so that how far out its own lie has no say.
    pools = ends != np.hstack([np.ones_like(last), last])
    at_limit = data.censored & ~pools
    low = np.where(at_limit, start, stop)[:, :1]
    high = np.maximum(np.where(at_limit, stop, start)[:, 1:], low)

    scales = _scales(low, high)
    curved = Scale(scales.kind[:, 2:], scales.cofactor[:, 2:])
    first, final = forward(curved, low), forward(curved, high)
    within = data.before(ends)
    marks = np.hstack(
        [
            low,
            data.value(data.holding(within[:, :1] + np.diff(within) * _MARKS)),
            low + (high - low) * _MARKS,
            inverse(curved, first + (final - first) * (1 - _MARKS)),
            high,
        ]
    )
    marks = np.sort(np.clip(marks, low, high), axis=1)
    above = np.clip(data.n_values(marks), ends[:, :1], ends[:, 1:])
    edges = np.clip(marks, *data.room(above))
    if data.is_pooled.any():
        edges = np.where(data.is_between_pooled(above), data.midpoint(above), edges)
    edges = np.clip(edges, low, high)
    counts = np.diff(data.before(above), axis=1, prepend=0, append=data.total)
    detached = stop > start
    outer, neighbours = counts[:, [0, -1]], abs(data.before(ends + np.array([1, -1])) - within)
    piles = ~pools & (outer >= LEAST_CLASS) & (detached | (outer > _PILE_RATIO * neighbours))
    return Cells(edges, counts, ends, pools, piles, piles & detached, scales)
