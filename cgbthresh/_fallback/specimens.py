"""What related specimens show together, as curves over their values. src/fitting/specimens.c is
the same. Places and distances are half of the values, so that no difference overflows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._types import Array
from .context import (
    LEAST_SHARE,
    MOST_SAMPLES,
    SIDE_QUANTILES,
    Curves,
    Measures,
    Related,
    half_of_cut,
)
from .histograms import Points, histogram_of, middle_of_gap
from .observed import Problem
from .pool import as_scored
from .scorer import chance
from .splits import Split, best_split, scored_alone, split_at

_MOST_POINTS, _LEAST_POINTS = 1 << 14, 64  # of all the specimens together, and the fewest of each
_HALF_SAY = 30  # samples, of a specimen with half the say of a large one
_POOLED_SAY = 0.5  # of the split of all the samples together
_LEAST_TRUST = 1e-6  # so that there is a typical split even if none is clear
# The share of the specimens at each end that may have failed. It is irrational, so that no count of
# equal specimens ends on it.
_ODD_SHARE = 0.1118033988749895
_SIGMAS_BETWEEN = 2.434  # those two ends, in a Gaussian


class _Opinion(NamedTuple):
    """One specimen, and the split that it gets alone."""

    points: Points  # with shares for weights
    n: float
    say: float
    trust: float = 0  # its say on where the classes lie; 0 without a split
    share_below: float = 0
    as_good: Array = np.zeros(2)
    measures: Measures = Measures(0, 0, 0, 0, 0, 0)


def _quantiles(data: Points, shares: Array | Sequence[float]) -> Array:
    up_to = data.weights.cumsum()
    return np.asarray(data.values[up_to[:-1].searchsorted(np.multiply(shares, up_to[-1]))])


def _thinned(data: Points, room: int) -> Points:
    """The middles of so many runs of the samples, which get shorter towards both ends."""
    if len(data.values) <= room:
        return Points(data.values, data.weights / data.weights.sum())
    ends = (1 - np.cos(np.pi * np.arange(room + 1) / room)) / 2
    return Points(_quantiles(data, (ends[:-1] + ends[1:]) / 2), np.diff(ends))


def _opinion(data: Points, split: Split, room: int, say: float | None = None) -> _Opinion:
    n = min(data.weights.sum(), MOST_SAMPLES)
    own = _Opinion(_thinned(data, room), n, say or n / (n + _HALF_SAY))
    if not 0 < split.n_lower < len(data.values):
        return own
    sides = data.take(slice(split.n_lower)), data.take(slice(split.n_lower, None))
    low, medians, high = np.transpose([_quantiles(side, SIDE_QUANTILES) / 2 for side in sides])
    cut = half_of_cut(data.values, split.n_lower)
    return own._replace(
        trust=own.say * min(split.two, split.good) ** 2 + _LEAST_TRUST,
        share_below=sides[0].weights.sum() / data.weights.sum(),
        as_good=np.divide(split.as_good, 2),
        measures=Measures._make([*medians, *(high - low), medians[1] - medians[0], cut]),
    )


def _pooled(opinions: list[_Opinion]) -> Points:
    n, say = sum(own.n for own in opinions), sum(own.say for own in opinions)
    values = np.concatenate([own.points.values for own in opinions])
    weights = np.concatenate([own.points.weights * own.say * n / say for own in opinions])
    return histogram_of(values[weights > 0], weights[weights > 0])


def _accumulated(points: Points, places: Array) -> Array:
    """The share of the points up to each place. None lies below the first."""
    counts = (points.values / 2).searchsorted(places[1:-1], "right")
    return np.asarray(np.r_[0, np.r_[0, points.weights.cumsum()][counts], 1])


def _contrast(shares: Array, pooled: Array, says: Array) -> Array:
    """If the specimens mix the same two classes, then the variance of their shares below a cut,
    over that of single samples, is proportional to the square of the cut's Matthews correlation."""
    ends = [
        _quantiles(histogram_of(own, says), [_ODD_SHARE, 1 - _ODD_SHARE]) for own in shares.T[1:-1]
    ]
    sigmas, below = (
        np.ptp(ends, axis=1) / _SIGMAS_BETWEEN,
        pooled[1:-1].clip(LEAST_SHARE, 1 - LEAST_SHARE),
    )
    return np.pad(np.minimum(sigmas**2 / (below * (1 - below)), 1), 1)


