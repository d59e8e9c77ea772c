"""The way to a likelihood maximum: EM while its steps are long, then damped Newton.

src/fitting/maximise.c gives the reasons. Each class has three variables: its log weight, its mean
in its own sigmas, and its log sigma. Several starts run side by side, along the first axis.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._types import Array
from .histograms import Points, Ranges
from .likelihood import control_sums, mixture_sums, of_classes, of_products
from .observed import Evidence

LEAST_PRIOR = 1e-13  # stands for 0, from which no step could raise a class again
_LONG_STEP = 0.1  # in those variables; EM takes the longer ones
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-7, 1e-10, 1e12
_RAISED_DAMPING = 1e-4  # the least after a step has failed
_SLIGHT_DAMPING = 1e-6  # below it, a step is Newton's own
_LAST_GAIN, _LAST_DAMPED_GAIN = 1e-13, 1e-22  # for each sample
# Of the log-likelihood, relative to it. A mass is a difference, with fewer digits than a density.
_ROUNDING, _ROUNDING_OF_MASSES = 1e-14, 1e-12


class Constraints(NamedTuple):
    """On the search for a mixture's maximum."""

    floor: float  # of the sigmas
    least_weight: float  # a class that holds less has vanished
    equal_sigma: bool
    most_steps: int
    only_priors: bool = False  # whether the means and sigmas stay as they are


def _expand(
    models: Array, sums: Array, n_controls: Array, constraints: Constraints
) -> tuple[Array, Array, Array]:
    """The gradient, the curvature that EM assumes, and the observed information."""
    n_classes, size = models.shape[2], 3 * models.shape[2]
    s = of_classes(sums, n_classes)
    expected = (s[..., 0] - n_controls).sum(axis=1, keepdims=True) * models[:, 0]
    own = s[..., [[0, 1, 2], [1, 2, 3], [2, 3, 4]]]
    own[..., 0, 0] -= expected
    gradient = own[..., 0, :].reshape(-1, size).copy()
    gradient[:, ::3] -= n_controls
    if constraints.only_priors:  # whose steps are not in logs
        own[..., 0, 0] = 0
    curvature = (np.maximum(s[..., 0], expected)[..., None] * [1, 1, 2]).reshape(-1, size)
    information = of_products(sums, n_classes).copy()
    for c in range(n_classes):
        information[:, 3 * c : 3 * c + 3, 3 * c : 3 * c + 3] -= own[:, c]
    free = np.ones(gradient.shape, bool)
    if constraints.equal_sigma:  # the first class's sigma stands for all
        for array in (gradient, curvature, information, information.swapaxes(1, 2)):
            array[:, 2] = array[:, 2::3].sum(axis=1)
        free[:, 5::3] = False
    free[:, 2::3] &= (models[:, 2] > constraints.floor) | (gradient[:, 2::3] >= 0)
    free[:, ::3] = (models[:, 0] > LEAST_PRIOR) | (gradient[:, ::3] >= 0)
    if constraints.only_priors:
        free[:, 1::3] = free[:, 2::3] = False
    return gradient * free, curvature, information * (free[:, None] & free[..., None])


def _cholesky_solve(matrices: Array, vectors: Array) -> Array:
    """NaN where a matrix is not positive definite.

    Not LAPACK's, which fails them all for one matrix and starts threads of its own.
    """
    lower, x = np.zeros_like(matrices), vectors.copy()
    for j in range(x.shape[1]):
        rest = matrices[:, j:, j] - np.einsum("mik,mk->mi", lower[:, j:, :j], lower[:, j, :j])
        lower[:, j:, j] = rest / np.sqrt(rest[:, :1])
        x[:, j] /= lower[:, j, j]
        x[:, j + 1 :] -= lower[:, j + 1 :, j] * x[:, j, None]
    for j in reversed(range(x.shape[1])):
        x[:, j] /= lower[:, j, j]
        x[:, :j] -= lower[:, j, :j] * x[:, j, None]
    return x


def _solve(
    gradient: Array, curvature: Array, information: Array, damping: Array, wanted: Array
) -> tuple[Array, Array]:
    """Newton's steps, and the damping, raised as far as it takes to make them go uphill."""
    steps, todo = np.zeros_like(gradient), np.flatnonzero(wanted)
    while todo.size:
        diagonal = (damping[todo, None] * curvature[todo])[..., None] * np.eye(steps.shape[1])
        found = _cholesky_solve(information[todo] + diagonal, gradient[todo])
        solved = np.isfinite(found).all(axis=1)
        steps[todo[solved]], todo = found[solved], todo[~solved]
        damping[todo] = np.maximum(4 * damping[todo], _RAISED_DAMPING)
        todo = todo[damping[todo] < _MOST_DAMPING]
    return steps, damping


