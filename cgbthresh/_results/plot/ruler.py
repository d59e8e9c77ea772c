"""The x axis of a plot: even on a model's scale, and labelled in the data's units."""

import math
from functools import partial
from typing import Any

import numpy as np

from ..._math import transforms
from ..._math.transforms import ASINH, LINEAR, LOG, LOGIT, SQRT, Scale
from ..._types import Array

# On a log axis the counts of 0 get a bar as wide as that of 1, from here to 0.5.
LOG_ZERO_START = 1 / 6
_LOG_ZERO_MIDDLE = math.sqrt(LOG_ZERO_START / 2)
_ENOUGH_TICKS = 4


def place(scale: Scale, x: Any) -> Array:
    """Along the axis. Roots continue below 0, where half of the bar of 0 lies."""
    if scale.kind == SQRT:
        return np.asarray(np.sign(x) * transforms.forward(scale, np.abs(x)))
    return transforms.forward(scale, x)


def value(scale: Scale, t: Any) -> Array:
    """The inverse of `place`."""
    if scale.kind == SQRT:
        return np.asarray(np.sign(t) * transforms.inverse(scale, np.abs(t)))
    return transforms.inverse(scale, t)


def _round_numbers(scale: Scale, low: float, high: float) -> list[Array]:
    """Sets of ticks, from the coarsest; the first in each are the most wanted."""
    from matplotlib.ticker import MaxNLocator

    ends = np.abs([low, high, 1 - high if scale.kind == LOGIT else high])
    top = math.ceil(math.log10(ends.max()))
    bottom = math.floor(math.log10(ends.min() if scale.kind in (LOG, LOGIT) else ends.max() / 1e9))
    if scale.kind == ASINH:  # it is straight within the cofactor
        bottom = max(bottom, math.floor(math.log10(scale.cofactor)))
    powers, sets = 10.0 ** np.arange(bottom, top + 1), []
    for factors in ([1], [1, 3], [1, 5, 2]):
        ticks = np.outer(factors, powers).ravel()
        first, mirrored = (0.5, 1 - ticks) if scale.kind == LOGIT else (0, -ticks)
        sets.append(np.r_[first, np.column_stack([ticks, mirrored]).ravel()])
    return [*sets, np.asarray(MaxNLocator(6).tick_values(low, high))]


def _ticks(scale: Scale, view: tuple[float, float], most: int, whole: bool) -> list[float]:
    low, high = value(scale, view).tolist()
    best: list[float] = []
    for ticks in _round_numbers(scale, low, high):
        usable = (low <= ticks) & (ticks <= high) & ~transforms.is_outside(scale, ticks)
        kept: list[float] = []
        for tick in ticks[usable & ((ticks % 1 == 0) | (not whole))].tolist():
            if (abs(place(scale, kept) - place(scale, tick)) > np.ptp(view) / most).all():
                kept.append(tick)
        best = max(best, kept, key=len)
        if len(best) >= _ENOUGH_TICKS:
            break
    return sorted(best)


def text(number: float, digits: int = 12) -> str:
    return f"{number + 0.0:.{digits}g}".replace("-", "\N{MINUS SIGN}").replace("e+0", "e")


def set_axis(ax: Any, scale: Scale, view: tuple[float, float], most: int, whole: bool) -> None:
    """`view` is on the scale. There is room for `most` ticks, at whole numbers if `whole`."""
    if scale.kind == LINEAR:
        ax.set(xlim=view, xlabel="x")
        return
    name = transforms.NAMES[scale.kind]
    if scale.kind in (LOG, LOGIT):
        ax.set_xscale(name)
    else:
        ax.set_xscale("function", functions=(partial(place, scale), partial(value, scale)))
    ticks = _ticks(scale, view, most, whole)
    labels = [text(tick, 5 if abs(tick) >= 1e5 else 12) for tick in ticks]
    if whole and scale.kind == LOG and view[0] < math.log(_LOG_ZERO_MIDDLE):
        ticks, labels = [_LOG_ZERO_MIDDLE, *ticks], ["0", *labels]
    ax.set_xticks(ticks, labels)
    ax.set_xticks([], minor=True)
    ax.set(xlim=value(scale, view), xlabel=f"x, on the {name} scale")
