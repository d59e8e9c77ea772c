"""Models that only describe the two sides of a given cut. src/fitting/sides.c is the same."""

import math

import numpy as np

from .._math.criteria import LOG_ROOT_TAU
from .._math.transforms import ASINH, LOG, SQRT, Scale, forward, log_slope
from .._types import Array
from .crossing import TwoClasses
from .histograms import TINY, Points, standardised

_OUTLYING_GAP = 0.9  # over the distance from there back to the other side
_LEAST_KEPT = 3  # values of a side
_NO_SPREAD = 1e-6  # a side's deviation over its distance from the cut, below which it is a point
_POINT_SCORE = 8  # sigmas from such a side to the cut
_LEAST_SCORE = 2  # no side is made so wide that the cut lies fewer sigmas from it
_NEWTON_STEPS = 30
_MOST_COFACTORS = 1e307  # in a value whose asinh is taken; more would overflow
_BLUR = 2.0**20  # sigma over a float's step, at which two classes on neighbouring floats are one
_LARGEST, _LEAST = np.finfo(float).max, np.finfo(float).smallest_subnormal


def n_kept(values: Array, weights: Array, other: float) -> int:
    """Of one side, in order from the split. Outliers lie beyond its median and a wide gap."""
    inner, outer, up_to = values[:-1], values[1:], weights.cumsum()
    is_wide = abs(outer / 2 - inner / 2) > _OUTLYING_GAP * abs(inner / 2 - other / 2)
    if 0 < values[0] < values[-1]:  # the class may be Gaussian on logs, where gaps grow outwards
        is_wide &= outer / inner > inner / values[0]
    is_wide &= (2 * up_to[:-1] > up_to[-1]) & (np.arange(len(inner)) >= _LEAST_KEPT - 1)
    return int(is_wide.argmax()) + 1 if is_wide.any() else len(values)


def without_outliers(data: Points, n_lower: int) -> tuple[Points, int]:
    """For a split after so many values. Returns how many of those are left, too."""
    lower, upper = data.take(slice(n_lower - 1, None, -1)), data.take(slice(n_lower, None))
    n_below, n_above = n_kept(*lower, upper.values[0]), n_kept(*upper, lower.values[0])
    return data.take(slice(n_lower - n_below, n_lower + n_above)), n_below


def _score_at(height: float) -> float:
    """The z above 1 at which ln z - z^2 / 2 has this height."""
    square = 1 - 4 * height
    for _ in range(_NEWTON_STEPS):
        if square > 1:
            square -= (square - math.log(square) + 2 * height) / (1 - 1 / square)
    return math.sqrt(square)


def _crossing_scores(n: Array, distances: Array, scores: Array) -> Array:
    """The cut's scores in both classes, changed so that the classes cross there.

    The class that is the thinner at the cut widens. If that is not enough, the other narrows.
    """
    offsets = np.log(n) - np.log(distances)
    heights = offsets + np.log(scores) - scores**2 / 2
    thinner = int(heights.argmin())
    widest = min(scores[thinner], _LEAST_SCORE)
    height = min(heights.max(), offsets[thinner] + math.log(widest) - widest**2 / 2)
    result = scores.copy()
    if height < heights.max():
        result[thinner], result[1 - thinner] = widest, _score_at(height - offsets[1 - thinner])
    elif height > heights.min():
        result[thinner] = _score_at(height - offsets[thinner])
    return result


def _labelled_information(n: Array) -> Array:
    return np.diag(np.outer(n, [1, 1, 2]).ravel())


def described(data: Points, n_lower: int, cut: float, scale: Scale, least: float) -> TwoClasses:
    """The sides of a cut above so many values. `least` stands for values that the scale lacks."""
    x = np.where(data.values > 0, data.values, least) if scale.kind in (SQRT, LOG) else data.values
    if scale.kind == ASINH:
        x = x.clip(-_MOST_COFACTORS * scale.cofactor, _MOST_COFACTORS * scale.cofactor)
    cut = np.clip(cut, x[n_lower - 1], x[n_lower])  # which may have moved into the scale's domain
    t, on_scale = forward(scale, x), forward(scale, cut)
    standard, summary = standardised(Points(t, data.weights))
    n, mu, deviations, distances = np.empty((4, 2))
    for c, side in enumerate([slice(n_lower), slice(n_lower, None)]):
        n[c] = data.weights[side].sum()
        shares = data.weights[side] / n[c]
        mean = (shares * standard[side]).sum()
        deviations[c] = summary.scale * np.sqrt((shares * (standard[side] - mean) ** 2).sum())
        # At either end of the floats, rounding could take a mean beyond its side.
        mu[c] = np.clip(summary.unstandardised(mean), *t[side][[0, -1]])
        distances[c] = np.clip(abs(on_scale - mu[c]), _LEAST, _LARGEST)
    scores = np.where(deviations > _NO_SPREAD * distances, distances / deviations, _POINT_SCORE)
    scores = _crossing_scores(n, distances, scores.clip(_NO_SPREAD))
    sigma = (distances / scores).clip(_LEAST, _LARGEST)
    each = np.log(n / n.sum()) - np.log(sigma) - (deviations / sigma) ** 2 / 2 - LOG_ROOT_TAU
    log_likelihood = (n * each).sum() + (data.weights * log_slope(scale, x)).sum()
    return TwoClasses(scale, False, n, mu, sigma, _labelled_information(n), log_likelihood)


def constant(value: float, n_samples: float) -> TwoClasses:
    """Two classes that cannot be told apart, on the floats beside the value, which is the cut."""
    step = max(np.spacing(min(abs(value), np.nextafter(_LARGEST, 0))), TINY)
    mu = value + step * np.array([-1, 1])
    n = np.full(2, n_samples / 2)
    mu, sigma = mu.clip(-_LARGEST, _LARGEST), np.full(2, _BLUR * step)
    return TwoClasses(Scale(), True, n, mu, sigma, np.zeros((6, 6)), np.nan)
