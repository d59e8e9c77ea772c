"""The fallback's formulas in any unit, for libraries that cannot redo chosen elements.

The NumPy backend redoes extreme problems in extended floats. A traced function must treat all
elements alike, so here each problem is moved to an origin and a unit that suit it. Units are powers
of two, which round nothing, and are constants to automatic differentiation.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._operations import Operation, Result
from . import formulas
from .formulas import FORMULAS, OF_LOG_ODDS, Problem
from .transforms import logistic_pair

# So many binary places of a ratio are enough to keep its logarithm from cancelling.
_NEAR_ONE = 8.0


class Factor(NamedTuple):
    """value * 2**exponent."""

    value: Any
    exponent: Any = 0.0


def _clip(xp: Any, value: Any, least: Any, most: Any) -> Any:
    return xp.where(value < least, least, xp.where(value > most, most, value))


def _exponent(xp: Any, size: Any) -> Any:
    """About log2(size): a whole number for which 2**it and its inverse are both normal."""
    top = xp.limits.maxexp - 4.0
    rough = _clip(xp, xp.log2(xp.where(size > 0, size, 2**-top)), -top, top)
    return xp.astype(xp.astype(rough, xp.int32), xp.dtype)  # no gradient passes an integer


def _log_ratio(xp: Any, above: Sequence[Factor], below: Sequence[Factor]) -> Any:
    """ln of one product over another, neither of which need be in range. A 0 counts as 1."""
    one = xp.constant(1.0)
    products, excess = [], xp.constant(0.0)
    for sign, factors in ((1, above), (-1, below)):
        product = one
        for value, exponent in factors:
            value = xp.where(value == 0, 1.0, value)
            own = _exponent(xp, value)
            product, excess = product * (value * 2.0**-own), excess + sign * (own + exponent)
        products.append(product)
    folded = _clip(xp, excess, -_NEAR_ONE, _NEAR_ONE)
    near = formulas.log_peak_ratio(xp, products[0] * 2.0**folded, products[1], one, one)
    return near + (excess - folded) * math.log(2)


def _or_infinite(xp: Any, log: Any, above: Sequence[Factor], below: Sequence[Factor]) -> Any:
    """A logarithm of a ratio, made infinite where a factor is 0."""
    for limit, factors in ((-math.inf, above), (math.inf, below)):
        for factor in factors:
            log = xp.where(factor.value == 0, limit, log)
    return log


def _log_odds_at_infinity(xp: Any, odds: Any, lengths: Sequence[Any], x: Any) -> Any:
    mu1, sigma1, mu2, sigma2 = lengths
    level = sigma1 == sigma2
    second_wins = (sigma2 > sigma1) | (level & ((mu2 > mu1) == (x > 0)))
    unbounded = xp.isinf(x) & ~(level & (mu1 == mu2))
    return xp.where(unbounded, xp.where(second_wins, math.inf, -math.inf), odds)


def evaluate(
    xp: Any, operation: Operation, lengths: Sequence[Any], factors: Mapping[str, Factor], x: Any
) -> Sequence[Any]:
    """The results for valid input without NaN. Absent priors and costs are 1."""
    mu1, sigma1, mu2, sigma2 = lengths
    weight1, weight2 = ([f for name, f in factors.items() if name[-1] == i] for i in "12")
    k = _log_ratio(xp, [Factor(sigma1), *weight2], [Factor(sigma2), *weight1])

    # Halves, since the distance between two finite numbers can overflow.
    swapped = sigma2 < sigma1
    half_origin = 0.5 * xp.where(swapped, mu2, mu1)
    exponent = _exponent(xp, xp.where(swapped, sigma1, sigma2))
    if operation.needs_crossings:  # the distance gets squared
        least = _exponent(xp, xp.abs(0.5 * mu2 - 0.5 * mu1)) - (xp.limits.maxexp // 2 - 10)
        exponent = xp.where(exponent < least, least, exponent)
    shrink, most = 2.0**-exponent, float(xp.limits.max) / 64

    def position(value: Any, reach: Any) -> Any:
        return _clip(xp, (0.5 * value - half_origin) * (2 * shrink), -reach, reach)

    def width(sigma: Any) -> Any:
        return _clip(xp, sigma * shrink, float(xp.limits.smallest_normal), math.inf)

    one = xp.constant(1.0)
    p = Problem(
        position(mu1, most), width(sigma1), position(mu2, most), width(sigma2), one, one, one, k
    )
    finite_x = xp.where(xp.isinf(x), 2 * half_origin, x)

    if operation.of_log_odds:
        # Keep x within a finite number of the narrower sigmas.
        narrow = _clip(xp, xp.where(swapped, p.sigma2, p.sigma1), 0.0, 1.0)
        (odds,) = formulas.log_odds(xp, p._replace(x=position(finite_x, 2 * most * narrow)))
        odds = _or_infinite(xp, _log_odds_at_infinity(xp, odds, lengths, x), weight2, weight1)
        return OF_LOG_ODDS[operation](xp, odds)

    p = p._replace(k=_or_infinite(xp, k, weight2, weight1))
    if operation.point:
        beyond = 2 * xp.abs(p.mu2 - p.mu1) + 64 * (p.sigma1 + p.sigma2)  # where all tails are 0
        infinite = xp.where(x > 0, beyond, -beyond)
        p = p._replace(x=xp.where(xp.isinf(x), infinite, position(finite_x, 2 * most)))
    prior1, prior2 = ([factors[n]] if n in factors else [] for n in ("prior1", "prior2"))
    if (prior1 or prior2) and Result.NUMBER in operation.results:  # the others need only k
        odds = _or_infinite(xp, _log_ratio(xp, prior1, prior2), prior1, prior2)
        share1, share2 = logistic_pair(xp, odds)
        p = p._replace(prior1=share1, prior2=share2)

    def restored(found: Any) -> Any:
        # An infinite position does not move with the origin.
        return 2 * (xp.where(xp.isinf(found), 0.0, half_origin) + 2.0 ** (exponent - 1) * found)

    results = zip(FORMULAS[operation](xp, p), operation.results, strict=True)
    return [restored(result) if kind is Result.POSITION else result for result, kind in results]
