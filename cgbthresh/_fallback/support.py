"""What controls say for and against each cut of a problem without related specimens.

A control is taken for a draw from its own side of the cut, or now and then from the other side.
That needs no shape of the classes. src/fitting/support.c is the same.
"""

import numpy as np

from .._types import Array
from .histograms import number_of_median
from .pool import Pool
from .scorer import Scored, chance
from .sides import n_kept
from .splits import (
    SEPARATED,
    TOSS_UP,
    Split,
    allowed_by,
    best_split,
    rival_of,
    scored_alone,
    split_at,
)

# How often a control lies on the wrong side, over how often a sample lies on the rarer side.
_WRONG_RATES, _CHANCES_OF_RATES = np.array([[0.02, 0.1, 0.4], [0.45, 0.4, 0.15]])[..., None]
# A drift also makes controls speak for a cut, so there they count as a limited number, and gain a
# limited log-likelihood. Against a cut all of them count.
_MOST_IN_FAVOUR, _MOST_SUPPORT = 50, 4
_LEAST_SUPPORT = -300  # both classes' likelihoods then have a product that is not 0
_LEAST_SHARE = 1e-12  # of a side
_TEMPERATURE = 2  # the scorer learned to pick one cut, so its odds between cuts are too sharp
_RULED_OUT = 2  # the log-likelihood of the controls that such a split lacks beside the best
_DRIFT = 0.05  # the chance that controls differ from samples of their class, and only seem to cut
_NOTHING_SHOWN = 0.2  # a smaller chance of two classes leaves all samples in one
_LEAST_BEYOND = 2.5  # samples across the cut from some controls, for a class of their own
# A side is the controls' alone if it has under the first share of the samples, and under the second
# share of those reach the controls' median.
_SIDE_SHARE, _REACHING_SHARE = 0.03, 0.1
_LEAST_CHANCE = 1e-12
_NOWHERE = np.inf, -np.inf


def _support_of(pool: Pool, n_lower: Array) -> Array:
    """For each class and each cut above so many values: the log-likelihood of its controls, over
    that if they were drawn from all the values."""
    up_to, support = pool.weights.cumsum(), np.zeros((2, len(n_lower)))
    below = (up_to[n_lower - 1] / up_to[-1]).clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
    for c in np.flatnonzero(pool.has_controls).tolist():
        passed = pool.controls[c].cumsum()
        count, agree = passed[-1], abs(c - passed[n_lower - 1] / passed[-1])
        own = abs(c - below)
        wrong = _WRONG_RATES * np.minimum((1 - own) / own, 1)
        each = agree * np.log((1 - wrong) / own) + (1 - agree) * np.log(wrong / (1 - own))
        each *= np.where(each > 0, count / (1 + count / _MOST_IN_FAVOUR), count)
        support[c] = np.logaddexp.reduce(each + np.log(_CHANCES_OF_RATES))
        support[c, support[c] > 0] *= _MOST_SUPPORT / max(support[c].max(), _MOST_SUPPORT)
    return support.clip(_LEAST_SUPPORT)


def _with_controls(pool: Pool, scored: Scored, support: Array, best: int) -> tuple[float, float]:
    """The chances of two classes and of a good cut, by Bayes's rule."""
    log_odds = scored.scores.best / _TEMPERATURE
    odds = np.exp(np.where(scored.is_allowed, log_odds - log_odds[best], -np.inf))
    prior, likelihoods = odds / odds.sum(), np.exp(support)
    of_both = likelihoods.prod(axis=0)
    # If all samples are like the controls of one class, only the others say where the cut is.
    of_one = (prior * likelihoods[::-1][pool.has_controls]).sum()
    of_one += _DRIFT * of_both[scored.is_allowed].max()
    two = chance(scored.scores.two)[best]
    good = min(chance(scored.scores.good)[best], two)
    chances = np.maximum([good, two - good, 1 - two], _LEAST_CHANCE)
    chances *= of_both[best], (prior * of_both).sum(), of_one
    return float(1 - chances[2] / chances.sum()), float(chances[0] / chances.sum())


def _scorers_split(pool: Pool, start: int, stop: int, first: int, last: int) -> Split:
    """A clear split that is ruled out only parts off a subgroup. So its far side is set aside, and
    the rest is scored again."""
    while True:
        scored = scored_alone(pool.data.take(slice(start, stop)), first - start, last - start)
        scored = scored._replace(n_lower=start + scored.n_lower)
        of_each = _support_of(pool, scored.n_lower)
        support = np.where(scored.is_allowed, of_each.sum(axis=0), -np.inf)
        best = int((scored.scores.best / _TEMPERATURE + support).argmax())
        if (rival := rival_of(scored, best, support < support[best] - _RULED_OUT)) is None:
            break
        start, stop = (
            (scored.n_lower[rival], stop) if best > rival else (start, scored.n_lower[rival])
        )
    low, high = np.clip(
        split_at(pool.values, scored, best).as_good, *pool.values[[start, stop - 1]]
    )
    return Split(scored.n_lower[best], *_with_controls(pool, scored, of_each, best), (low, high))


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


def split_with_controls(pool: Pool, within: Array) -> Split:
    count, has_controls = len(pool.values), pool.has_controls
    first, last = allowed_by(within, pool.values)
    if count < 2 or first == count or last == 0:  # no cut between two values is allowed
        return best_split(pool, within)
    split = _split_of_samples(pool, first, last)
    if split.two < _NOTHING_SHOWN:
        is_upper = number_of_median(pool.samples) >= split.n_lower
        c = int(is_upper if has_controls.all() else has_controls[1])
        n_lower = count - _extent_of_class(pool, c) if c else _extent_of_class(pool, c)
        return split._replace(n_lower=min(max(n_lower, first), last), as_good=_NOWHERE)
    # The controls of both classes show two, even where the samples are all of one.
    across = np.array([pool.samples[split.n_lower :].sum(), pool.samples[: split.n_lower].sum()])
    if (has_controls & (across < _LEAST_BEYOND)).any():
        return split._replace(two=min(split.two, TOSS_UP))
    return split
