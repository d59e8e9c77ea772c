"""find_threshold for one problem: the scorer picks the split, and Gaussians place the cut if they
fit. src/fitting/find_threshold.c is the same."""

from typing import NamedTuple

import numpy as np

from .._math.transforms import LINEAR, Scale
from .._types import Array, Status
from .candidates import axes_of, candidates_of, levels_of
from .crossing import TwoClasses, cells_of, fit_crossing
from .features import features_of
from .histograms import Points
from .invalid import InvalidProblem
from .observed import Problem
from .scorer import scores_of
from .sides import constant, described, without_outliers

_SEPARATED = 0.8  # the least chance of two classes at which they count as shown
_AS_GOOD = 0.5  # of the best cut's confidence; the Gaussians may move the cut among those with more
_TOSS_UP = 0.5


class Found(NamedTuple):
    """The arrays of one model of a Fit, and its scale."""

    kind: int
    cofactor: float
    equal_sigma: bool
    n: Array
    mu: Array
    sigma: Array
    information: Array
    log_likelihood: float
    counts: bool
    converged: bool
    only_describes: bool
    separated: bool
    confidence: float


@np.errstate(all="ignore")
def candidate_features(values: Array, counts: Array) -> tuple[Array, Array]:
    """A row of features for each candidate cut, and how many values lie below it."""
    levels = levels_of(Points(values, counts))
    axes = axes_of(levels)
    below = candidates_of(levels, axes)
    return features_of(levels, axes, below), levels.last[below] + 1


def _chance(log_odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def _as_good(values: Array, n_lower: Array, good: Array, best: int) -> tuple[float, float]:
    """The stretch around the best candidate that reaches up to the nearest poor ones."""
    poor = np.flatnonzero(good < _AS_GOOD * good[best])
    first = max(n_lower[poor[poor < best]], default=0)
    stop = min(n_lower[poor[poor > best]], default=len(values))
    return values[first], values[stop - 1]


def _placed(
    samples: Points, n_lower: int, ends: tuple[float, float], limits: tuple[float, float]
) -> tuple[TwoClasses, bool]:
    """The model, and whether it only describes the sides."""
    kept, n_lower = without_outliers(samples, n_lower)
    if (cells := cells_of(kept, n_lower)) is None:
        return described(kept, n_lower, Scale(), 0), True
    scale, gaussians = fit_crossing(cells, ends, limits)
    if gaussians is None:
        return described(kept, n_lower, scale, cells.edges[0] / 2), True
    return gaussians, False


def _found(problem: Problem, model: TwoClasses, describes: bool, two: float, good: float) -> Found:
    """Samples become weights again."""
    return Found(
        *model.scale,
        model.equal_sigma,
        model.n * problem.unit,
        model.mu,
        model.sigma,
        model.information * problem.unit,
        model.log_likelihood * problem.unit,
        counts=problem.are_whole and model.scale.kind != LINEAR,
        converged=len(problem.data.values) > 1,
        only_describes=describes,
        separated=two >= _SEPARATED,
        confidence=min(two, good),
    )


def find_threshold(problem: Problem, may_be_counts: bool) -> Found:
    values, counts = samples = Points(problem.data.values, problem.data.weights / problem.unit)
    if not len(values):
        raise InvalidProblem(Status.NO_SAMPLES)
    if np.isinf(problem.data.weights.sum() / problem.unit):
        raise InvalidProblem(Status.INFINITE_WEIGHT)
    if len(values) == 1:
        return _found(problem, constant(values[0], counts[0]), True, 0, 0)

    features, n_lower = candidate_features(values, counts)
    scores = scores_of(features)
    best, good = int(scores.best.argmax()), _chance(scores.good)
    two = float(_chance(scores.two[best]))
    # One class of rare counts has only 0 and 1 too, and no shape could tell it from two.
    if may_be_counts and problem.are_whole and values[-1] - values[0] == 1:
        two = min(two, _TOSS_UP)
    ends = _as_good(values, n_lower, good, best)
    model, describes = _placed(samples, n_lower[best], ends, (problem.low, problem.high))
    return _found(problem, model, describes, two, good[best])
