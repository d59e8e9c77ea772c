"""Which split: the scorer's, weighed with a range and with controls if the caller gave any.

src/fitting/splits.c is the same.
"""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .candidates import axes_of, candidates_of, levels_of
from .features import features_of
from .histograms import Points, number_of_median
from .scorer import scores_of
from .sides import n_kept
from .support import Pool, support_of

SEPARATED = 0.8  # the least chance of two classes at which they count as shown
TOSS_UP = 0.5
_AS_GOOD = 0.5  # of the best cut's confidence; the Gaussians may move the cut among those with more
_TEMPERATURE = 2  # the scorer learned to pick one cut, so its odds between cuts are too sharp
_RIVAL = 0.2  # the confidence from which another split counts as clear
_RULED_OUT = 2  # the log-likelihood of the controls that such a split lacks beside the best
_DRIFT = 0.05  # the chance that controls differ from samples of their class, and only seem to cut
_NOTHING_SHOWN = 0.2  # a smaller chance of two classes leaves all samples in one
_LEAST_BEYOND = 2.5  # samples across the cut from some controls, for a class of their own
# A side is the controls' alone if it has under the first share of the samples, and under the second
# share of those reach the controls' median.
_SIDE_SHARE, _REACHING_SHARE = 0.03, 0.1
_LEAST_CHANCE = 1e-12
_NOWHERE = np.inf, -np.inf


class Split(NamedTuple):
    n_lower: int  # the values below it, which may be none or all
    two: float  # the chance of two classes
    good: float  # and of those with a good cut here
    as_good: tuple[float, float]  # the values between which cuts are about as good


class _Scored(NamedTuple):
    """With an entry for each candidate."""

    n_lower: Array
    is_allowed: Array
    log_odds: Array  # of being the best cut, relative to the others
    two: Array
    good: Array


def _candidates(data: Points, first: int, last: int) -> tuple[Array, Array, Array]:
    """Their features, how many values lie below each, and whether that is from `first` to `last`.

    Where that range leaves cuts out, its end is a candidate too.
    """
    levels = levels_of(data)
    axes, ends = axes_of(levels), levels.last[:-2].searchsorted([first - 1, last - 1])
    below = candidates_of(levels, axes, ends[[first > 1, last < len(data.values) - 1]])
    is_allowed, n_lower = (ends[0] <= below) & (below <= ends[1]), levels.last[below] + 1
    n_lower[is_allowed] = n_lower[is_allowed].clip(first, last)  # an end may lie within a level
    return features_of(levels, axes, below), n_lower, is_allowed


@np.errstate(all="ignore")
def candidate_features(values: Array, counts: Array) -> tuple[Array, Array]:
    """A row of features for each candidate cut, and how many values lie below it."""
    return _candidates(Points(values, counts), 1, len(values) - 1)[:2]


