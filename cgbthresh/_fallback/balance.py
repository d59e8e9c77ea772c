"""The cut with a given specificity or sensitivity, or with equal error rates.

Each is where a quantity that rises with the cut reaches 0, so ranks alone give it and its interval.
src/fitting/balance.c is the same.
"""

import math
from typing import NamedTuple

import numpy as np

from .._types import Aim, Array, Request
from .ranking import LARGEST, Cut, Ranking, cut_from

_ROUNDING = 4 * np.finfo(float).eps  # of a rate, which 0.9 of 30 must not fail by
# The new samples of each class that fall on the wrong side of a cut amid a gap, by simulation.
_GAP_OPTIMISM = 0.3


class _Balance(NamedTuple):
    fixed: int | None  # the class whose error rate is given
    error: float

    def at(self, errors: Array) -> Array:
        """The share of the upper class below each gap, less that of the lower class above it.

        A fixed error rate takes the place of the class that has none.
        """
        upper = self.error if self.fixed == 0 else errors[1]
        return np.asarray(upper - (self.error if self.fixed == 1 else errors[0]))


def _first_that(holds: Array, start: int) -> tuple[int, int]:
    """The gap before it, and that gap. If there is none, both are the last."""
    gap = start + int(np.r_[holds[start:], True].argmax())
    return max(gap - 1, start), min(gap, len(holds) - 1)


def _balanced_gap(ranking: Ranking, errors: Array, positive: int, balance: _Balance) -> int:
    """The one that gives at least the fixed rate, or else the most nearly equal rates."""
    imbalance, least = balance.at(errors), _ROUNDING if balance.fixed == 1 else -_ROUNDING
    before, gap = _first_that(imbalance >= least, ranking.first)
    if balance.fixed is not None:
        return before if balance.fixed else gap
    # Of two that are as near, it is the more sensitive.
    lead = imbalance[gap] + imbalance[before]
    return before if lead > (-_ROUNDING if positive else _ROUNDING) else gap


def _span(ranking: Ranking, errors: Array, balance: _Balance, critical: float) -> tuple[int, int]:
    """Of the gaps that pass a score test, with half a sample to spare.

    The population's cut may lie in the gap just beyond those: on the side where a fixed rate is
    exceeded, since ties may leave no gap that meets it exactly.
    """
    imbalance, n, fixed = balance.at(errors), ranking.n, balance.fixed
    per_sample = (fixed != 1) / n[0] + (fixed != 0) / n[1]
    # Equal rates are estimated from both classes together.
    error = errors[1] - imbalance / (1 + n[1] / n[0]) if fixed is None else balance.error
    excess = abs(imbalance) - per_sample / 2
    fails = (excess > 0) & (excess**2 > critical**2 * error * (1 - error) * per_sample)
    low = _first_that(~fails | (imbalance >= 0), ranking.first)
    high = _first_that(fails & (imbalance >= 0), ranking.first)
    return low[fixed == 0], high[fixed != 1]


def _has_ties(ranking: Ranking) -> bool:
    n_values = sum(len(each.values) for each in ranking.classes)
    return bool(len(ranking.levels[1:-1]) + 0.5 < max(n_values, ranking.n.sum()))


def _interpolated(ranking: Ranking, gap: int, c: int, spare: float) -> float:
    """The cut with this share more of class c beyond it than the gap has, if each sample were
    spread out to its inner neighbour. It is NaN unless both are finite."""
    own = ranking.classes[c]
    outer = int(own.values.searchsorted(ranking.levels[gap], "right")) - (1 - c)
    pair = own.values[max(outer - (1 - c), 0) : outer + 1 + c]
    if len(pair) < 2 or LARGEST in abs(pair):
        return math.nan
    inwards = np.clip(spare * own.total / own.weights[outer], 0, 1)
    return cut_from(pair[0], pair[1], inwards if c else 1 - inwards)


def balance(ranking: Ranking, positive: int, request: Request, rate: float) -> Cut:
    errors, c = ranking.errors(), positive if request.aim == Aim.SENSITIVITY else 1 - positive
    wanted = sought = _Balance(None if request.aim == Aim.EER else c, 1 - rate)
    # A new sample falls on its own side of the sample of rank k with the chance k / (n + 1).
    is_ranked = wanted.fixed is not None and not request.is_counted
    ranked_error = wanted.error - rate / ranking.n[c]
    if is_ranked:
        sought = wanted._replace(error=max(ranked_error, 0))
    is_supported = ranked_error > -_ROUNDING

    gap, between = _balanced_gap(ranking, errors, positive, sought), math.nan
    if is_ranked and is_supported and not _has_ties(ranking):
        between = _interpolated(ranking, gap, c, sought.error - errors[c, gap])
    cut = ranking.middle_of(gap) if math.isnan(between) else between

    counted = errors[:, ranking.gap_at(cut)]
    expected = np.fmin(counted + _GAP_OPTIMISM * math.isnan(between) / ranking.n, 1)
    if not math.isnan(between):
        expected[c] = wanted.error
    elif is_ranked and not is_supported:
        expected[c] = max(counted[c], 1 / (ranking.n[c] + 1))
    elif is_ranked and counted[c] <= wanted.error:
        expected[c] = min(expected[c], wanted.error)
    return Cut(cut, *_span(ranking, errors, wanted, request.critical), counted, expected)
