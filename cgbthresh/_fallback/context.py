"""What the second scorer knows of each cut: what the first made of it, and what controls and
related specimens say. src/fitting/context.c is the same.

Places and distances are half of the values, so that no difference overflows. Most features are
logarithms, which are taken last. What is not known is 1 until then.
"""

from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .candidates import holding
from .pool import Pool
from .scorer import Scored

LEAST_SHARE = 1e-6  # of a side
MOST_SAMPLES = 30_000  # more tell no more, since real specimens differ anyway
SIDE_QUANTILES = np.array([0.1, 0.5, 0.9])  # that describe one side of a cut
_MOST_LOG_ODDS = 20
_SLIGHT_SHARE = 0.002  # smaller ones are all alike
_SLIGHT_SHIFT = 0.1  # of a share within a side
_LEAST_RATIO = 1e-3  # of two lengths, and the inverse of the greatest
_MOST_SPECIMENS = 48  # more count as so many
_N_OF_GROUP, _N_OF_RELATED = 12, 28


class Measures(NamedTuple):
    """Of a split."""

    lower_median: float
    upper_median: float
    lower_spread: float
    upper_spread: float
    distance: float
    cut: float


class Curves(NamedTuple):
    # The share below each place: of all the samples, and of those that lie below or above the cut
    # of their own specimen.
    all: Array
    lower: Array
    upper: Array
    # The same for those cuts, and the chance that the cut of the pooled samples lies below it.
    cuts: Array
    pooled_cut: Array
    # The chance that a cut there is good for the pooled samples, and the share of the specimens
    # for which it is as good as their own.
    pooled_good: Array
    agreement: Array
    # How much the specimens differ in their shares below it, and within each of its sides.
    contrast: Array
    lower_drift: Array
    upper_drift: Array


class Related(NamedTuple):
    """What specimens show together."""

    places: Array  # rising
    curves: Curves
    sizes: Array  # in samples, of the groups that the first curves are of
    typical: Measures  # the medians of the specimens' own splits
    scatter: Measures  # and the distances between the quartiles
    facts: Array  # the pooled split's two chances, the mean trust, and the most contrast
    n_specimens: int
    cut: float  # of the pooled samples, in the data's units


class _Group(NamedTuple):
    """Samples that are of one kind."""

    below: Array  # their share below each cut of the problem's values, from none to all
    size: float


def half_of_cut(values: Array, n_lower: Any) -> Any:
    """The place of the cut above so many values. Beyond all of them, it is at the outermost."""
    return values[np.maximum(n_lower - 1, 0)] / 4 + values[np.minimum(n_lower, len(values) - 1)] / 4


def _odds(share: Any, slight: float = _SLIGHT_SHARE) -> Any:
    return (abs(share) + slight) / (abs(1 - share) + slight)


def _signed_size(z: Any) -> Any:
    """Its logarithm is like z near 0, and like the logarithm of its size far from it."""
    return np.where(z > 0, 1 + z, 1 / (1 - z))


def _group_of(weights: Array) -> _Group:
    below = np.r_[0, weights.cumsum()]
    return _Group(below / (below[-1] or 1), min(below[-1], MOST_SAMPLES))


def _read(related: Related, places: Array) -> tuple[Array, Array]:
    """The step of the grid that holds each place, and each curve's heights there."""
    grid, curves = related.places, np.array(related.curves)
    steps = grid[1:-1].searchsorted(places, "right")
    fractions = np.fmin(np.fmax((places - grid[steps]) / np.diff(grid)[steps], 0), 1)
    return steps, curves[:, steps] + fractions * np.diff(curves)[:, steps]


def _compared(n_lower: Array, quantiles: Array, samples: _Group, other: _Group) -> list[Any]:
    """Where each cut and its sides lie within a group, and how the samples differ from that."""
    if not other.size > 0:
        return [1] * _N_OF_GROUP
    own, theirs = samples.below[n_lower], other.below[n_lower]
    slight = 0.5 / (other.size + 1) + _SLIGHT_SHARE
    rows = [other.size + 1, _odds(theirs, slight)]
    for side, at in enumerate(quantiles):
        rows.append(_odds((other.below[at[1]] + other.below[at[1] + 1]) / 2, slight))
        own_side, their_side = abs(side - own), abs(side - theirs)
        shares = abs(side - samples.below[at + 1]) / (own_side + LEAST_SHARE)
        shifts = (abs(side - other.below[at + 1]) - their_side * shares) / (their_side + slight)
        rows += list(_signed_size(np.where(own_side > LEAST_SHARE, shifts / _SLIGHT_SHIFT, 0)))
    # If the group is one of the classes, this is proportional to the cut's Matthews correlation.
    excess = theirs - own
    rows.append(
        _signed_size(excess / np.sqrt(abs(own * (1 - own)) + _SLIGHT_SHARE) / _SLIGHT_SHIFT)
    )
    # And this is the score of the test that their shares are the same.
    sizes = samples.size + other.size
    both = (own * samples.size + theirs * other.size) / sizes
    precision = samples.size * other.size / sizes
    return [
        *rows,
        _signed_size(excess * np.sqrt(precision / (abs(both * (1 - both)) + LEAST_SHARE))),
    ]


