"""Which split: the scorer's within any range, or the second scorer's where more is known.

src/fitting/splits.c is the same.
"""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .candidates import axes_of, candidates_of, levels_of
from .context import Related, described_context
from .features import features_of
from .histograms import Points
from .pool import Pool
from .scorer import ALONE, IN_CONTEXT, WIDTH, Scored, Scores, chance, scores_of

SEPARATED = 0.8  # the least chance of two classes at which they count as shown
_AS_GOOD = 0.5  # of the best cut's confidence. The cut may move among those with more.
_RIVAL = 0.2  # the confidence from which another split counts as clear


class Split(NamedTuple):
    n_lower: int  # the values below it, which may be none or all
    two: float  # the chance of two classes
    good: float  # and that of a good cut here
    as_good: tuple[float, float]  # the values between which cuts are about as good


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


def scored_alone(data: Points, first: int, last: int) -> Scored:
    """By the first scorer. Cuts with `first` to `last` values below them are allowed."""
    if len(data.values) < 2:
        none = np.zeros(0, int)
        return Scored(none, none > 0, Scores(none, none, none), np.zeros((0, WIDTH)))
    features, n_lower, is_allowed = _candidates(
        data, max(first, 1), min(last, len(data.values) - 1)
    )
    return Scored(n_lower, is_allowed, *scores_of(ALONE, features))


def _in_context(
    pool: Pool, related: Related | None, alone: Scored, first: int, last: int
) -> Scored:
    """The cuts below and above all the values join the candidates."""
    count, features = len(pool.values), described_context(pool, related, alone)
    is_allowed = np.r_[first <= 0, alone.is_allowed, last >= count]
    scores, units = scores_of(IN_CONTEXT, features)
    # Other specimens may favour another cut, but make no split of the samples less clear. With
    # controls, the first scorer did not see the samples alone.
    if not pool.controls.any():
        scores.two[1:-1] = np.maximum(scores.two[1:-1], alone.scores.good)
    return Scored(np.r_[0, alone.n_lower, count], is_allowed, scores, units)


def _rival_of(scored: Scored) -> int | None:
    """The likeliest clear split that is not allowed, with poor cuts between it and the best."""
    best, good, least = scored.best, chance(scored.scores.good), np.minimum.accumulate
    is_apart = np.r_[least(good[best::-1])[:0:-1], least(good[best:])] < _AS_GOOD * good
    is_clear = (chance(scored.scores.two) >= SEPARATED) & (good > _RIVAL)
    rivals = np.flatnonzero(is_apart & is_clear & ~scored.is_allowed)
    return int(rivals[scored.scores.best[rivals].argmax()]) if rivals.size else None


def split_at(values: Array, scored: Scored, best: int) -> Split:
    n_lower, good = scored.n_lower, chance(scored.scores.good)
    poor = np.flatnonzero(good < _AS_GOOD * good[best])
    ends = np.r_[-np.inf, values, np.inf]  # which a cut beyond all the values reaches
    start = max(n_lower[poor[poor < best]] + 1, default=min(n_lower[0], 1))
    stop = min(n_lower[poor[poor > best]], default=max(n_lower[-1] + 1, len(values)))
    two = float(chance(scored.scores.two[best]))
    return Split(n_lower[best], two, good[best], (ends[start], ends[stop]))


def allowed_by(within: Array, values: Array) -> tuple[int, int]:
    """The least and the most values that may lie below the cut."""
    return int(values.searchsorted(within[0], "right")), int(values.searchsorted(within[1]))


def best_split(pool: Pool, within: Array, related: Related | None = None) -> Split:
    start, stop = 0, len(pool.values)
    first, last = allowed_by(within, pool.values)
    if first == stop or last == 0 or (stop < 2 and not related):  # there is nothing to choose
        return Split(first, 0, 0, (-np.inf, np.inf))
    # A clear split that the range rules out only parts off a subgroup. So its far side is set
    # aside, and the rest is scored again.
    while True:
        part = Pool(*(field[..., start:stop] for field in pool))
        scored = scored_alone(part.data, first - start, last - start)
        if scored.is_allowed.all() or (rival := _rival_of(scored)) is None:
            break
        cut = start + scored.n_lower[rival]
        start, stop = (cut, stop) if scored.best > rival else (start, cut)
    if related or part.controls.any():
        scored = _in_context(part, related, scored, first - start, last - start)
    split = split_at(part.values, scored, scored.best)
    return split._replace(n_lower=start + split.n_lower)
