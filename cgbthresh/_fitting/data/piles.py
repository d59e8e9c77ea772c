"""Values that hold more samples than a smooth density would put there, and how to read them."""

from typing import NamedTuple

import numpy as np

from ..._types import Array, Histogram
from .histogram import compacted, condensed, quartile_spread, quartiles
from .observed import Observed, open_up

TIE = 1.5  # samples; weights need not be whole
LEAST_PILE = 5  # samples
_PILE_RATIO = 4  # to the weights of the neighbouring values
_CHANCE = 2  # samples that the neighbours of an inner value may lack by chance
_LEAST_INNER_SHARE = 0.005  # a smaller pile amidst the data cannot move a class
_UNEVEN = 1.5  # the largest ratio of steps within a grid, which a transform may have bent
_LOG_INTERPOLATION = np.array([-1, 4, 0, 4, -1]) / 6  # the middle of five levels, if Gaussian
_MOST_FILL_VALUES = 3  # at each end
_GAP_RATIO = 3  # of the gap that detaches an end value, to the next gap
# Among more distinct values than this, ties of a smaller share are too fine to matter.
MOST_LEVELS, _LEAST_LEVEL_SHARE = 1024, 0.002
_MOST_SPLIT_LEVELS = 4 * MOST_LEVELS
_ROUNDING, _NEGLIGIBLE = 1e-13, 1e-9  # a gap within a level, to the quartiles and to their distance


class Piles(NamedTuple):
    """The first three have a column for the low end and one for the high end."""

    depth: Array  # how many values lie beyond the end's pile
    at_end: Array  # whether it has a pile
    detached: Array  # whether a wide gap sets that pile apart from the rest
    marked: Array  # in the shape of the values: all piles, and what lies beyond those at the ends

    def rows(self, index: Array) -> "Piles":
        return Piles(*(array[index] for array in self))


def _from_ends(data: Histogram, array: Array, count: int) -> Array:
    """The outermost `count` entries at each end, going inwards: shape (rows, 2, count)."""
    last = np.maximum(data.lengths - 1, 0)[:, None]
    inwards = np.minimum(np.arange(count), last)
    return np.asarray(
        array[np.arange(len(last))[:, None, None], np.stack([inwards, last - inwards], 1)]
    )


def _n_detached(data: Histogram) -> Array:
    """How many values at each end lie further from the rest than the rest's own spread."""
    rows, lengths = np.arange(len(data.lengths)), data.lengths
    with np.errstate(all="ignore"):
        gaps = abs(np.diff(_from_ends(data, data.values, _MOST_FILL_VALUES + 2) / 2))
        quarter = lengths // 4
        spread = data.values[rows, lengths - 1 - quarter] / 2 - data.values[rows, quarter] / 2
        wide = (gaps[..., :-1] > spread[:, None, None]) & (
            gaps[..., :-1] / _GAP_RATIO > gaps[..., 1:]
        )
    counts = np.arange(1, _MOST_FILL_VALUES + 1)
    return np.asarray((wide * counts * (counts <= quarter[:, None, None])).max(axis=2))


def merge_near_ties(data: Histogram, tied: Array, threads: int | None) -> None:
    """In place: levels that arithmetic has split by a few roundings become one value again."""
    rows = np.flatnonzero(tied & (data.lengths <= _MOST_SPLIT_LEVELS))
    if not rows.size:
        return
    values, weights, _ = own = data.rows(rows)
    noise = np.minimum(
        _ROUNDING * abs(quartiles(own)).max(axis=1), _NEGLIGIBLE * quartile_spread(own)
    )
    with np.errstate(over="ignore"):
        same = (np.diff(values) < noise[:, None]) & (weights[:, 1:] > 0)
    if same.any():
        firsts = np.where(np.pad(same, [(0, 0), (1, 0)]), 0, np.arange(values.shape[1]))
        values = np.take_along_axis(values, np.maximum.accumulate(firsts, axis=1), 1)
        for target, merged in zip(data, condensed(values, weights, threads), strict=True):
            target[rows] = merged


def has_ties(data: Histogram, unit: Array) -> Array:
    """A quick test, which spares continuous data all the rest."""
    return np.asarray(data.weights.max(axis=1) >= TIE * unit)


def may_have_strays(data: Histogram, unit: Array) -> Array:
    """Whether tied or alone."""
    return np.asarray(has_ties(data, unit) | _n_detached(data).any(axis=1))


def _stands_out(data: Histogram, unit: Array, beyond: Array) -> Array:
    """Whether the value at each end is a pile, once so many `beyond` it are passed over."""
    outer = _from_ends(data, data.weights, _MOST_FILL_VALUES + 2)
    own, inner = (np.take_along_axis(outer, beyond[..., None] + i, 2)[..., 0] for i in (0, 1))
    is_heavy = (own >= LEAST_PILE * unit[:, None]) & (own / _PILE_RATIO > inner)
    return np.asarray(is_heavy & (data.lengths - beyond.sum(axis=1) > 2)[:, None])


def outermost_piles(data: Histogram, unit: Array) -> Piles:
    """Only the first and the last value may be piles."""
    depth = np.zeros((len(unit), 2), np.intp)
    piles = Piles(
        depth, _stands_out(data, unit, depth), depth > 0, np.zeros(data.values.shape, bool)
    )
    piles.marked[end_piles(data, piles)] = piles.at_end
    return piles