def _drifts(shares: Array, pooled: Array, says: Array) -> Array:
    """The same ratio for the ranks within each side is 0 at a good cut, unless they drift."""
    ranks = (np.diff(shares) * (pooled[:-1] + pooled[1:]) / 2).cumsum(axis=1)
    own, pooled = shares[:, 1:-1], pooled[1:-1]
    sides = np.array([own, abs(1 - own)])
    sums = np.array([ranks[:, :-1], ranks[:, -1:] - ranks[:, :-1]])
    excess = sums - sides * np.array([pooled / 2, (1 + pooled) / 2])[:, None]
    below = pooled.clip(LEAST_SHARE, 1 - LEAST_SHARE)
    of_even_ranks = np.array([below, 1 - below]) ** 3 / 12
    variances = np.average(excess**2 / (sides + LEAST_SHARE), 1, says)
    return np.pad(variances / of_even_ranks, [(0, 0), (1, 1)])


def relate(specimens: Sequence[tuple[Problem, Array]], count: int) -> Related | None:
    """Of the valid ones among so many, with their ranges. None if they have nothing to tell."""
    if len(specimens) < 2:
        return None
    room, opinions = max(_MOST_POINTS // count, _LEAST_POINTS), []
    for problem, within in specimens:
        pool = as_scored(problem._replace(controls=()))
        opinions.append(_opinion(pool.data, best_split(pool, within), room))
    if len((pooled := _pooled(opinions)).values) < 2:
        return None

    # The grid lies on the candidate cuts of the pooled samples, which count as one more opinion.
    scored = scored_alone(pooled, 1, len(pooled.values) - 1)
    split = split_at(pooled.values, scored, scored.best)
    odds = np.exp(scored.scores.best - scored.scores.best.max())
    places = half_of_cut(pooled.values, np.r_[0, scored.n_lower, len(pooled.values)])
    everyone = [*opinions, _opinion(pooled, split, len(pooled.values), _POOLED_SAY)]
    shares = np.array([_accumulated(own.points, places) for own in everyone])
    fields = zip(*(own[1:] for own in everyone), strict=True)
    n, says, trusts, below, as_good, measures = map(np.array, fields)
    below, parts = below.clip(LEAST_SHARE, 1 - LEAST_SHARE)[:, None], trusts / trusts.sum()
    curves = Curves(
        shares[-1],
        parts @ np.minimum(shares / below, 1),
        parts @ ((shares - below) / (1 - below)).clip(0, 1),
        parts @ (measures[:, -1:] <= places),
        np.r_[0, (odds.cumsum() - odds / 2) / odds.sum(), 1],
        np.pad(chance(scored.scores.good), 1),
        parts @ ((as_good[:, :1] <= places) & (places <= as_good[:, 1:])),
        _contrast(shares[:-1], shares[-1], says[:-1]),
        *_drifts(shares[:-1], shares[-1], says[:-1]),
    )
    trusted = (histogram_of(own[trusts > 0], trusts[trusts > 0]) for own in measures.T)
    low, typical, high = np.transpose([_quantiles(own, [0.25, 0.5, 0.75]) for own in trusted])
    trust = trusts.sum() / (len(opinions) + _POOLED_SAY)
    return Related(
        places,
        curves,
        np.r_[n[:-1].sum(), (trusts * n) @ np.c_[below, 1 - below]],
        Measures(*typical),
        Measures(*(high - low)),
        np.array([split.two, split.good, trust, curves.contrast.max()]),
        len(opinions),
        middle_of_gap(None, *pooled.values[split.n_lower - 1 : split.n_lower + 1]),
    )
