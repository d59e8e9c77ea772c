"""The two sides of a cut: their outliers, and their moments. src/fitting/sides.c is the same."""

import numpy as np

from .._math.transforms import ASINH, Scale, forward
from .._types import Array
from .crossing import TwoClasses
from .densities import LOG_ROOT_TAU, log_slope
from .histograms import Points, standardised
from .point_masses import FILL_GAP

_OUTLYING_GAP = 0.9  # over the distance from there back to the other side
_LEAST_BESIDE_FILL = 0.25  # of a side; less is rather the fringe of a saturated class
_LEAST_KEPT = 3  # values of a side
_MOST_COFACTORS = 1e307  # in a value whose asinh is taken; more would overflow


def _n_kept(values: Array, weights: Array, other: float) -> int:
    """Of one side, in order from the split. Outliers lie beyond a wide gap and, unless they are
    one fill value, beyond its median."""
    inner, outer, up_to = values[:-1], values[1:], weights.cumsum()
    is_wide = abs(outer / 2 - inner / 2) > _OUTLYING_GAP * abs(inner / 2 - other / 2)
    if 0 < values[0] < values[-1]:  # the class may be Gaussian on logs, where gaps grow outwards
        is_wide &= outer / inner > inner / values[0]
    is_fill = abs(outer / 2 - inner / 2) > FILL_GAP * abs(inner / 2 - other / 2)
    is_fill[:-1] = False
    is_fill &= up_to[:-1] > _LEAST_BESIDE_FILL * up_to[-1]
    is_wide &= ((2 * up_to[:-1] > up_to[-1]) | is_fill) & (np.arange(len(inner)) >= _LEAST_KEPT - 1)
    return int(is_wide.argmax()) + 1 if is_wide.any() else len(values)


def without_outliers(data: Points, n_lower: int) -> tuple[Points, int]:
    """For a split after so many values. Returns how many of those are left, too."""
    lower, upper = data.take(slice(n_lower - 1, None, -1)), data.take(slice(n_lower, None))
    n_below, n_above = _n_kept(*lower, upper.values[0]), _n_kept(*upper, lower.values[0])
    return data.take(slice(n_lower - n_below, n_lower + n_above)), n_below


def _moments(side: Points) -> tuple[float, float]:
    if not len(side.values):
        return np.nan, np.nan
    least, greatest = side.values[[0, -1]]
    if least == greatest:
        return least, 0
    _, summary = standardised(side)
    return np.clip(summary.shift, least, greatest), summary.scale  # rounding could take it beyond


def described(data: Points, cut: float, scale: Scale) -> TwoClasses:
    """The sizes and moments of the samples up to a cut and above it. A side of none has NaN."""
    x, most = data.values, _MOST_COFACTORS * scale.cofactor if scale.kind == ASINH else np.inf
    on_scale = Points(forward(scale, x.clip(-most, most)), data.weights)
    sides = on_scale.take(x <= cut), on_scale.take(x > cut)
    n = np.array([side.weights.sum() for side in sides])
    mu, sigma = np.array(list(zip(*map(_moments, sides), strict=True)))
    # As if the sides were labels. One without a spread has no density.
    each = np.log(n / n.sum()) - np.log(np.where(sigma > 0, sigma, np.nan)) - 0.5 - LOG_ROOT_TAU
    slopes = data.weights * log_slope(scale, x.clip(-most, most))
    return TwoClasses(scale, False, n, mu, sigma, np.zeros((6, 6)), (n * each).sum() + slopes.sum())
