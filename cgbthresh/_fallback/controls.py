"""The controls of a mixture, on their scale. src/fitting/controls.c is the same.

Each adds the log-density of its own class to the likelihood, and nothing about the priors. One that
lies further out in its class than any of so many should is left out, so wrong ones do little harm.
"""

from collections.abc import Sequence

import numpy as np

from .._types import Array, Status
from .histograms import Points, histogram_of, number_of_median
from .invalid import InvalidProblem
from .observed import Observed, Problem, check_domain, put_on_scale
from .outliers import reach_of

_QUARTILES_IN_SIGMAS = 1.349


def check_order(controls: Sequence[Points]) -> None:
    """By their medians, which a few wrong ones do not move."""
    medians = [x[number_of_median(weights)] for x, weights in controls if len(x)]
    if (np.diff(medians) < 0).any():
        raise InvalidProblem(Status.REVERSED_CONTROLS)


def observe_controls(problem: Problem) -> list[Observed | None]:
    """For each class. One weighs as much as a sample, and none lies in a histogram's bin."""
    check_order(problem.controls)
    observed = []
    for x, weights in problem.controls:
        data = histogram_of(x.clip(problem.low, problem.high), weights)
        if len(x):
            check_domain(problem, data, Status.CONTROL_OUTSIDE_DOMAIN)
        observed.append(put_on_scale(problem._replace(edges=None), data) if len(x) else None)
    return observed


def median_of(controls: Observed) -> float:
    return float(controls.values[number_of_median(controls.weights)])


def near(controls: Observed, mu: float, sigma: float) -> Observed:
    """Those that such a class could have, and at least their median."""
    reach, median = sigma * reach_of(controls.weights.sum()), median_of(controls)
    low, high = np.fmin(mu - reach, median), np.fmax(mu + reach, median)
    return controls.take(~((controls.values < low) | (controls.values > high)))


def near_each_other(controls: Observed) -> Observed:
    """Before any class is known."""
    up_to: Array = controls.weights.cumsum()
    low, high = controls.values[up_to.searchsorted(up_to[-1] * np.array([0.25, 0.75]))]
    # By the nearer quartile, since among a few controls the other may be a fill value.
    median = median_of(controls)
    return near(controls, median, 2 * min(high - median, median - low) / _QUARTILES_IN_SIGMAS)
