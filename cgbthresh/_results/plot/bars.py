"""The histogram behind a plotted model. Tied values get whole bars, or it turns into a comb."""

import math

import numpy as np

from ..._math.transforms import LINEAR, LOG, Scale, is_outside
from ..._types import Array
from .ruler import LOG_ZERO_START, place, value

_FEWEST_BARS, _MOST_BARS = 20, 120
_FINEST_STEP = 1 / 20  # of a bar; finer steps leave no visible comb
_SAME_LEVEL = 1e-9  # of a bar; values that are nearer than this count as tied
_ROUNDING = 0.01  # of a step, by which a value may miss its lattice
_WIDEST_STEP = 1.9  # a gap that is larger, against its neighbours, is empty space and no step


def _levels(scale: Scale, samples: Array, width: float) -> tuple[Array, Array]:
    """The distinct values and their counts. Those that differ only by rounding are one."""
    levels, counts = np.unique(samples, return_counts=True)
    firsts = np.flatnonzero(np.diff(place(scale, levels), prepend=-np.inf) > width * _SAME_LEVEL)
    return levels[firsts], np.add.reduceat(counts, firsts)


def _step(levels: Array) -> float:
    """Of the even lattice that the values lie on, or 0."""
    gaps = np.diff(levels)
    if not gaps.size:
        return 0
    with np.errstate(all="ignore"):
        steps = gaps / gaps.min()
        is_even = (abs(steps - steps.round()) < _ROUNDING).all()
    return float(gaps.min()) if is_even else float((levels % 1 == 0).all())


def _between_ties(edges: Array, places: Array, counts: Array) -> Array:
    """Edges between two tied values moved to the middle, as for the logarithms of counts."""
    if len(places) < 3:
        return edges
    gaps = np.diff(places)
    neighbours = np.maximum(np.r_[0, gaps[:-1]], np.r_[gaps[1:], 0])
    is_step = (counts[:-1] > 1) & (counts[1:] > 1) & (gaps < _WIDEST_STEP * neighbours)
    # The outermost values reach as far outwards as inwards.
    places = np.r_[places[0] - gaps[0], places, places[-1] + gaps[-1]]
    is_step = np.r_[False, is_step[0], is_step, is_step[-1], False]
    middles = np.r_[0, places[:-1] / 2 + places[1:] / 2, 0]
    gap = np.searchsorted(places, edges)
    return np.unique(np.where(is_step[gap], middles[gap], edges))


def bar_edges(scale: Scale, samples: Array, view: tuple[float, float], size: float = 0) -> Array:
    """In the data's units, and about even across `view`, which is on the scale.

    They are as many as suit a sample of this size, which by default is that of all.
    """
    (low, high), (first, last) = view, value(scale, view)
    width = (high - low) / np.clip(2 * math.sqrt(size or samples.size), _FEWEST_BARS, _MOST_BARS)
    edges = np.arange(low, high + width, width)
    levels, counts = _levels(scale, samples[(first <= samples) & (samples <= last)], width)
    step = _step(levels)
    if scale.kind == LINEAR and step > width * _FINEST_STEP:
        width = step if high - low <= step * _MOST_BARS else step * max(1, round(width / step))
        start = levels[0] - step / 2 + width * math.floor((low - levels[0]) / width)
        return np.arange(start, high + width, width)
    if scale.kind != LINEAR and step:
        start = levels[0] - step / 2
        steps = (value(scale, edges) - start) / step
        snapped = start + step * np.r_[np.floor(steps[0] + _ROUNDING), steps.round()]
        nearest_end = np.where(snapped < levels[0], first, last)
        return np.unique(np.where(is_outside(scale, snapped), nearest_end, snapped))
    return value(scale, _between_ties(edges, place(scale, levels), counts))


def densities(scale: Scale, samples: Array, edges: Array, weights: Array | None = None) -> Array:
    """Of the bars, per unit of the scale, as the curves are."""
    with np.errstate(all="ignore"):
        return np.asarray(
            np.histogram(samples, edges, weights=weights)[0] / np.diff(place(scale, edges))
        )


def zero_start(scale: Scale) -> float:
    """Where the bar of the counts of 0 begins, on the scale."""
    return float(place(scale, LOG_ZERO_START if scale.kind == LOG else -0.5))
