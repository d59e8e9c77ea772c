"""Whether the data's own shape shows a class at each mean. src/fitting/shape.c explains it."""

import itertools
import math

import numpy as np

from .._types import Array, Histogram

_CELLS, _SLACK, _WIDTHS = 12, 2, (4, 6)
_MARGIN = _SLACK + 3 * _WIDTHS[-1] // 2
_LEAST_SCORE, _LEAST_BEND = 2.9, 1.2
_EDGE, _EDGE_SAMPLES, _LONGEST_TAIL, _MOST_PILE = 0.5, 40, 2.5, 0.25
_HEAVY_TAIL, _MOST_MISSING, _LOW_EDGE = 10, 5, 0.2


class _Distribution:
    """Each value spread over its range, and an end value over the tail that it may stand for."""

    def __init__(self, x: Array, counts: Array) -> None:
        gaps = np.diff(x)
        down, up = np.minimum(gaps[:-1] / 2, gaps[1:]), np.minimum(gaps[1:] / 2, gaps[:-1])
        self.x, self.before = x, np.r_[0, counts.cumsum()]
        self.starts, self.stops = x - np.r_[down[0], down, up[-1]], x + np.r_[down[0], up, up[-1]]
        self.edges, self.piles = np.array([self.starts[1], self.stops[-2]]), counts[[0, -1]]
        self.rates = np.zeros(2)

        total, rest = self.before[-1], counts[1:-1].sum()
        variance = np.cov(x[1:-1], aweights=counts[1:-1], ddof=0)
        deviation = math.sqrt(variance + gaps.min() ** 2 / 12)
        inner = counts[1:-1]
        i, j = ((c.cumsum()[:-1] < _EDGE_SAMPLES).sum() for c in (inner, inner[::-1]))
        ends = np.array([self.stops[1 + i], self.starts[-2 - j]])
        reach = np.minimum(_EDGE * deviation, abs(ends - self.edges))
        low, high = self.below(self.edges + reach * [1, -1])[0]
        near = np.maximum(np.array([low, total - high]) - self.piles, 1)
        density = near / reach
        attached = gaps[[0, -1]] * density < _MOST_MISSING
        tail = density * np.where(attached, _HEAVY_TAIL, _LONGEST_TAIL) * deviation
        is_tail = tail >= np.minimum(self.piles / total, _MOST_PILE) * rest
        skew = inner @ (x[1:-1] - np.average(x[1:-1], weights=inner)) ** 3
        has_fallen = (near + _LEAST_SCORE * np.sqrt(near)) / reach * deviation < _LOW_EDGE * rest
        is_tail &= ~(
            has_fallen & (self.piles > _MOST_PILE * total) & (skew * np.array([1, -1]) > 0)
        )
        self.rates = np.where(is_tail, density / self.piles, 0)

    def below(self, t: Array) -> tuple[Array, Array]:
        """The weight below each t, and the width of the range that t cuts."""
        x, before = self.x, self.before
        i = np.clip(np.searchsorted(x, t, "right") - 1, 0, len(x) - 2)
        i += t - x[i] > x[i + 1] - t
        start, stop = self.starts[i], self.stops[i]
        cuts = (start < t) & (t <= stop)
        share = np.where(cuts, (t - start) / (stop - start), t > stop)
        weight = before[i] + (before[i + 1] - before[i]) * share
        for end, inwards in enumerate((t - self.edges[0], self.edges[1] - t)):
            in_tail = (self.rates[end] > 0) & (inwards < 0)
            tail = self.piles[end] * np.exp(self.rates[end] * inwards)
            weight = np.where(in_tail, before[-1] - tail if end else tail, weight)
            cuts &= ~in_tail
        return weight, np.where(cuts, stop - start, 0)


def _bends(sign: int, left: Array, middle: Array, right: Array) -> Array:
    square, product, ratio = middle * middle, left * right, _LEAST_BEND**2
    clear = square > ratio * product if sign > 0 else ratio * square < product
    total = left + 4 * middle + right
    moved = 2 * (square - product) / (total + np.sqrt(total * total - 12 * (square - product)))
    seen = np.array([left, middle, right])
    expected = seen + moved * [[1], [-2], [1]]
    deviance = 2 * (seen * np.log(seen / expected)).sum(axis=0, where=(seen > 0) & (expected > 0))
    return np.asarray(clear & (deviance > _LEAST_SCORE**2))


def _shows_pair(data: _Distribution, first: float, second: float) -> bool:
    cell, marks = (second - first) / _CELLS, np.arange(-_MARGIN, _CELLS + _MARGIN + 1)
    total, blur = data.below(first + cell * marks)
    found = np.zeros(3, bool)
    for width in _WIDTHS:
        ends = np.arange(len(marks) - 3 * width) + width * np.arange(4)[:, None]
        left, middle, right = np.maximum(np.diff(total[ends], axis=0), 0)
        least = np.minimum(left, right)
        bends = [
            _bends(1, least, middle, right),
            _bends(-1, left, middle, right),
            _bends(1, left, middle, least),
        ]
        centres = marks[ends[0]] + 3 * width // 2
        in_place = abs(centres - [[0], [_CELLS // 2], [_CELLS]]) <= _SLACK
        found |= (in_place & bends & (blur[ends].max(axis=0) <= width * cell)).any(axis=1)
    return bool(found.all())


def shows_classes(data: Histogram, units: Array, means: Array, threads: int | None) -> Array:
    """For each row, given the weight of one sample and the rising means."""
    verdicts = np.zeros(len(means), bool)
    with np.errstate(all="ignore"):
        for row in np.flatnonzero(data.lengths >= 3):
            x, weights = (array[row, : data.lengths[row]] for array in data[:2])
            distribution = _Distribution(x, weights / units[row])
            pairs = itertools.pairwise(np.clip(means[row], x[0], x[-1]))
            verdicts[row] = all(_shows_pair(distribution, *pair) for pair in pairs)
    return verdicts