def inner_piles(data: Histogram, unit: Array, ratio: float = _PILE_RATIO) -> Array:
    """In the shape of the values: those that stand out from both their neighbours."""
    weights = data.weights
    least = np.maximum(LEAST_PILE * unit, _LEAST_INNER_SHARE * weights.sum(axis=1))
    row, column = np.nonzero(weights[:, 1:-1] >= least[:, None])
    around = np.maximum(weights[row, column], weights[row, column + 2])
    marked = np.zeros(weights.shape, bool)
    marked[row, column + 1] = weights[row, column + 1] / ratio > around + _CHANCE * unit[row]
    return marked


def weights_beneath(data: Histogram, unit: Array, marked: Array) -> Array:
    """What each marked value would hold without its pile: 0, unless it is a level amidst others.

    Missing samples that were set to the median of rounded data make such a pile.
    """
    row, column = np.nonzero(marked)
    around = row[:, None], (column[:, None] + np.arange(-2, 3)).clip(0, marked.shape[1] - 1)
    weights, steps = data.weights[around], np.diff(data.values[around] / 2)
    is_level = (weights >= TIE * unit[row, None]).all(axis=1) & (marked[around].sum(axis=1) == 1)
    is_level &= steps.max(axis=1) / _UNEVEN < steps.min(axis=1)
    smooth = np.exp(np.log(weights[is_level]) @ _LOG_INTERPOLATION)
    beneath = np.zeros(marked.shape)
    beneath[row[is_level], column[is_level]] = np.minimum(smooth, weights[is_level, 2] / 2)
    return beneath


def find_piles(data: Histogram, unit: Array) -> Piles:
    weights, beyond = data.weights, _n_detached(data)
    stands_out = _stands_out(data, unit, beyond)
    detached = ~stands_out & (beyond > 0)
    depth, at_end = beyond - detached, stands_out | detached

    columns, marked = np.arange(weights.shape[1]), inner_piles(data, unit)
    first, stop = (depth + at_end)[:, :1], data.lengths[:, None] - (depth + at_end)[:, 1:]
    marked &= (columns > first - at_end[:, :1]) & (columns < stop - ~at_end[:, 1:])
    marked |= ((columns < first) | (columns >= stop)) & (weights > 0)
    return Piles(depth, at_end, detached, marked)


def end_piles(data: Histogram, piles: Piles) -> tuple[Array, Array]:
    """An index of the pile at each end, with the shape (rows, 2)."""
    columns = np.stack([piles.depth[:, 0], data.lengths - 1 - piles.depth[:, 1]], axis=1)
    return np.arange(len(columns))[:, None], columns


class Strays(NamedTuple):
    """The samples that a fit leaves out."""

    values: Array
    weights: Array
    beneath: Array  # the weight that stays in the fit at each of these values
    lengths: Array


def without_strays(observed: Observed, piles: Piles, clipped: Array) -> tuple[Observed, Strays]:
    """Ties become ranges. A pile at an end that is `clipped` stands for all beyond it, and the
    other piles are strays."""
    strays, index = piles.marked.copy(), end_piles(observed.data, piles)
    strays[index] &= ~clipped
    values, weights, lengths = observed.data
    beneath = weights_beneath(observed.data, observed.unit, strays)
    kept = np.where(strays, beneath, weights)
    rest = observed._replace(data=Histogram(values, kept, lengths)).only(kept > 0)
    least = np.where(lengths > MOST_LEVELS, weights.sum(axis=1) * _LEAST_LEVEL_SHARE, 0)
    return (
        _with_ties_as_ranges(rest, clipped | ~piles.at_end, least),
        Strays(*compacted(strays, values, weights - beneath, beneath)),
    )


@np.errstate(all="ignore")
def _with_ties_as_ranges(observed: Observed, may_open: Array, least_weight: Array) -> Observed:
    """A tie reaches halfway to its neighbours, but no further into a gap than the step on its
    other side. One at an end reaches on for ever."""
    (values, weights, lengths), (lower, upper) = observed.data, observed.ends()
    gaps = np.where(weights[:, 1:] > 0, np.diff(values), np.inf)
    gaps = np.pad(gaps, [(0, 0), (1, 1)], constant_values=np.inf)
    down, up = np.minimum(gaps[:, :-1] / 2, gaps[:, 1:]), np.minimum(gaps[:, 1:] / 2, gaps[:, :-1])
    down, up = np.where(np.isinf(gaps[:, :-1]), up, down), np.where(np.isinf(gaps[:, 1:]), down, up)
    tied = (weights >= TIE * observed.unit[:, None]) & (lower == upper) & (lengths > 1)[:, None]
    is_level = tied & (weights >= least_weight[:, None])
    index = observed.outermost()
    closed = np.isfinite(upper[index] - lower[index])
    opens = may_open & closed & (weights[index] >= TIE * observed.unit[:, None])
    opens &= (lengths > 2)[:, None]
    lower, upper = np.where(is_level, values - down, lower), np.where(is_level, values + up, upper)
    observed = observed._replace(lower=lower, upper=upper)

    # An open range begins where its neighbour's ends, wherever the instrument has put its samples.
    neighbour = index[0], np.clip(index[1] + [1, -1], 0, np.maximum(lengths - 1, 0)[:, None])
    near, reach = values[neighbour], np.where([True, False], -down[neighbour], up[neighbour])
    is_range = upper[neighbour] > lower[neighbour]
    edges = np.where([True, False], lower[neighbour], upper[neighbour])
    edges = np.where(is_range, edges, near + reach)
    moves = opens & (abs(values[index] - near) > 2 * abs(edges - near))
    values[index] = np.where(moves, 2 * edges - near, values[index])
    open_up(observed, opens, edges)
    return observed
