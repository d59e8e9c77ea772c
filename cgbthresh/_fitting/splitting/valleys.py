"""What the samples themselves show between the means of two classes."""

import math
from typing import NamedTuple

import numpy as np

from ... import _backend
from ..._math.transforms import Scale, forward, inverse
from ..._types import Array
from .cells import Cells, Ranked
from .rows import condensed

VALLEY = 0.5  # the most that a valley holds, as a share of its lower rim
_LEAST_SCORE = 3  # standard errors by which samples must be missing

# Places, with the means at 0 and 1. The offsets keep them off a value that lies at a mean.
_RUNS = np.linspace(-1, 2, 73) + 1e-3  # twice as fine as `shows_classes` reads them
_WINDOWS = np.arange(-5, 14) / 8 + 1e-3  # each reaches from one of these to the next but one
_NEAR_PILE = 0.25 ** np.arange(1, 6)  # shares of the other samples


class View(NamedTuple):
    """The samples on the scale of a model. The last three are on it, with a column for each end."""

    data: Ranked
    cells: Cells
    scale: Scale
    edges: Array  # of the open cells
    places: Array  # where those stand
    means: Array

    def marks(self, positions: Array) -> Array:
        return np.asarray(self.means[:, :1] + np.diff(self.means) * positions)


def shows_classes(view: View, threads: int | None) -> Array:
    """The verdict of a mixture fit, on even runs around the means and on the cells further out."""
    data, cells, scale, _, places, means = view
    grid = inverse(scale, view.marks(_RUNS))
    covered = (cells.edges > grid[:, :1]) & (cells.edges < grid[:, -1:])
    marks = np.sort(np.hstack([grid, np.where(covered, grid[:, :1], cells.edges)]), axis=1)
    first, stop = cells.inner[:, :1], cells.inner[:, 1:]
    bounds = np.hstack([first, np.clip(data.n_values(marks), first, stop), stop])
    low, high = (forward(scale, data.value(i)) for i in (bounds[:, :-1], bounds[:, 1:] - 1))
    values = np.hstack([places[:, :1], low / 2 + high / 2, places[:, 1:]])
    weights = np.diff(data.before(bounds), axis=1, prepend=0, append=data.total)
    runs = condensed((values - means[:, :1]) / np.diff(means), weights)
    return _backend.active.shows_classes(runs, np.tile([0.0, 1.0], (len(low), 1)), threads)


def _stabilised(counts: Array) -> Array:
    """Anscombe's transform, after which a count has a variance of 1."""
    return np.asarray(2 * np.sqrt(counts + 3 / 8))


def _ramp(t: Array, start: Array, stop: Array) -> Array:
    return np.where(t >= stop, 1, np.where(t > start, (t - start) / (stop - start), 0))


def _samples_below(view: View, t: Array) -> Array:
    """With each value spread over its range. An open cell of several values counts for nothing."""
    data, cells, scale, edges, places, _ = view
    x = np.clip(inverse(scale, t), cells.edges[:, :1], cells.edges[:, -1:])
    above = np.clip(data.n_values(x), cells.inner[:, :1], cells.inner[:, 1:])
    start, stop = data.room(above)
    before, below, after = (data.before(above + i) for i in (-1, 0, 1))
    within = below + (after - below) / 2 * _ramp(x, stop, data.value(above))
    within -= (below - before) / 2 * (1 - _ramp(x, data.value(above - 1), start))

    reach, ends = abs(edges - places) * ~cells.detached, cells.counts[:, [0, -1]]
    shares = _ramp(t[..., None], (places - reach)[:, None], (places + reach)[:, None])
    outer = (shares * (ends * ~cells.pools)[:, None]).sum(axis=2)
    return np.asarray(np.clip(within, ends[:, :1], data.total - ends[:, 1:]) + outer)


def depth(view: View) -> Array:
    """The emptiest window between the means over its lower rim; 1 unless that is significant."""
    totals = _samples_below(view, view.marks(_WINDOWS))
    counts = np.maximum(totals[:, 2:] - totals[:, :-2], 0)
    rims = np.minimum(
        np.maximum.accumulate(counts, axis=1), np.maximum.accumulate(counts[:, ::-1], 1)[:, ::-1]
    )
    is_real = _stabilised(rims) - _stabilised(counts) > _LEAST_SCORE * math.sqrt(2)
    is_real &= (_WINDOWS[1:-1] > 0) & (_WINDOWS[1:-1] < 1)
    return np.asarray((counts / rims).min(axis=1, where=is_real, initial=1))


def stand_apart(data: Ranked, piled: Array) -> Array:
    """Whether the other samples thin out towards the piles, as they would not if clipped to them.

    That is read in the data's units, since a curved scale hollows out any density near 0.
    """
    index = (data.lengths[:, None] - 1) * [0, 1]
    ranks = data.before(index + np.array([1, 0]))  # at which the rest begins and ends
    rest = np.where(piled, ranks, data.total * [0, 1])
    size, piles, verdicts = np.diff(rest), abs(data.total * [0, 1] - ranks), ~piled
    spread = np.diff(data.value(data.holding(rest[:, :1] + size * [0.25, 0.75])))
    for side, inwards in enumerate((1, -1)):
        rank, pile = ranks[:, side, None], data.value(index[:, side, None])
        reached = data.holding(rank + inwards * size * _NEAR_PILE)
        seen = abs(data.before(reached + side) - rank)
        step = abs(data.value(reached + inwards) - data.value(reached))  # a grid has no hollow
        # Clipping leaves at its edge the density of the middle, or of a tail like the pile.
        density = np.minimum(size, piles[:, side, None]) / 2 / spread
        expected = density * (abs(data.value(reached) - pile) - step)
        is_real = _stabilised(expected) - _stabilised(seen) > _LEAST_SCORE
        verdicts[:, side] |= (is_real & (seen < VALLEY * expected)).any(axis=1)
    return np.asarray(verdicts.all(axis=1))