def _with_priors(models: Array, weights: Array) -> Array:
    return np.stack([weights / weights.sum(axis=1, keepdims=True), *models.swapaxes(0, 1)[1:]], 1)


def _newton_step(models: Array, steps: Array, constraints: Constraints) -> Array:
    if constraints.only_priors:
        return _with_priors(models, np.maximum(models[:, 0] * (1 + steps[:, ::3]), 0))
    steps = steps / np.maximum(abs(steps).max(axis=1, keepdims=True), 1)
    prior = models[:, 0] * np.exp(steps[:, 0::3])
    mu = models[:, 1] + models[:, 2] * steps[:, 1::3]
    sigma = models[:, 2] * np.exp(steps[:, 2:3] if constraints.equal_sigma else steps[:, 2::3])
    return np.stack([prior / prior.sum(axis=1, keepdims=True), mu, sigma], axis=1)


def _em_step(models: Array, sums: Array, n_controls: Array, constraints: Constraints) -> Array:
    weight, first, second = of_classes(sums, models.shape[2]).transpose(2, 0, 1)[:3]
    stepped, shift = _with_priors(models, weight - n_controls), first / weight
    if constraints.only_priors:
        return stepped
    variance = models[:, 2] ** 2 * np.maximum(1 + second / weight - shift**2, 0)
    if constraints.equal_sigma:
        shares = weight / weight.sum(axis=1, keepdims=True)
        variance[:] = (shares * variance).sum(axis=1, keepdims=True)
    stepped[:, 1], stepped[:, 2] = models[:, 1] + models[:, 2] * shift, np.sqrt(variance)
    return stepped


def maximise(
    points: Points,
    ranges: Ranges,
    models: Array,
    constraints: Constraints,
    controls: Sequence[Evidence | None] = (),
) -> tuple[Array, Array, Array]:
    """Move the models to maxima. Returns log-likelihoods, convergence and information."""

    def sums_at(models: Array) -> Array:
        sums = mixture_sums(points, ranges, models)
        return sums + control_sums(controls, models) if controls else sums

    count, _, n_classes = models.shape
    n_controls = np.array([own.total if own else 0 for own in controls] or [0] * n_classes)
    floor, damping = constraints.floor, np.full(count, _FIRST_DAMPING)
    rounding = _ROUNDING_OF_MASSES if ranges.weights.size or controls else _ROUNDING
    sums, active = sums_at(models), np.arange(count)
    total = of_classes(sums, n_classes)[..., 0].sum(axis=1)
    converged, information = np.zeros(count, bool), np.zeros((count, 3 * n_classes, 3 * n_classes))

    for _ in range(constraints.most_steps):
        held = of_classes(sums[active], n_classes)[..., 0].min(axis=1)
        active = active[(held >= constraints.least_weight) & (damping[active] < _MOST_DAMPING)]
        if not active.size:
            break
        at, own_sums = models[active], sums[active]
        gradient, curvature, observed = _expand(at, own_sums, n_controls, constraints)
        pull = gradient if constraints.only_priors else abs(gradient)
        use_em = np.asarray((pull > _LONG_STEP * curvature).any(axis=1))
        steps, raised = _solve(gradient, curvature, observed, damping[active], ~use_em)
        information[active], damping[active] = observed, raised
        trial = _newton_step(at, steps, constraints)
        trial[use_em] = _em_step(at, own_sums, n_controls, constraints)[use_em]
        trial[:, 0] = np.maximum(trial[:, 0], LEAST_PRIOR)
        trial[:, 2] = np.maximum(trial[:, 2], floor)

        # Newton's step is the distance to the maximum, so the last needs no check.
        gain = (gradient * steps).sum(axis=1)
        enough = total[active] * np.where(raised < _SLIGHT_DAMPING, _LAST_GAIN, _LAST_DAMPED_GAIN)
        done = ~use_em & (raised < _MOST_DAMPING) & (gain < enough)
        models[active[done]], converged[active[done]] = trial[done], True
        sums[active[done], 0] += gain[done] / 2
        active, trial, use_em = active[~done], trial[~done], use_em[~done]

        trial_sums, before = sums_at(trial), sums[active, 0]
        better = use_em | (trial_sums[:, 0] >= before - rounding * (total[active] + abs(before)))
        models[active[better]], sums[active[better]] = trial[better], trial_sums[better]
        lowered = np.maximum(damping[active] / 6, _LEAST_DAMPING)
        damping[active] = np.where(
            better, lowered, np.maximum(8 * damping[active], _RAISED_DAMPING)
        )
    return sums[:, 0], converged, information
