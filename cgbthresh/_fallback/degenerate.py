"""Classes that describe a few samples or one value, and not a population."""

import math
from typing import Any

import numpy as np

from .._types import Array
from .likelihood import mixture_sums, of_classes
from .observed import LEAST_WIDTH, TIE
from .standardised import Standardised

_LEAST_HELD, _LEAST_HELD_WITH_EQUAL_SIGMAS = 1.5, 0.5  # samples
_LEAST_NARROW_HELD, _NARROW = 5, 0.01  # with this share of the widest sigma
# A class under _MINOR of the samples is a spike if it has so small a share of a sigma around it.
_MINOR, _SPIKE_ON_FLOOR, _SPIKE = 0.25, 0.03, 1e-6
_INSIDE = 3  # sigmas from a mean
_LEAST_UNCENSORED = 5  # samples of a class that is mostly censored
_MOST_BACKGROUND = 0.1  # of those, beyond the next class
_COLLAPSED = 0.8  # the share of a class that one value holds if the class has collapsed on it


def is_inside_wider(model: Array, ratio: Any) -> Array:
    """Whether each class lies inside another, and has under this ratio of that one's sigma."""
    _, mu, sigma = model
    is_inside = abs(mu - mu[:, None]) < _INSIDE * sigma[:, None]
    return np.asarray((is_inside & (sigma < ratio * sigma[:, None])).any(axis=0))


def _hides_a_class(data: Standardised, model: Array, held: Array) -> bool:
    """Whether an outer class lies in the censored ranges, of which the data give only the weights.
    Then nothing of it is seen, or just a flat tail that serves as a background to the others."""
    (_, mu, sigma), samples = model, data.samples
    edges = np.where(
        samples.is_censored[[0, -1]], [samples.upper[0], samples.lower[-1]], [-np.inf, np.inf]
    )
    for own, inner, inwards in (0, 1, 1), (-1, -2, -1):
        if not samples.is_censored[own]:
            continue
        scores = (np.r_[edges[::inwards], mu[inner]] - mu[own]) / sigma[own] * inwards
        within, at_other_end, background = (math.erfc(z * math.sqrt(0.5)) / 2 for z in scores)
        uncensored = within - at_other_end
        is_unseen = held[own] * uncensored < _LEAST_UNCENSORED
        if uncensored < 0.5 and (is_unseen or background > _MOST_BACKGROUND * uncensored):
            return True
    return False


def is_degenerate(data: Standardised, model: Array, equal_sigma: bool) -> bool:
    prior, _, sigma = model
    held = prior * data.summary.total
    with_controls = held + ([own.total if own else 0 for own in data.controls] or 0)
    is_tiny = with_controls < (_LEAST_HELD_WITH_EQUAL_SIGMAS if equal_sigma else _LEAST_HELD)
    is_tiny |= (with_controls < _LEAST_NARROW_HELD) & (sigma < _NARROW * sigma.max())
    # One value can be a class, as dark counts of 0 are, but not a minor one in the midst of a far
    # wider class: that is saturation or rounding.
    ratio = np.where(sigma <= data.floor, _SPIKE_ON_FLOOR, _SPIKE)
    is_spike = (prior < _MINOR) & is_inside_wider(model, ratio)
    return bool((is_tiny | is_spike).any()) or _hides_a_class(data, model, held)


def shares_held(data: Standardised, model: Array, i: int) -> tuple[Array, Array]:
    """How much of each class's weight, and of its variance, value i holds."""
    points, ranges, _ = data.samples.take([i]).evidence()
    (sums,) = of_classes(mixture_sums(points, ranges, model[None]), model.shape[1])
    weights = model[0] * data.summary.total
    return sums[:, 0] / weights, (sums[:, 0] + sums[:, 2]) / weights


def count_collapsed(data: Standardised, model: Array, of_range: float = np.inf) -> int:
    """How many classes have collapsed on a tie: on one that counts as a point, on a finite range
    that holds more than `of_range` of them, or as far as the floor allows inside a wider one."""
    (prior, _, sigma), samples = model, data.samples
    # The floor keeps such a class from narrowing, so it seems to hold the next levels too.
    has_collapsed = (sigma <= data.floor) & is_inside_wider(model, 1)
    least = np.fmax(_COLLAPSED * prior.min() * data.summary.total, TIE)
    for i in np.flatnonzero((samples.weights >= least) & ~samples.is_censored).tolist():
        is_range = samples.upper[i] - samples.lower[i] > LEAST_WIDTH
        has_collapsed |= shares_held(data, model, i)[0] > (of_range if is_range else _COLLAPSED)
    return int(has_collapsed.sum())
