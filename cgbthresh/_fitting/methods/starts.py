"""The fixed models from which a mixture fit sets out."""

import math

import numpy as np

from ... import _backend
from ..._types import Array, Histogram

_SCATTERED = 10
_NARROWEST, _WIDEST = 0.4, 1.4  # sigmas of classes that start one inside the other
# Two sides that keep less of the variance are plainly the classes. Those of a flat top keep 0.25.
_MOST_WITHIN = 0.22
# They need no other start at all if they keep a little more, and each has samples enough to show
# that it is one class: neither skewed nor flat nor peaked.
_MOST_WITHIN_NORMAL, _LEAST_SIDE, _MOST_SKEW, _MOST_EXCESS = 0.28, 100, 0.7, 0.7
_DENSEST = 0.25  # the share of the samples at which a narrow class starts


def _of_runs(bins: Histogram, squares: Array, starts: Array) -> Array:
    """One class for each run of bins. `starts` has the shape (problems, models, K - 1)."""
    # Each run keeps at least one bin.
    spare = np.arange(1, starts.shape[2] + 1)
    slack = np.clip(starts - spare, 0, (bins.lengths - len(spare) - 1)[:, None, None])
    starts = np.maximum.accumulate(slack, axis=2) + spare
    terms = np.array([bins.weights, bins.weights * bins.values, bins.weights * bins.values**2])
    terms[2] += squares
    up_to = terms.cumsum(axis=2)[:, :, None]
    inner = np.take_along_axis(up_to, np.maximum(starts - 1, 0)[None], 3)
    whole = np.broadcast_to(up_to[..., -1:], (*inner.shape[:3], 1))
    weight, first, second = np.diff(inner, axis=3, prepend=0, append=whole)
    weight = np.maximum(weight, 1e-15 * whole[0])
    mu = first / weight
    sigma = np.sqrt(np.maximum(second / weight - mu**2, 0))
    return np.stack([weight / weight.sum(axis=2, keepdims=True), mu, sigma], axis=2)


def _densest(bins: Histogram, shares: Array) -> Array:
    """A class on the shortest of several stretches that each hold the same share of the samples."""
    marks = np.linspace(0, 1, round(2 / _DENSEST) + 1) - 1e-9
    quantiles = np.take_along_axis(bins.values, (shares[:, None] < marks[:, None]).sum(axis=2), 1)
    widths = quantiles[:, 2:] - quantiles[:, :-2]
    rows, first = np.arange(len(widths)), widths.argmin(axis=1)
    prior = np.full(len(rows), _DENSEST)
    return np.stack([prior, quantiles[rows, first + 1], widths[rows, first] / 2], axis=1)


def _has_normal_sides(bins: Histogram, split: Array, model: Array, unit: Array) -> Array:
    above = np.arange(bins.values.shape[1]) >= split
    weights = np.stack([~above, above], axis=1) * bins.weights[:, None]
    with np.errstate(all="ignore"):
        z = (bins.values[:, None] - model[:, 1, :, None]) / model[:, 2, :, None]
        held, cubes = weights.sum(axis=2), weights * z * z * z
        skew, excess = cubes.sum(axis=2) / held, (cubes * z).sum(axis=2) / held - 3
    is_normal = (abs(skew) < _MOST_SKEW) & (abs(excess) < _MOST_EXCESS)
    return np.asarray((is_normal & (held >= _LEAST_SIDE * unit[:, None])).all(axis=1))


def starting_models(
    bins: Histogram,
    squares: Array,
    floor: Array,
    unit: Array,
    n_classes: int,
    equal_sigma: bool,
    threads: int | None,
) -> Array:
    """Priors, means and sigmas for standardised points, in the shape (problems, models, 3, K).

    A start that is not worth trying is NaN.
    """
    # The minimum-error split finds uneven levels, and the least-squares one is the best k-means.
    splits = [
        _backend.active.partition(bins, squares, n_classes, least_variances, threads)
        for least_variances in (floor**2, None)
    ]
    even = np.arange(1, n_classes) / n_classes
    shares = bins.weights.cumsum(axis=1) / bins.weights.sum(axis=1, keepdims=True)
    quantile_sets = [even, even**3, 1 - even[::-1] ** 3]  # the last two try a class in each tail
    if n_classes > 2:  # more classes have more maxima; squares of an irrational scatter evenly
        scattered = np.arange(1, _SCATTERED * len(even) + 1) ** 2 * math.sqrt(2) % 1
        quantile_sets += list(np.sort(scattered.reshape(_SCATTERED, -1), axis=1))
    for quantiles in quantile_sets:
        splits.append((shares[:, None] < quantiles[:, None] + 1e-9).sum(axis=2))
    models = _of_runs(bins, squares, np.stack(splits, axis=1))
    within = (models[:, 1, 0] * models[:, 1, 2] ** 2).sum(axis=1)
    is_plain = (within < _MOST_WITHIN_NORMAL) & (n_classes == 2)
    if is_plain.any():
        is_plain &= _has_normal_sides(bins, splits[1], models[:, 1], unit)
    if equal_sigma:
        variance = (models[:, :, 0] * models[:, :, 2] ** 2).sum(axis=2, keepdims=True)
        models[:, :, 2] = np.sqrt(variance)
    else:  # no split resembles a narrow class inside a wide one
        nested = np.zeros((len(models), 2, 3, n_classes))
        nested[:, :, 0] = [[1 / n_classes], [(1 - _DENSEST) / (n_classes - 1)]]
        nested[:, :, 2] = _NARROWEST * (_WIDEST / _NARROWEST) ** (
            np.arange(n_classes) / (n_classes - 1)
        )
        is_clear = (within < _MOST_WITHIN) & (n_classes == 2)
        if not is_clear.all():
            nested[:, 1, :, 0] = _densest(bins, shares)
        nested[is_clear, 1] = np.nan
        models = np.hstack([models, nested])
    models[:, :, 2] = np.maximum(models[:, :, 2], floor[:, None, None])
    models[is_plain, 2:] = np.nan
    return np.ascontiguousarray(models)
