"""Whether the data's own shape shows a class at each mean. docs/mathematics.md says why."""

import itertools

import numpy as np

from .._types import Array
from .histograms import Points, ranges_of

_CELLS = 12  # between neighbouring means
_SLACK = 2  # cells by which a peak may lie off its mean, and the valley off the middle
_WIDTHS = 4, 6  # cells in a window
_MARGIN = _SLACK + 3 * _WIDTHS[-1] // 2
_LEAST_SCORE = 2.9  # standard errors by which each bend must show
_LEAST_BEND = 1.2  # as a ratio, so that ripples do not count at large n
_EDGE = 0.5  # standard deviations over which an edge's density is taken
_EDGE_SAMPLES = 40  # or over so many samples, if those lie nearer
_LONGEST_TAIL = 2.5  # that censoring may have cut off, in standard deviations
_HEAVY_TAIL = 10  # and if the samples run right up to the end value:
_MOST_MISSING = 5  # no more than so many would fill the gap
_MOST_AT_END = 0.25  # a larger share is judged as this one, and is no tail
_LOW_EDGE = 0.2  # of a class that has fallen to this density, half a normal's peak


class _Distribution:
    """Each value spread over its range, and an end value over the tail that it may stand for."""

    def __init__(self, x: Array, counts: Array) -> None:
        gaps = np.diff(x)
        self.x, self.before = x, np.r_[0, counts.cumsum()]
        self.starts, self.stops = ranges_of(x)
        self.edges, self.at_ends = np.array([self.starts[1], self.stops[-2]]), counts[[0, -1]]
        self.rates = np.zeros(2)

        total, rest = self.before[-1], counts[1:-1].sum()
        inner = counts[1:-1]
        offsets = x[1:-1] - (inner * x[1:-1]).sum() / rest
        deviation = np.sqrt((inner * offsets**2).sum() / rest + gaps.min() ** 2 / 12)
        i, j = ((c.cumsum()[:-1] < _EDGE_SAMPLES).sum() for c in (inner, inner[::-1]))
        ends = np.array([self.stops[1 + i], self.starts[-2 - j]])
        reach = np.minimum(_EDGE * deviation, abs(ends - self.edges))
        low, high = self.below(self.edges + reach * [1, -1])[0]
        near = np.maximum(np.array([low, total - high]) - self.at_ends, 1)
        density = near / reach
        attached = gaps[[0, -1]] * density < _MOST_MISSING
        tail = density * np.where(attached, _HEAVY_TAIL, _LONGEST_TAIL) * deviation
        is_tail = tail >= np.minimum(self.at_ends / total, _MOST_AT_END) * rest
        skew = (inner * offsets**3).sum()
        has_fallen = (near + _LEAST_SCORE * np.sqrt(near)) / reach * deviation < _LOW_EDGE * rest
        is_tail &= ~(
            has_fallen & (self.at_ends > _MOST_AT_END * total) & (skew * np.array([1, -1]) > 0)
        )
        self.rates = np.where(is_tail, density / self.at_ends, 0)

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
            tail = self.at_ends[end] * np.exp(self.rates[end] * inwards)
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


def shows_classes(data: Points, means: Array) -> bool:
    """Whether the data have a peak or a shoulder at each of the rising means, and a trough between
    each two."""
    x, weights = data
    if len(x) < 3:
        return False
    distribution = _Distribution(x, weights)
    pairs = itertools.pairwise(np.clip(means, x[0], x[-1]))  # a censored class may lie beyond
    return all(_shows_pair(distribution, *pair) for pair in pairs)
