"""The scale and the range of a plot of samples that have no model."""

import numpy as np

from ..._math.transforms import ASINH, LOG, LOGIT, Scale, is_outside
from ..._types import Array
from .ruler import place

_OUTERMOST = 0.1, 0.9  # quantiles, whose distances from the median tell a skew
_CLEARLY = 0.2  # by which another scale must lessen the share by which those differ
_CROWDED = 0.08  # of the view, from its end
_REACH = 2  # of the view beyond a class's deciles, in their distance; fill values lie further
_MARGINS = 25  # that would fill the view, unless it has fewer values, whose bars are wider


def scale_for(classes: list[Array], cuts: Array) -> Scale:
    """The one on which skewed classes are the most even. Their samples are finite."""

    def fault(scale: Scale) -> float:
        """Their skew, which is at most 1, and as much again for cuts that crowd at one end."""
        if any(is_outside(scale, x).any() for x in classes):
            return np.inf
        low, middle, high = np.transpose(
            [np.quantile(place(scale, x), sorted([0.5, *_OUTERMOST])) for x in classes]
        )
        places = np.interp(place(scale, cuts), view_of(scale, classes, cuts), (0, 1))
        crowded = np.sum(np.minimum(places, 1 - places) < _CROWDED) / (len(cuts) or 1)
        return float(abs(low + high - 2 * middle).sum() / ((high - low).sum() or 1) + crowded)

    scales = [Scale(LOG), Scale(LOGIT)]
    if fault(Scale(LOG)) == np.inf:  # this is like it, and has room for 0 and below
        scales.append(Scale(ASINH, min(float(np.median(abs(x))) for x in classes) or 1))
    best = min(scales, key=fault)
    return best if fault(best) < fault(Scale()) - _CLEARLY else Scale()


def view_of(scale: Scale, classes: list[Array], cuts: Array) -> tuple[float, float]:
    """On the scale: the cuts, and all samples but the far ones."""
    places = place(scale, np.concatenate(classes))
    # Of distinct values, among which a fill value counts once.
    deciles = np.ravel([np.quantile(place(scale, np.unique(x)), _OUTERMOST) for x in classes])
    reach = _REACH * np.ptp(deciles) or np.inf
    near = places[(places >= deciles.min() - reach) & (places <= deciles.max() + reach)]
    near = np.r_[near, (own := place(scale, cuts))[np.isfinite(own)]]
    margin = np.ptp(near) / min(_MARGINS, len(np.unique(near))) or abs(near[0]) or 1
    return near.min() - margin, near.max() + margin
