"""Any number of samples as a histogram of bounded size. src/fitting/cells.c gives the reasons.

The values are cut into cells that are light, narrow, narrow for their distance from 0, and narrow
for their distance from any denser place. Each cell becomes the two points of its Gauss quadrature,
which keep its first three moments.
"""

import numpy as np

from .._math.transforms import LOGIT, Scale
from .._types import Array
from .histograms import TINY, Points, histogram_of

_EXACT_AT_ENDS, _EXACT_BY_HEAVY = 8, 2  # values, since point masses are found among them
_MOST_TO_PLAN = 64  # times the size; more values are first pooled in pieces, to save memory
_GRADE = 0.03  # the width of a cell over its distance from a denser place
_STEEP = 4  # times as wide as that, before a cell of even weight is cut
_SETTLED = 0.8  # a step that shrinks by less than this is near enough to its limit
_LEAST_VARIANCE = 1e-10  # in a cell, over its squared width; the skew of less is rounding


def _in_steps(amounts: Array, n_steps: int, least_step: float = TINY) -> Array:
    """Over the step at which they add up to about n_steps, if none counts for more than 1."""
    step = np.inf
    while True:
        previous, is_small = step, amounts < step
        if (steps_left := n_steps - np.count_nonzero(~is_small)) > 0:
            step = max(amounts.sum(where=is_small) / steps_left, least_step)
        if not step < _SETTLED * previous:
            return np.asarray(np.minimum(amounts / step, 1))


def _graded_gaps(x: Array, weights: Array) -> Array:
    """Where a narrow class ends amidst a wide one, the cells must widen slowly. This is each gap
    over the width allowed there, or 0 where its own step of weight is not much wider anyway."""
    gaps, steps = np.diff(x), np.r_[0, weights[:-2].cumsum()].astype(np.intp)
    own_widths, places = np.bincount(steps, gaps)[steps], _GRADE * x
    widths = np.minimum.accumulate(own_widths - places[:-1]) + places[:-1]
    widths = np.minimum.accumulate((widths + places[1:])[::-1])[::-1] - places[1:]
    return np.where(own_widths > _STEEP * widths, gaps / np.maximum(widths, TINY), 0)


def _opens_a_cell(data: Points, scale: Scale, size: int) -> Array:
    """A third of `size` steps of weight, and a sixth of it for each of the three kinds of width."""
    halves, weights = data.values / 2, _in_steps(data.weights, size // 3)  # halves cannot overflow
    low, high = halves[:-1], halves[1:]
    from_one = np.minimum(abs(1 - low - high), 1) if scale.kind == LOGIT else 1
    reach = (abs(low) + abs(high)) * from_one
    widths = (
        _in_steps(high - low, size // 6),
        _in_steps(np.fmin((high - low) / reach, 1), size // 6),
        _in_steps(_graded_gaps(halves, weights), size // 6, least_step=1),
    )
    filled = np.floor(np.r_[0, sum(widths, weights[:-1]).cumsum()])
    opens = np.r_[True, np.diff(filled) > 0]
    opens[: _EXACT_AT_ENDS + 1] = opens[-_EXACT_AT_ENDS:] = True
    for steps in widths:
        opens[1:] |= steps == 1
    for heavy in np.flatnonzero(weights == 1):
        opens[max(heavy - _EXACT_BY_HEAVY, 0) : heavy + _EXACT_BY_HEAVY + 2] = True
    return np.asarray(opens)


def _quadrature(data: Points, cells: Array) -> Points:
    """Two points for each cell, given the number of each value's cell."""
    _, firsts, cells, counts = np.unique(
        cells, return_index=True, return_inverse=True, return_counts=True
    )
    origins = data.values[firsts]
    widths = np.maximum(data.values[firsts + counts - 1] - origins, TINY)
    offsets, total = (
        (data.values - origins[cells]) / widths[cells],
        np.bincount(cells, data.weights),
    )
    mean = np.bincount(cells, data.weights * offsets) / total
    offsets -= mean[cells]
    variance, third = (np.bincount(cells, data.weights * offsets**p) / total for p in (2, 3))
    skew, sides = third / variance / 2, np.array([[-1], [1]])
    root, is_spread = np.sqrt(skew * skew + variance), variance > _LEAST_VARIANCE
    places = np.where(is_spread, np.maximum(mean + skew + sides * root, 0), mean)
    shares = np.where(is_spread, 1 - sides * skew / root, 1) / 2
    return Points((origins + places * widths).ravel(), (total * shares).ravel())


def merged(*parts: Points) -> Points:
    values, weights = map(np.concatenate, zip(*parts, strict=True))
    return histogram_of(values[weights > 0], weights[weights > 0])


def pooled(data: Points, scale: Scale, size: int) -> Points:
    """The histogram itself if it has at most `size` values, and else its sketch."""
    if len(data.values) <= size:
        return data
    if np.isinf(data.weights.sum()):  # it has no steps of weight; keep what its error will name
        return Points(data.values[[0, -1]], np.full(2, np.inf))
    if len(data.values) > (piece := _MOST_TO_PLAN * size):
        pieces = (data.take(slice(at, at + piece)) for at in range(0, len(data.values), piece))
        return pooled(merged(*(pooled(each, scale, size) for each in pieces)), scale, size)
    cells = _opens_a_cell(data, scale, size).cumsum()
    stays = np.bincount(cells)[cells] <= 2
    return merged(data.take(stays), _quadrature(data.take(~stays), cells[~stays]))