def _chance(log_odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def _scored(pool: Pool, start: int, stop: int, first: int, last: int) -> _Scored:
    """As if only the values from `start` up to `stop` were there."""
    data = Points(pool.values, pool.weights).take(slice(start, stop))
    first, last = max(first, start + 1) - start, min(last, stop - 1) - start
    features, n_lower, is_allowed = _candidates(data, first, last)
    best, two, good = scores_of(features)
    return _Scored(start + n_lower, is_allowed, best / _TEMPERATURE, _chance(two), _chance(good))


def _rival(scored: _Scored, support: Array, best: int) -> int | None:
    """The likeliest clear split that is ruled out, with poor cuts between it and `best`."""
    least = np.minimum.accumulate
    on_the_way = np.r_[least(scored.good[best::-1])[:0:-1], least(scored.good[best:])]
    is_apart = on_the_way < _AS_GOOD * scored.good
    is_clear = (scored.two >= SEPARATED) & (scored.good > _RIVAL)
    rivals = np.flatnonzero(is_apart & is_clear & (support < support[best] - _RULED_OUT))
    return int(rivals[scored.log_odds[rivals].argmax()]) if rivals.size else None


def _with_controls(pool: Pool, scored: _Scored, support: Array, best: int) -> tuple[float, float]:
    """The chances of two classes and of a good cut, by Bayes's rule."""
    odds = np.exp(np.where(scored.is_allowed, scored.log_odds - scored.log_odds[best], -np.inf))
    prior, likelihoods = odds / odds.sum(), np.exp(support)
    of_both = likelihoods.prod(axis=0)
    # If all samples are like the controls of one class, only the others say where the cut is.
    of_one = (prior * likelihoods[::-1][pool.has_controls]).sum()
    of_one += _DRIFT * of_both[scored.is_allowed].max()
    two, good = scored.two[best], min(scored.good[best], scored.two[best])
    chances = np.maximum([good, two - good, 1 - two], _LEAST_CHANCE)
    chances *= of_both[best], (prior * of_both).sum(), of_one
    return float(1 - chances[2] / chances.sum()), float(chances[0] / chances.sum())


def _scorers_split(pool: Pool, start: int, stop: int, first: int, last: int) -> Split:
    """A clear split that is ruled out only parts off a subgroup. So its far side is set aside, and
    the rest is scored again."""
    while True:
        scored = _scored(pool, start, stop, first, last)
        of_each = support_of(pool, scored.n_lower)
        support = np.where(scored.is_allowed, of_each.sum(axis=0), -np.inf)
        best = int((scored.log_odds + support).argmax())
        if (rival := _rival(scored, support, best)) is None:
            break
        start, stop = (
            (scored.n_lower[rival], stop) if best > rival else (start, scored.n_lower[rival])
        )
    two, good = scored.two[best], scored.good[best]
    if pool.has_controls.any():
        two, good = _with_controls(pool, scored, of_each, best)
    poor = np.flatnonzero(scored.good < _AS_GOOD * scored.good[best])
    start = max(scored.n_lower[poor[poor < best]], default=start)
    stop = min(scored.n_lower[poor[poor > best]], default=stop)
    return Split(scored.n_lower[best], two, good, (pool.values[start], pool.values[stop - 1]))


def _extent_of_class(pool: Pool, c: int) -> int:
    """How many values, counted from its own end, class c takes if all the samples are of it.

    It leaves their outliers, and at least half of the other class's controls.
    """
    inwards = slice(None, None, -1 if c else 1)
    values, weights, others = (
        a[inwards] for a in (pool.values, pool.samples, pool.controls[1 - c])
    )
    own = np.flatnonzero(weights + pool.controls[c, inwards])
    own = own[own >= number_of_median(weights)]
    values = -values[own] if c else values[own]
    count = own[n_kept(values, pool.weights[inwards][own], values[0]) - 1] + 1
    return int(min(count, number_of_median(others)) if others.any() else count)


def _parts_only_controls(pool: Pool, n_lower: int, c: int) -> bool:
    if not pool.has_controls[c]:
        return False
    median = number_of_median(pool.controls[c])
    side = pool.samples[n_lower:] if c else pool.samples[:n_lower]
    reaching = pool.samples[median:] if c else pool.samples[: median + 1]
    is_few = side.sum() < _SIDE_SHARE * pool.samples.sum()
    return bool(is_few and reaching.sum() <= _REACHING_SHARE * side.sum())


def _split_of_samples(pool: Pool, first: int, last: int) -> Split:
    """Controls may be stronger or cleaner than any sample. A clear split among the samples then
    goes before the one that parts them from the controls, but either could be meant."""
    split = _scorers_split(pool, 0, len(pool.values), first, last)
    for c, (start, stop) in enumerate([(split.n_lower, len(pool.values)), (0, split.n_lower)]):
        has_room = max(first, start + 1) <= min(last, stop - 1)
        if has_room and _parts_only_controls(pool, split.n_lower, c):
            other = _scorers_split(pool, start, stop, first, last)
            if other.two >= SEPARATED:
                return other._replace(good=min(other.good, TOSS_UP))
    return split


def allowed_by(within: Array, values: Array) -> tuple[int, int]:
    """The least and the most values that may lie below the cut."""
    return int(values.searchsorted(within[0], "right")), int(values.searchsorted(within[1]))


def best_split(pool: Pool, within: Array) -> Split:
    count, has_controls = len(pool.values), pool.has_controls
    first, last = allowed_by(within, pool.values)
    if count < 2 or first == count or last == 0:  # no cut between two values is allowed
        return Split(first, 0, 0, _NOWHERE)
    split = _split_of_samples(pool, first, last)
    if has_controls.any() and split.two < _NOTHING_SHOWN:
        is_upper = number_of_median(pool.samples) >= split.n_lower
        c = int(is_upper if has_controls.all() else has_controls[1])
        n_lower = count - _extent_of_class(pool, c) if c else _extent_of_class(pool, c)
        return split._replace(n_lower=min(max(n_lower, first), last), as_good=_NOWHERE)
    # The controls of both classes show two, even where the samples are all of one.
    across = np.array([pool.samples[split.n_lower :].sum(), pool.samples[: split.n_lower].sum()])
    if (has_controls & (across < _LEAST_BEYOND)).any():
        return split._replace(two=min(split.two, TOSS_UP))
    return split
