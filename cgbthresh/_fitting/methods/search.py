"""The best non-degenerate likelihood maximum: all starts on a histogram, the best on the data."""

import math
from typing import NamedTuple

import numpy as np

from ... import _backend
from ..._math import newton
from ..._types import Array, Histogram
from ..data.histogram import Summary, coarsened
from .starts import starting_models

# Up to this many points times classes squared, a search is over too soon to share out or interrupt.
_MOST_FOR_ONE_THREAD = 1 << 17


class Maxima(NamedTuple):
    """In standardised units, with the classes in order of mean."""

    models: Array  # (problems, 3, K): priors, means and sigmas
    log_likelihood: Array  # less its constant
    converged: Array
    information: Array


def sigma_floor(step: Array) -> Array:
    """What rounding to the step alone would spread; the bound keeps fourth powers finite."""
    return np.maximum(step / math.sqrt(12), 1e-50)


def in_order_of_mean(maxima: Maxima) -> Maxima:
    order = maxima.models[:, 1].argsort(axis=1, kind="stable")
    variables = (3 * order[..., None] + np.arange(3)).reshape(len(order), 3 * order.shape[1])
    information = np.take_along_axis(maxima.information, variables[:, None], 2)
    return maxima._replace(
        models=np.take_along_axis(maxima.models, order[:, None], 2),
        information=np.take_along_axis(information, variables[..., None], 1),
    )


def _maximise(
    data: Histogram,
    rows: Array,
    models: Array,
    constraints: newton.Constraints,
    threads: int | None,
) -> Maxima:
    size, backend = 3 * models.shape[2], _backend.active
    found = Maxima(
        models, np.empty(len(rows)), np.empty(len(rows), bool), np.empty((len(rows), size, size))
    )
    large = data.lengths[rows] * models.shape[2] ** 2 > _MOST_FOR_ONE_THREAD
    for is_large in set(large.tolist()):
        some = np.flatnonzero(large == is_large)
        moved, own_rows = models[some], rows[some]
        if is_large:
            results = newton.maximise(
                lambda i, at, r=own_rows: backend.mixture_sums(data, None, r[i], at, threads),  # type: ignore[misc]
                moved,
                constraints.of(some),
            )
        else:
            results = backend.maximise(data, None, own_rows, moved, constraints.of(some), threads)
        for target, values in zip(found, (moved, *results), strict=True):
            target[some] = values
    return in_order_of_mean(found)


def _merit(data: Histogram, rows: Array, found: Maxima, floor: Array, total: Array) -> Array:
    """The log-likelihood, less what a class gains by resting on a floor that is too low for it.

    That happens where the steps of the data vary, as those of log counts do.
    """
    merit = np.nan_to_num(found.log_likelihood, nan=-np.inf)
    model, c = np.nonzero(found.models[:, 2] <= floor[:, None])
    row, (prior, mu, sigma) = rows[model], found.models[model, :, c].T
    low, high = np.zeros_like(row), data.lengths[row] - 1
    while (low < high).any():  # bisect to the point that the class sits on
        middle = (low + high) // 2
        below = (data.values[row, middle] < mu - sigma) & (low < high)
        low, high = np.where(below, middle + 1, low), np.where(below, high, middle)
    around = np.clip(low[:, None] + np.arange(-3, 4), 0, data.lengths[row, None] - 1)
    gaps = np.diff(data.values[row[:, None], around], axis=1)
    local = sigma_floor(gaps.min(axis=1, where=gaps > 0, initial=1e50))
    np.subtract.at(merit, model, total[model] * prior * np.log(np.maximum(local / sigma, 1)))
    return merit


def is_sound(found: Maxima, summary: Summary, equal_sigma: bool) -> Array:
    """Converged, with no class that only wraps itself around a few samples or one tied value."""
    prior, mu, sigma = found.models.swapaxes(0, 1)
    held = prior * (summary.total / summary.unit)[:, None]
    few = (held < (0.5 if equal_sigma else 1.5)) | (
        (held < 5) & (sigma < 0.01 * sigma.max(axis=1, keepdims=True))
    )
    # One value can be a class, as dark counts of 0 are, but not a minor one in the midst of a far
    # wider class: that is saturation or rounding. The last axis is the other class.
    on_floor = sigma <= sigma_floor(summary.step)[:, None]
    narrow = sigma[..., None] < np.where(on_floor, 0.03, 1e-6)[..., None] * sigma[:, None]
    amidst = abs(mu[..., None] - mu[:, None]) < 3 * sigma[:, None]
    tie = (prior < 0.25) & (narrow & amidst).any(axis=2)
    return np.asarray(found.converged & ~(few | tie).any(axis=1))


def constraints_for(summary: Summary, equal_sigma: bool) -> newton.Constraints:
    return newton.Constraints(sigma_floor(summary.step), 0.01 * summary.unit, equal_sigma)


def best_maxima(
    data: Histogram, summary: Summary, n_classes: int, equal_sigma: bool, threads: int | None
) -> Maxima:
    """For standardised points. Where no start gives a sound fit, the best is not `converged`."""
    n_problems, width = data.values.shape
    n_bins = min(max(32 * n_classes, math.isqrt(width)), 1024)
    bins, squares = coarsened(data, n_bins, threads)
    constraints = constraints_for(summary, equal_sigma)
    floor = constraints.floor
    # A class must not pass for narrow by sitting on one bin.
    coarse_floor = np.maximum(floor, np.sqrt(squares.sum(axis=1) / summary.total))

    starts = starting_models(bins, squares, coarse_floor, n_classes, equal_sigma, threads)
    shape = starts.shape[:2]
    rows = np.repeat(np.arange(n_problems), shape[1])
    coarse_constraints = constraints._replace(floor=coarse_floor, most_steps=100).of(rows)
    coarse = _maximise(bins, rows, starts.reshape(-1, 3, n_classes), coarse_constraints, threads)
    promise = _merit(bins, rows, coarse, coarse_constraints.floor, summary.total[rows]).reshape(
        shape
    )
    order = np.argsort(-promise, axis=1, kind="stable")
    promise = np.take_along_axis(promise, order, 1)
    candidates = np.take_along_axis(coarse.models.reshape(starts.shape), order[..., None, None], 1)

    # Maxima this close on the histogram may rank the other way on the data.
    margin = 4 * summary.unit + summary.total * 4 * (n_classes / n_bins) ** 2
    best, best_merit, best_promise = None, np.empty(n_problems), np.empty(n_problems)
    for rank in range(shape[1]):
        models = candidates[:, rank]
        apart = abs(candidates[:, :rank] - models[:, None]) / models[:, None, [0, 2, 2]]
        wanted = ~(apart.max(axis=(2, 3)) < 1e-3).any(axis=1)
        if best is not None:
            wanted &= ~best.converged | (promise[:, rank] > best_promise - margin)
        rows = np.flatnonzero(wanted)
        if not rows.size:
            continue
        found = _maximise(data, rows, models[rows], constraints.of(rows), threads)
        found = found._replace(converged=is_sound(found, summary.rows(rows), equal_sigma))
        merit = _merit(data, rows, found, floor[rows], summary.total[rows])
        if best is None:
            best, wins = found, np.ones(n_problems, bool)
        else:
            was_sound = best.converged[rows]
            higher = merit > best_merit[rows] + 1e-11 * summary.total[rows]
            wins = np.where(found.converged == was_sound, higher, found.converged)
        best_merit[rows[wins]], best_promise[rows[wins]] = merit[wins], promise[rows[wins], rank]
        for target, values in zip(best, found, strict=True):
            target[rows[wins]] = values[wins]
    assert best is not None
    return best
