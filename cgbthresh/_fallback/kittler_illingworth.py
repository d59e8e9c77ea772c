"""Kittler and Illingworth's threshold of a histogram."""

from typing import NamedTuple

import numpy as np

from .._types import Status
from .histograms import Bins, Points, best_split, standardised
from .invalid import InvalidProblem

_FEWEST_LEVELS = 4  # with fewer, some side has to be one value
_LEAST_SIDE = 0.001  # a smaller share of the pixels is hardly a class
_ONE_VALUE = 0.95  # a side holds at least two levels, so it is never quite one value


class Cut(NamedTuple):
    cut: float
    is_marginal: bool  # whether it only sets apart an end value or very few samples


def minimum_error_cut(data: Points) -> Cut:
    count, weights = len(data.values), data.weights
    if count < 2:
        raise InvalidProblem(Status.CONSTANT if count else Status.NO_SAMPLES)
    scores, summary = standardised(data)
    # A side needs two bins to have a variance. With too few, each is spread over the least step.
    least_variance = summary.step**2 / 12 if count < _FEWEST_LEVELS else 0
    start = max(*best_split(Bins(scores, weights, np.zeros(count)), 2, least_variance), 1)
    sides = np.array([weights[:start].sum(), weights[start:].sum()])
    is_one_value = (count >= _FEWEST_LEVELS) & (weights[[0, -1]] >= _ONE_VALUE * sides)
    is_marginal = (sides < _LEAST_SIDE * summary.total) | is_one_value
    return Cut(data.values[start - 1], bool(is_marginal.any()))
