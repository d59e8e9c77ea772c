"""The cut with the least expected cost, or the best F1 or MCC, as in src/fitting/least_loss.c."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._math.transforms import inverse
from .._operations import Operation
from .._types import Aim, Array, Request
from .classes import solve_pairs
from .gaussian_pair import GaussianPair
from .plain import erfc
from .ranking import Cut, Ranking

_TIED = 1e-12  # the share by which equal losses may differ in their rounding
# Of a level's normal score. That many standard errors of loss hold the best cut at that level.
_REACH = 0.87
_SMOOTHED_REACH = 1.7  # standard errors: of the gaps that are smoothed over
_CROSSING_REACH = 2.1  # and within which the counts allow a crossing
_SHARPNESS = 3  # a gap's weight falls by e^this for each standard error
_MOST_EXCESS = 0.5  # standard errors, of the loss at the smoothed gap
# By how much the errors at a cut fall short of those of new samples, as simulations show: in
# standard errors of loss at the best gap and at the smoothed one, and in samples at a crossing.
_COUNTED_OPTIMISM, _SMOOTHED_OPTIMISM, _CROSSING_OPTIMISM = 0.5, 0.2, 0.25
_ROUNDS = 12  # of the crossing, where the loss is not linear
_TINY = np.finfo(float).tiny


class _Loss(NamedTuple):
    """A function of the two error rates."""

    aim: Aim
    positive: int
    weights: Array  # of the classes: prior times cost, or else their shares of the sample

    def at(self, errors: Any) -> Any:
        """Or 1 less the F1 or MCC. Where a cut calls all samples one class, the MCC counts as 0."""
        wrong = [self.weights[c] * errors[c] for c in (0, 1)]
        right = [self.weights[c] * (1 - errors[c]) for c in (0, 1)]
        if self.aim <= Aim.SAMPLE_COST:
            return wrong[0] + wrong[1]
        if self.aim == Aim.F1:
            return (wrong[0] + wrong[1]) / (wrong[0] + wrong[1] + 2 * right[self.positive])
        margins = (right[0] + wrong[1]) * (right[1] + wrong[0])
        mcc = (1 - errors[0] - errors[1]) * np.sqrt(self.weights.prod() / margins)
        return np.where(margins > 0, 1 - mcc, 1)

    def slopes(self, errors: Array) -> Any:
        """By each error rate. They are the costs for which the same cut is the best."""
        shares, p = self.weights, self.positive
        if self.aim == Aim.F1:
            f1 = 1 - self.at(errors)
            denominator = shares[p] * (2 - errors[p]) + shares[1 - p] * errors[1 - p]
            return shares * np.where(np.arange(2) == p, 2 - f1, f1) / denominator
        if self.aim == Aim.MCC:
            lower, upper = shares * (1 - errors) + (shares * errors)[::-1]
            if not lower * upper > 0:
                return np.ones(2)
            tilt = (1 - errors[0] - errors[1]) * (1 / upper - 1 / lower)
            return np.sqrt(shares.prod() / (lower * upper)) * (1 + shares * [tilt, -tilt] / 2)
        return shares


def _loss_for(ranking: Ranking, positive: int, aim: Aim, target: Array) -> _Loss:
    (rate, cost), is_positive = target, np.arange(2) == positive
    weights = np.maximum(1 / (1 + ranking.totals[::-1] / ranking.totals), _TINY)
    if aim == Aim.COST:
        weights = np.where(is_positive, rate, 1 - rate)
    if aim <= Aim.SAMPLE_COST:
        weights = weights * np.where(is_positive, cost, 1)
        weights /= weights.max()
    return _Loss(aim, positive, weights)


def _variance(slopes: Array, per_sample: Array, between: Array) -> Any:
    """Of the difference in loss between two gaps, from each class's share between them.

    It is the greater of what those samples show, and of what would be so if the gaps were equally
    good. The second allows for costly errors that happen to be absent.
    """
    shown, even = slopes * per_sample, slopes * per_sample[::-1]
    return np.maximum(*(own[0] * between[0] + own[1] * between[1] for own in (shown, even)))


def _is_within(excess: Any, variance: Any, reach: float) -> Any:
    return (excess <= 0) | (excess * excess <= reach * reach * variance)


def _crossing(gaussians: GaussianPair, loss: _Loss, errors: Array) -> float:
    """In the data's units. Each round takes the costs that the rates of the one before imply."""
    scale, mu, sigma = gaussians
    for _ in range(1 if loss.aim <= Aim.SAMPLE_COST else _ROUNDS):
        low, high = np.transpose([mu, sigma, loss.slopes(errors), [1, 1]])
        (cut,) = solve_pairs(Operation.THRESHOLD, list(low), list(high), 1.0)
        errors = erfc((cut - mu) / sigma * [1, -1] * math.sqrt(0.5)) / 2
    return float(cut if np.isinf(cut) else inverse(scale, cut))


