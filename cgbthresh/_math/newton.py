"""The method of src/fitting/maximise.c, which explains it, for whole batches in NumPy.

It asks for the sums over the data through a function, so it serves the fallback, single problems
that are worth several threads, and data that is not in memory.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._types import Array


class Constraints(NamedTuple):
    floor: Array  # of the sigmas of each model
    least_weight: Array  # a class that holds less has vanished
    equal_sigma: bool
    most_steps: int = 300
    rounding: float = 1e-14  # of the log-likelihood, relative to it

    def of(self, models: Array) -> "Constraints":
        return self._replace(floor=self.floor[models], least_weight=self.least_weight[models])


def _class_sums(sums: Array, n_classes: int) -> Array:
    return sums[:, 1 : 1 + 5 * n_classes].reshape(-1, n_classes, 5)


def _expand(models: Array, sums: Array, constraints: Constraints) -> tuple[Array, Array, Array]:
    """The gradient, the curvature that EM assumes, and the observed information."""
    n_classes, size = models.shape[2], 3 * models.shape[2]
    s = _class_sums(sums, n_classes)
    expected = s[..., 0].sum(axis=1, keepdims=True) * models[:, 0]
    own = s[..., [[0, 1, 2], [1, 2, 3], [2, 3, 4]]]
    own[..., 0, 0] -= expected
    gradient = own[..., 0, :].reshape(-1, size)
    curvature = (np.maximum(s[..., 0], expected)[..., None] * [1, 1, 2]).reshape(-1, size)
    information = sums[:, 1 + 5 * n_classes :].reshape(-1, size, size).copy()
    for c in range(n_classes):
        information[:, 3 * c : 3 * c + 3, 3 * c : 3 * c + 3] -= own[:, c]
    free = np.ones(gradient.shape, bool)
    if constraints.equal_sigma:
        for array in (gradient, curvature, information, information.swapaxes(1, 2)):
            array[:, 2] = array[:, 2::3].sum(axis=1)
        free[:, 5::3] = False
    free[:, 2::3] &= (models[:, 2] > constraints.floor[:, None]) | (gradient[:, 2::3] >= 0)
    return gradient * free, curvature, information * (free[:, None] & free[..., None])


def _cholesky_solve(matrices: Array, vectors: Array) -> Array:
    """NaN where a matrix is not positive definite.

    Not LAPACK's, which fails the whole batch for one matrix and starts threads of its own.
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
        damping[todo] = np.maximum(4 * damping[todo], 1e-4)
        todo = todo[damping[todo] < 1e12]
    return steps, damping


def _newton_step(models: Array, steps: Array, constraints: Constraints) -> Array:
    steps = steps / np.maximum(abs(steps).max(axis=1, keepdims=True), 1)
    prior = models[:, 0] * np.exp(steps[:, 0::3])
    sigma = models[:, 2] * np.exp(steps[:, 2:3] if constraints.equal_sigma else steps[:, 2::3])
    mu = models[:, 1] + models[:, 2] * steps[:, 1::3]
    return np.stack([prior / prior.sum(axis=1, keepdims=True), mu, sigma], axis=1)


def _em_step(models: Array, sums: Array, constraints: Constraints) -> Array:
    weight, first, second = np.moveaxis(_class_sums(sums, models.shape[2]), 2, 0)[:3]
    prior, shift = weight / weight.sum(axis=1, keepdims=True), first / weight
    variance = models[:, 2] ** 2 * np.maximum(1 + second / weight - shift**2, 0)
    if constraints.equal_sigma:
        variance[:] = (prior * variance).sum(axis=1, keepdims=True)
    return np.stack([prior, models[:, 1] + models[:, 2] * shift, np.sqrt(variance)], axis=1)


def maximise(
    sums_at: Callable[[Array, Array], Array], models: Array, constraints: Constraints
) -> tuple[Array, Array, Array]:
    """Move `models`, of shape (n, 3, K), to maxima. `sums_at` takes their indices and values.

    Returns their log-likelihoods, whether they converged, and their information.
    """
    count, _, n_classes = models.shape
    active = np.arange(count)
    sums, damping = sums_at(active, models), np.full(count, 1e-7)
    total = _class_sums(sums, n_classes)[..., 0].sum(axis=1)
    converged, information = np.zeros(count, bool), np.zeros((count, 3 * n_classes, 3 * n_classes))
    for _ in range(constraints.most_steps):
        held = _class_sums(sums[active], n_classes)[..., 0].min(axis=1)
        active = active[(held >= constraints.least_weight[active]) & (damping[active] < 1e12)]
        if not active.size:
            break
        at, own = models[active], constraints.of(active)
        with np.errstate(all="ignore"):
            gradient, curvature, information[active] = _expand(at, sums[active], own)
            use_em = (abs(gradient) / curvature).max(axis=1) > 0.1
            steps, raised = _solve(
                gradient, curvature, information[active], damping[active], ~use_em
            )
            damping[active] = raised
            trial = _newton_step(at, steps, own)
            trial[use_em] = _em_step(at, sums[active], own)[use_em]
            gain = (gradient * steps).sum(axis=1)
        trial[:, 2] = np.maximum(trial[:, 2], own.floor[:, None])

        done = (
            ~use_em
            & (raised < 1e12)
            & (gain < total[active] * np.where(raised < 1e-6, 1e-13, 1e-22))
        )
        models[active[done]], converged[active[done]] = trial[done], True
        sums[active[done], 0] += gain[done] / 2
        active, trial, use_em = active[~done], trial[~done], use_em[~done]
        if not active.size:
            break
        trial_sums, before = sums_at(active, trial), sums[active, 0]
        rounding = constraints.rounding * (total[active] + abs(before))
        better = use_em | (trial_sums[:, 0] >= before - rounding)
        models[active[better]], sums[active[better]] = trial[better], trial_sums[better]
        damping[active] = np.where(
            better, np.maximum(damping[active] / 6, 1e-10), np.maximum(8 * damping[active], 1e-4)
        )
    return sums[:, 0], converged, information