def _of_curves(values: Array, n_lower: Array, related: Related) -> list[Any]:
    """Their heights at the ends of each cut's gap, or the most within it."""
    ends = np.r_[-np.inf, values / 2, np.inf]
    (first, below), (last, above) = (_read(related, ends[n_lower + end]) for end in (0, 1))
    steps = np.arange(len(related.places))
    is_within = (first[:, None] < steps) & (steps <= last[:, None])
    within = np.where(is_within, np.array(related.curves)[:, None], 0).max(axis=2)
    low, high, most = map(Curves._make, (below, above, np.max([below, above, within], axis=0)))
    shares = [low.cuts, high.cuts, low.pooled_cut, high.pooled_cut]
    shares += list(np.minimum(most[Curves._fields.index("pooled_good") :], 1))
    shares += [most.contrast / (related.facts[-1] + LEAST_SHARE), *related.facts]
    return [*map(_odds, shares), min(related.n_specimens, _MOST_SPECIMENS)]


def _of_measures(values: Array, n_lower: Array, quantiles: Array, related: Related) -> list[Any]:
    """Those of each cut beside the typical ones, in typical distances between the classes."""
    typical, scatter = related.typical, related.scatter

    def in_distances(length: Any) -> Any:
        ratio = np.where(length != 0, np.divide(length, typical.distance), 0)
        return ratio.clip(-1 / _LEAST_RATIO, 1 / _LEAST_RATIO)

    def size(length: Any) -> Any:
        return abs(in_distances(length)) + _LEAST_RATIO

    def offset(place: Any, origin: float) -> Any:
        return _signed_size(in_distances(place - origin) / _SLIGHT_SHIFT)

    rows, halves = [], values[quantiles] / 2
    for side, (low, median, high) in enumerate(halves):
        lengths = high - low, typical[2:4][side], scatter[side]
        rows += [offset(median, typical[side]), *map(size, lengths)]
    rows += map(size, [halves[1, 1] - halves[0, 1], scatter.distance, scatter.cut])
    places = half_of_cut(values, n_lower), typical.lower_median
    return rows + [offset(place, typical.cut) for place in places]


def _of_scores(alone: Scored) -> Array:
    """The cuts beyond all the values are no candidates of the first scorer."""
    count, scores = len(alone.n_lower), np.array(alone.scores)
    best, two, good = scores[:, alone.best] if count else (0, -np.inf, -np.inf)
    none = [-np.inf, two, -np.inf]
    log_odds = np.c_[np.c_[none, scores, none].T - [best, 0, 0], [good] * (count + 2)]
    units = np.pad(alone.units, [(1, 1), (0, 0)])
    is_end = np.arange(count + 2)[:, None] == [0, count + 1]
    return np.hstack([units, log_odds.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS), is_end])


def described_context(pool: Pool, related: Related | None, alone: Scored) -> Array:
    """A row for the cut below all the values, for each candidate, and for the cut above them."""
    values, samples = pool.values, _group_of(pool.samples)
    n_lower = np.r_[0, alone.n_lower, len(values)]
    below = samples.below[n_lower]
    marks = [side * below + SIDE_QUANTILES[:, None] * abs(side - below) for side in (0, 1)]
    quantiles = holding(samples.below[1:], np.array(marks))
    groups = [*map(_group_of, pool.controls), *[_Group(below, 0)] * 3]
    if related:
        curves = _read(related, half_of_cut(values, np.arange(len(values) + 1)))[1]
        groups[2:] = map(_Group, curves, np.minimum(related.sizes, MOST_SAMPLES))
    rows: list[Any] = [
        samples.size + 1,
        *(abs(side - below) * samples.size + 0.5 for side in (0, 1)),
    ]
    for group in groups:
        rows += _compared(n_lower, quantiles, samples, group)
    if related:
        rows += _of_curves(values, n_lower, related)
        rows += _of_measures(values, n_lower, quantiles, related)
    else:
        rows += [1] * _N_OF_RELATED
    logs = np.log(np.transpose(np.broadcast_arrays(*rows)))
    return np.hstack([_of_scores(alone), logs]).astype(np.float32)