def least_loss(
    ranking: Ranking, gaussians: GaussianPair | None, positive: int, request: Request, target: Array
) -> Cut:
    loss, errors = _loss_for(ranking, positive, request.aim, target), ranking.errors()
    losses = loss.at(errors)
    losses[: ranking.first] = np.inf
    # Of tied gaps the best is the middle one, and of two in the middle the more sensitive.
    (tied,) = np.nonzero(losses <= losses.min() * (1 + _TIED))
    best = tied[(len(tied) - positive) // 2]

    # The noise of the loss is that of its tangent at the best gap, which is a sum.
    slopes, excess = loss.slopes(errors[:, best]), losses - losses[best]
    per_sample = slopes / ranking.n  # the loss of one error in each class
    variances = _variance(slopes, per_sample, abs(errors - errors[:, best, None]))

    def span(spare: float, reach: float) -> tuple[int, int]:
        """The outermost gaps whose loss is within reach of the best."""
        spare += _TIED * losses[best]
        is_within = _is_within(excess - spare, variances, reach) & (losses < np.inf)
        gaps = np.r_[best, np.flatnonzero(is_within)]
        return gaps.min(), gaps.max()

    low, high = span(0, _SMOOTHED_REACH)
    standard_error = np.sqrt(_variance(slopes, per_sample, abs(errors[:, high] - errors[:, low])))
    noise = standard_error / max(per_sample.sum(), _TINY)
    cut, unseen = ranking.middle_of(best), _COUNTED_OPTIMISM * noise  # errors in each class
    if not request.is_counted:
        is_perfect = not errors[:, best].any()  # then the counts allow no other gap
        crossing = _crossing(gaussians, loss, errors[:, best]) if gaussians else np.nan
        gap = ranking.gap_at(crossing)
        variance = 0 if is_perfect else variances[gap]
        if not np.isnan(crossing) and _is_within(excess[gap], variance, _CROSSING_REACH):
            cut, unseen = crossing, _CROSSING_OPTIMISM
        else:
            fall = _SHARPNESS / max(standard_error, _TINY)
            passed = np.exp(-fall * np.maximum(excess[low : high + 1], 0)).cumsum()
            # The median. An even split goes to the more sensitive gap, whatever the rounding.
            wanted = passed[-1] / 2 * (1 - _TIED if positive else 1 + _TIED)
            smoothed = low + int(passed.searchsorted(wanted))
            # Between two optima it may lie in a valley. Nor may it lose to calling all one class.
            most = min(losses[best] + _MOST_EXCESS * standard_error, *losses[[ranking.first, -1]])
            if is_perfect or losses[smoothed] <= most * (1 + _TIED):
                cut = ranking.middle_of(best if is_perfect else smoothed)
                unseen = _SMOOTHED_OPTIMISM * noise
    counted = errors[:, ranking.gap_at(cut)]
    # The interval gets one error to spare, because counts are whole.
    first, last = span(per_sample.mean(), _REACH * request.critical)
    return Cut(cut, first, last, counted, np.fmin(counted + unseen / ranking.n, 1))
