"""Where a cut may go: a problem's levels, three axes to lay them on, and about a hundred gaps.

Nothing here depends on the unit or the offset of the values. src/fitting/candidates.c is the same.
"""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from .histograms import Points

_FARTHEST = 1e30  # in distances between the quartiles; beyond it, all values are alike
_JITTER = 1e-4  # of the central span: the most that noise spreads one level
_JITTER_IN_GAPS = 0.05  # and the same as a share of the gap on either side
_CENTRAL = 0.01  # the share at each end that has no say in that span
_TAIL, _TAIL_SAMPLES, _MOST_TAIL = 0.005, 2.5, 0.1  # an axis's tail: a share, or a few samples
_TAIL_ROOM = 0.3  # that each tail may take, beside a body of length 1
_GAP_ROOM, _GAP_GROWTH = 0.5, 0.1  # of the other gaps together, and what a wider one adds by logs
_ANCHOR, _KNEE, _PAST_KNEE = 0.02, 0.1, 0.04  # shares of the samples; see _logarithmic
_LEAST_COFACTOR = 1e-5  # on the linear axis
_RANK_MARKS, _AXIS_MARKS = 27, 24
_MARK_OFFSET = math.sqrt(0.2)  # irrational, so that no mark falls on a value of a grid
_JUST_UNDER = 1 - 1e-12  # so that rounding does not decide where a quantile ends a level


class Levels(NamedTuple):
    """A problem's distinct values, with those that only noise tells apart as one."""

    places: Array  # rising, with no unit
    shares: Array
    up_to: Array  # the share at or below each
    last: Array  # the number of the last value of each
    n_samples: float


def holding(up_to: Array, shares: Array | float) -> Array:
    """The number of the level that each of these quantiles lies in."""
    return np.asarray(np.minimum(up_to.searchsorted(shares * _JUST_UNDER), len(up_to) - 1))


def _body(up_to: Array, tail: float) -> tuple[int, int]:
    """The first and the last level between the tails, which always differ."""
    first, last = holding(up_to, np.array([tail, 1 - tail])).tolist()
    if first == last:
        return max(first - 1, 0), min(last + 1, len(up_to) - 1)
    return first, last


def _ordinary_gaps(gaps: Array) -> tuple[float, float]:
    """The sum and the widest of all but the two widest, which may lie beside fill values."""
    ordinary = np.sort(gaps)[: max(len(gaps) - 2, 1)]
    return float(ordinary.sum()), float(ordinary[-1])


def _without_unit(values: Array) -> Array:
    count = len(values)
    if math.isinf(float(values[-1]) - float(values[0])):
        values = values / 2
    unit = values[count - 1 - count // 4] - values[count // 4]
    places = (values - values[count // 2]) / unit  # NaN if the halving has left no unit
    return np.asarray(np.fmin(np.fmax(places, -_FARTHEST), _FARTHEST))


def levels_of(data: Points) -> Levels:
    """Of at least two values, whose weights are in samples."""
    places, total = _without_unit(data.values), data.weights.cumsum()
    up_to = total / total[-1]
    gaps = np.diff(places, prepend=-np.inf, append=np.inf)
    low, high = _body(up_to, _CENTRAL)
    central_span = _ordinary_gaps(gaps[low + 1 : high + 1])[0]
    widths = np.minimum(_JITTER * central_span, _JITTER_IN_GAPS * gaps[:-1])
    is_last, first_free = np.ones(len(places), bool), 0
    for i in np.flatnonzero(gaps[1:] <= widths).tolist():
        if i >= first_free:
            stop = places.searchsorted(places[i] + widths[i], "right")
            stands_apart = places[i:stop] - places[i] <= _JITTER_IN_GAPS * gaps[i + 1 : stop + 1]
            first_free = i + 1 + int(stands_apart.nonzero()[0][-1])
            is_last[i : first_free - 1] = False
    last = np.flatnonzero(is_last)
    shares = np.diff(up_to[last], prepend=0)
    n_samples = max(total[-1], 2)  # there are two values, whatever they weigh
    return Levels(places[last], shares, up_to[last], last, n_samples)


def _logarithmic(linear: Array, anchor: int, knee: int) -> Array:
    """Straight from the anchor to the knee, which both lie near one end, and like logs beyond."""
    cofactor = max(abs(linear[knee] - linear[anchor]), _LEAST_COFACTOR)
    return np.asarray(np.arcsinh((linear - linear[anchor]) / cofactor))


def _compressed(places: Array, first: int, last: int) -> Array:
    """From 0 to 1, with wide gaps and the tails shrunk, so that far samples squeeze no others."""
    gaps = np.diff(places[first : last + 1])
    span, widest = _ordinary_gaps(gaps)
    room = max(_GAP_ROOM * span, widest, 1 / _FARTHEST)
    gaps[gaps > room] = room * (1 + _GAP_GROWTH * np.log(gaps[gaps > room] / room))
    body = np.concatenate([[0], gaps.cumsum()])
    reach = max(_TAIL_ROOM * body[-1], 1 / _FARTHEST)
    below, above = places[first] - places[:first], places[last + 1 :] - places[last]
    axis = np.concatenate(
        [-reach * (below / (below + reach)), body, body[-1] + reach * (above / (above + reach))]
    )
    return np.asarray((axis - axis[0]) / max(axis[-1] - axis[0], 1 / _FARTHEST))


def axes_of(levels: Levels) -> Array:
    """The levels on a linear axis, and on two that spread out the low end and the high end."""
    places, shares, up_to, _, n_samples = levels
    body = _body(up_to, min(max(_TAIL, _TAIL_SAMPLES / n_samples), _MOST_TAIL))
    linear, top = _compressed(places, *body), len(places) - 1
    low, passed = holding(up_to, np.array([_ANCHOR, _KNEE])).tolist()
    knee = holding(up_to, up_to[passed] + _PAST_KNEE * (1 - up_to[passed]))
    from_low = _logarithmic(linear, low, min(max(int(knee), low + 1), top))
    high, passed = holding(up_to, np.array([1 - _ANCHOR, 1 - _KNEE])).tolist()
    knee = holding(up_to, (up_to[passed] - shares[passed]) * (1 - _PAST_KNEE))
    from_high = _logarithmic(linear, high, max(min(int(knee), high - 1), 0))
    return np.array([linear, _compressed(from_low, *body), _compressed(from_high, *body)])


def _widest_gap(levels: Levels) -> Array:
    """For the samples that it parts. Beside a rare class, the marks could step over it."""
    lower = levels.up_to[:-1]
    return np.asarray((np.diff(levels.places) * lower * (1 - lower)).argmax(keepdims=True))


def candidates_of(levels: Levels, axes: Array, wanted: Array) -> Array:
    """The level below each candidate cut.

    They lie at steps of rank, which get finer towards both ends, at even steps of each axis, in
    the widest gap, and above the `wanted` levels.
    """
    odds = _RANK_MARKS / (np.arange(_RANK_MARKS) + _MARK_OFFSET) - 1
    ranks = 1 / (1 + odds * odds * np.sqrt(odds))
    marks = (np.arange(_AXIS_MARKS) + _MARK_OFFSET) / _AXIS_MARKS
    below = [holding(levels.up_to, ranks), *(axis[1:].searchsorted(marks) for axis in axes)]
    below += [_widest_gap(levels), wanted]
    return np.unique(np.minimum(np.concatenate(below), len(levels.places) - 2))
