"""The fixed models from which a search sets out, for standardised bins."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._types import Array
from .histograms import Bins, best_split
from .newton import Constraints

_N_SCATTERED = 10
_NARROWEST, _WIDEST = 0.4, 1.4  # sigmas of classes that start one inside the other
_DENSEST = 0.25  # the share of the samples at which a narrow class starts
# Two sides that keep less of their variance are plainly the classes. Those of a flat top keep 0.25.
_MOST_WITHIN = 0.22
# They need no other start at all if they keep a little more, and each has samples enough to show
# that it is one class: neither skewed nor flat nor peaked.
_MOST_WITHIN_NORMAL, _LEAST_SIDE, _MOST_SKEW, _MOST_EXCESS = 0.28, 100, 0.7, 0.7
_NUDGE = 1e-9  # keeps a quantile off the share at which a bin ends
_LEAST_PRIOR = 1e-15


def _runs(bins: Bins, starts: Sequence[int]) -> list[Bins]:
    """`starts` has the first bin of each run but the first. They move so that each keeps a bin."""
    bounds, count = [0], len(bins.means)
    for c, start in enumerate(starts):
        bounds.append(min(max(start, bounds[-1] + 1), count - len(starts) + c))
    pairs = itertools.pairwise(np.maximum([*bounds, count], 0))
    return [Bins(*(field[start:stop] for field in bins)) for start, stop in pairs]


def _model_of_runs(bins: Bins, starts: Sequence[int]) -> Array:
    total, classes = bins.weights.sum(), []
    for x, weights, squares in _runs(bins, starts):
        weight = max(weights.sum(), _LEAST_PRIOR * total)
        mu, square = (weights * x).sum() / weight, (weights * x * x + squares).sum() / weight
        classes.append((weight / total, mu, np.sqrt(max(square - mu * mu, 0))))
    return np.array(classes).T


def _variance_within(model: Array) -> float:
    return float((model[0] * model[2] ** 2).sum())


def _most_within_pairs(model: Array) -> float:
    """The greatest share of two neighbouring classes' variance that lies within them."""
    (prior, mu, _), each = model, model[0] * model[2] ** 2
    within = each[:-1] + each[1:]
    between = prior[:-1] * prior[1:] / (prior[:-1] + prior[1:]) * np.diff(mu) ** 2
    return float(np.fmax.reduce(within / (within + between), initial=0))


def _bins_below(bins: Bins, shares: Any) -> Array:
    """How many bins end below each share of the weight."""
    return np.asarray(bins.weights[:-1].cumsum().searchsorted(shares * bins.weights.sum()))


def _has_normal_sides(bins: Bins, starts: Sequence[int], model: Array) -> bool:
    for (x, weights, _), (_, mu, sigma) in zip(_runs(bins, starts), model.T, strict=True):
        held, z = weights.sum(), (x - mu) / sigma
        skew, excess = (weights * z**3).sum() / held, (weights * z**4).sum() / held - 3
        if not (held >= _LEAST_SIDE and abs(skew) < _MOST_SKEW and abs(excess) < _MOST_EXCESS):
            return False
    return True


def _quantile_sets(n_classes: int) -> Iterator[Array]:
    """Even ones, a class in each tail, and then squares times an irrational, which scatter."""
    bounds = np.arange(1, n_classes)
    even = bounds / n_classes
    yield from (even, even**3, 1 - (1 - even) ** 3)
    for i in range(_N_SCATTERED if n_classes > 2 else 0):  # more classes have more maxima
        yield np.sort((i * (n_classes - 1) + bounds) ** 2 * np.sqrt(2) % 1)


def _nested(n_classes: int) -> Array:
    sigmas = np.geomspace(_NARROWEST, _WIDEST, n_classes)
    return np.array([np.full(n_classes, 1 / n_classes), np.zeros(n_classes), sigmas])


def _nested_at_densest(bins: Bins, n_classes: int) -> Array:
    """The first class is on the shortest of several stretches that each hold the same share."""
    shares = np.arange(0, 1 + _NUDGE, _DENSEST / 2)
    marks, model = bins.means[_bins_below(bins, shares - _NUDGE)], _nested(n_classes)
    first = (marks[2:] - marks[:-2]).argmin()
    model[0] = (1 - _DENSEST) / (n_classes - 1)
    model[:, 0] = _DENSEST, marks[first + 1], (marks[first + 2] - marks[first]) / 2
    return model


def starting_models(bins: Bins, n_classes: int, constraints: Constraints, thorough: bool) -> Array:
    """A brief search has only the two best splits as starts."""
    # The minimum-error split finds uneven levels, and the least-squares one is the best k-means.
    splits = [best_split(bins, n_classes, constraints.floor**2), best_split(bins, n_classes)]
    models = [_model_of_runs(bins, starts) for starts in splits]
    within = _most_within_pairs(models[1])
    is_plain = within < _MOST_WITHIN_NORMAL and _has_normal_sides(bins, splits[1], models[1])
    if thorough and not is_plain:
        for shares in _quantile_sets(n_classes):
            models.append(_model_of_runs(bins, _bins_below(bins, shares + _NUDGE).tolist()))
        if n_classes > 2:  # with all bins counted alike, a far group gets a class however small
            level = Bins(bins.means, np.ones_like(bins.means), np.zeros_like(bins.means))
            models.append(_model_of_runs(bins, best_split(level, n_classes)))
        if not constraints.equal_sigma:  # no split resembles a narrow class inside a wide one
            models.append(_nested(n_classes))
            if n_classes > 2 or not within < _MOST_WITHIN:
                models.append(_nested_at_densest(bins, n_classes))
    for model in models:
        sigmas = np.sqrt(_variance_within(model)) if constraints.equal_sigma else model[2]
        model[2] = np.fmax(sigmas, constraints.floor)
    return np.array(models)
