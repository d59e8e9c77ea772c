"""The two-class mathematics against an array namespace; docs/mathematics.md derives it.

The formulas take valid input, and an `xp` in whose numbers the squares of the sigmas and of the
distance stay in range. No branch that `where` discards holds a NaN or an infinity that depends on
the input, so gradients pass through. Error rates also need `xp.erfc`.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from .._operations import Operation
from .transforms import logistic_pair


class Problem(NamedTuple):
    mu1: Any
    sigma1: Any
    mu2: Any
    sigma2: Any
    prior1: Any
    prior2: Any
    x: Any
    k: Any  # from log_peak_ratio; infinite where a weight is 0


def is_invalid(xp: Any, *parameters: Any) -> Any:
    _, sigma1, _, sigma2, prior1, prior2, cost1, cost2 = parameters
    invalid = (sigma1 <= 0) | (sigma2 <= 0)
    invalid = invalid | (((prior1 == 0) | (cost1 == 0)) & ((prior2 == 0) | (cost2 == 0)))
    for factor in (prior1, prior2, cost1, cost2):
        invalid = invalid | (factor < 0)
    for parameter in parameters:
        invalid = invalid | xp.isinf(parameter)
    return invalid


def log_peak_ratio(xp: Any, sigma1: Any, sigma2: Any, weight1: Any, weight2: Any) -> Any:
    """k = ln(sigma1 weight2 / (sigma2 weight1)), accurate also where the ratio is near 1."""
    a, b = sigma1 * weight2, sigma2 * weight1
    rising = a >= b
    size = xp.log1p(xp.where(rising, a - b, b - a) / xp.where(rising, b, a))
    return xp.where(rising, size, -size)


class _View:
    """The problem as the narrower class sees it; `mirrored` if the wider lies to its left."""

    def __init__(self, xp: Any, p: Problem) -> None:
        self.descending = p.mu2 < p.mu1
        self.swapped = (p.sigma2 < p.sigma1) | ((p.sigma2 == p.sigma1) & self.descending)
        self.mirrored = self.swapped ^ self.descending
        self.mu = xp.where(self.swapped, p.mu2, p.mu1)
        self.narrow = xp.where(self.swapped, p.sigma2, p.sigma1)
        self.wide = xp.where(self.swapped, p.sigma1, p.sigma2)
        self.distance = xp.where(self.descending, p.mu1 - p.mu2, p.mu2 - p.mu1)


class _Crossings(_View):
    def __init__(self, xp: Any, p: Problem) -> None:
        super().__init__(xp, p)
        self.xp = xp
        weightless = xp.isinf(p.k)
        self.twice_k = xp.where(weightless, 0.0, 2 * xp.where(self.swapped, -p.k, p.k))
        self.sum = self.wide + self.narrow
        self.spread = (self.wide - self.narrow) * self.sum
        discriminant = self.distance * self.distance - self.twice_k * self.spread
        self.none = (discriminant <= 0) | weightless
        self.second_wins = (p.k > 0) | ((p.k == 0) & (p.sigma1 < p.sigma2))
        self.root = xp.sqrt(xp.where(self.none, 1.0, discriminant))
        self.reach = self.distance + self.root

    def towards_wider(self, length: Any) -> Any:
        return self.xp.where(self.mirrored, -length, length)

    def near(self) -> Any:
        """The point equally many sigmas from both means, moved by a term in k."""
        balance = self.mu + self.narrow / self.sum * self.towards_wider(self.distance)
        return balance - self.towards_wider(self.twice_k) * (self.narrow * self.wide / self.reach)

    def over_spread(self, value: Any) -> Any:
        equal = self.spread == 0
        return self.xp.where(equal, math.inf, value / self.xp.where(equal, 1.0, self.spread))

    def far_score(self, own: Any, other: Any) -> Any:
        """The spread, times how many of its sigmas a class is from the other crossing."""
        return own * self.distance + other * self.root


def threshold(xp: Any, p: Problem) -> tuple[Any]:
    c = _Crossings(xp, p)
    crossing = xp.where(c.none, math.inf, c.near())
    return (xp.where(c.none & (c.second_wins ^ c.descending), -math.inf, crossing),)


def boundaries(xp: Any, p: Problem) -> tuple[Any, Any, Any]:
    """The third result says where class 2 is inside."""
    c = _Crossings(xp, p)
    near = c.near()
    far = c.mu - c.towards_wider(c.over_spread(c.narrow * c.far_score(c.narrow, c.wide)))
    return (
        xp.where(c.none, -math.inf, xp.where(near < far, near, far)),
        xp.where(c.none, math.inf, xp.where(near < far, far, near)),
        (c.none & c.second_wins) | (~c.none & c.swapped),
    )


def log_odds(xp: Any, p: Problem) -> tuple[Any]:
    v = _View(xp, p)
    z_narrow = (p.x - v.mu) / v.narrow
    z_wide = (p.x - xp.where(v.swapped, p.mu1, p.mu2)) / v.wide
    # z_narrow - z_wide would cancel far from both means.
    gap = z_narrow * (v.wide - v.narrow) + xp.where(v.mirrored, -v.distance, v.distance)
    return (p.k + xp.where(v.swapped, -gap, gap) / (2 * v.wide) * (z_narrow + z_wide),)


def _normal_tail(xp: Any, z: Any) -> Any:
    return 0.5 * xp.erfc(z * math.sqrt(0.5))


def normal_mass(xp: Any, lower: Any, upper: Any, half: Any) -> Any:
    """P(lower < Z < upper), given half the width more exactly than the ends imply."""
    inner = xp.where(-lower < upper, lower, -upper)
    outer = xp.where(-lower < upper, upper, -lower)
    thin = (half < 0.1) & ((inner + half) * half < 0.1)
    # There the tails cancel, so integrate the density's Taylor series about the middle.
    middle, half = xp.where(thin, inner + half, 0.0), xp.where(thin, half, 0.0)
    tilt, square = middle * half, half * half
    even, odd, series = 1.0, tilt, 1.0
    for n in range(2, 11, 2):
        even = tilt * odd - (n - 1) * square * even
        odd = tilt * even - n * square * odd
        series = series + even * (1 / math.factorial(n + 1))
    sliver = half * math.sqrt(2 / math.pi) * series * xp.exp(-0.5 * middle * middle)
    return xp.where(thin, sliver, _normal_tail(xp, inner) - _normal_tail(xp, outer))


def _with_total(xp: Any, p: Problem, rate1: Any, rate2: Any) -> tuple[Any, Any, Any]:
    both = p.prior1 + p.prior2
    total = p.prior1 / both * rate1 + p.prior2 / both * rate2
    return xp.where(total > 1, 1.0, total), rate1, rate2


def error_rates(xp: Any, p: Problem) -> tuple[Any, Any, Any]:
    c = _Crossings(xp, p)
    balance, shift = c.distance / c.sum, c.twice_k / c.reach
    narrow = _normal_tail(xp, balance - shift * c.wide)
    narrow = narrow + _normal_tail(xp, c.over_spread(c.far_score(c.narrow, c.wide)))
    far, half = c.over_spread(c.far_score(c.wide, c.narrow)), c.over_spread(c.narrow * c.root)
    wide = normal_mass(xp, balance + shift * c.narrow, far, half)
    first_loses = xp.where(c.second_wins, 1.0, 0.0)
    return _with_total(
        xp,
        p,
        xp.where(c.none, first_loses, xp.where(c.swapped, wide, narrow)),
        xp.where(c.none, 1 - first_loses, xp.where(c.swapped, narrow, wide)),
    )


def cut_error_rates(xp: Any, p: Problem) -> tuple[Any, Any, Any]:
    margins = (p.x - p.mu1) / p.sigma1, (p.mu2 - p.x) / p.sigma2
    rates = (_normal_tail(xp, xp.where(p.mu2 < p.mu1, -z, z)) for z in margins)
    return _with_total(xp, p, *rates)


def overlap(xp: Any, p: Problem) -> tuple[Any]:
    _, rate1, rate2 = error_rates(xp, p)
    return (xp.where(rate1 + rate2 > 1, 1.0, rate1 + rate2),)


# The operations that depend on the log-odds alone, as functions of those.
OF_LOG_ODDS: dict[Operation, Callable[[Any, Any], tuple[Any, ...]]] = {
    Operation.LOG_ODDS: lambda xp, odds: (odds,),
    Operation.POSTERIOR: lambda xp, odds: logistic_pair(xp, odds)[:1],
    Operation.BOTH_POSTERIORS: logistic_pair,
}


def _through_log_odds(operation: Operation, xp: Any, p: Problem) -> tuple[Any, ...]:
    return OF_LOG_ODDS[operation](xp, *log_odds(xp, p))


FORMULAS: dict[Operation, Callable[[Any, Problem], tuple[Any, ...]]] = {
    Operation.THRESHOLD: threshold,
    Operation.BOUNDARIES: boundaries,
    Operation.ERROR_RATES: error_rates,
    Operation.CUT_ERROR_RATES: cut_error_rates,
    Operation.OVERLAP: overlap,
    **{each: partial(_through_log_odds, each) for each in Operation if each.of_log_odds},
}
