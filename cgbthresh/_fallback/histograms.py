"""Steps on a Histogram; src/fitting/fitting.h says what each gives."""

from typing import Any

import numpy as np

from .._math import transforms
from .._math.transforms import Scale
from .._types import Array, Histogram


def _pool(opens: Array, width: int, *quantities: Any) -> list[Array]:
    """Row by row, the sum of each quantity over each run of columns; `opens` marks their starts."""
    runs = np.maximum(opens.cumsum(axis=1) - 1, 0) + width * np.arange(len(opens))[:, None]
    size = len(opens) * width
    return [np.bincount(runs.ravel(), q.ravel(), size).reshape(-1, width) for q in quantities]


def condense(data: Histogram, weighted: bool, threads: int | None) -> None:
    values, weights, lengths = data
    kept = np.isfinite(values) & (weights > 0 if weighted else True)
    highest = np.maximum.accumulate(np.where(kept, values, -np.inf), axis=1)
    opens = kept.copy()
    opens[:, 1:] &= values[:, 1:] > highest[:, :-1]
    counts = np.where(kept, weights if weighted else 1.0, 0)
    values[:], weights[:] = _pool(opens, values.shape[1], np.where(opens, values, 0), counts)
    lengths[:] = opens.sum(axis=1)


def standardise(data: Histogram, threads: int | None) -> Array:
    """Returns a row for each problem: shift, scale, step, total, least weight and skewness."""
    values, weights, lengths = data
    real = weights > 0
    with np.errstate(all="ignore"):
        shrink = np.ldexp(1.0, np.minimum(-np.frexp(abs(values).max(axis=1))[1] - 1, 1000))
        middle = values[np.arange(len(values)), lengths // 2 * (lengths > 1)] * shrink
        moved, total = values * shrink[:, None] - middle[:, None], weights.sum(axis=1)
        quartiles = np.take_along_axis(values, lengths[:, None] * [1, 3] // 4, 1)
        gaps, noise = np.diff(moved), 8 * np.finfo(float).eps * abs(quartiles).max(axis=1) * shrink
        step = gaps.min(axis=1, where=real[:, 1:] & (gaps > noise[:, None]), initial=np.inf)
        step = np.where(np.isinf(step), noise, step)
        mean = (weights * moved).sum(axis=1) / total
        moved -= mean[:, None]
        deviation = np.sqrt((weights * moved * moved).sum(axis=1) / total)
        deviation = np.maximum(deviation, np.finfo(float).tiny)
        np.divide(moved, deviation[:, None], out=values, where=real & (lengths > 1)[:, None])
        least = weights.min(axis=1, where=real, initial=np.inf)
        skewness = np.nan_to_num((weights * values**3).sum(axis=1) / total)
        shift, scale = (middle + mean) / shrink, deviation / shrink
        summary = shift, scale, step / deviation, total, least, skewness
    return np.where((lengths > 1)[:, None], np.stack(summary, axis=1), np.nan)


def coarsen(
    data: Histogram,
    n_bins: Array,
    directions: Array,
    bins: Histogram,
    squares: Array,
    threads: int | None,
) -> None:
    """Each row into its own number of bins, mirrored first where its direction is -1."""
    lengths, n_bins, directions = data.lengths[:, None], n_bins[:, None], directions[:, None]
    order = np.arange(data.values.shape[1])
    order = np.where((directions < 0) & (order < lengths), lengths - 1 - order, order)
    values, weights = (np.take_along_axis(array, order, 1) for array in data[:2])
    values, width = values * directions, squares.shape[1]
    steps, offsets = n_bins // 2 - 0.5, np.where(weights > 0, values - values[:, :1], 0)
    with np.errstate(all="ignore"):
        marks = np.floor((weights.cumsum(axis=1) - weights) * steps / weights.sum(axis=1)[:, None])
        marks += np.floor(offsets * steps / offsets.max(axis=1, keepdims=True))
        opens = (np.diff(marks, axis=1, prepend=-1) > 0) | (lengths <= n_bins)
        opens &= (weights > 0) & (opens.cumsum(axis=1) <= n_bins)
        bins.weights[:], sums = _pool(opens, width, weights, weights * values)
        bins.values[:] = np.where(bins.weights > 0, sums / bins.weights, 0)
    own_mean = np.take_along_axis(bins.values, np.maximum(opens.cumsum(axis=1) - 1, 0), 1)
    (squares[:],) = _pool(opens, width, weights * (values - own_mean) ** 2)
    bins.lengths[:] = opens.sum(axis=1)


def _run_costs(values: Array, weights: Array, squares: Array, least_variances: Any) -> Array:
    """Of the runs from the first column to each, by Welford's update."""
    totals = weights.cumsum(axis=1)
    first = np.take_along_axis(values, (weights > 0).argmax(axis=1)[:, None], 1)
    means = np.nan_to_num((weights * (values - first)).cumsum(axis=1) / totals)
    gaps = values - first - np.pad(means[:, :-1], [(0, 0), (1, 0)])
    gains = np.nan_to_num(gaps * gaps * weights * (totals - weights) / totals)
    costs = (gains + squares).cumsum(axis=1)
    if least_variances is not None:
        variances = costs / totals + least_variances[:, None]
        costs = np.where(variances > 0, totals * np.log(np.sqrt(variances) / totals), np.inf)
    return np.where(totals > 0, costs, np.inf)


def partition(
    data: Histogram,
    squares: Array | None,
    n_classes: int,
    least_variances: Any,
    threads: int | None,
) -> Array:
    """By least squares if `least_variances` is None."""
    columns = data.values, data.weights, 0 * data.weights if squares is None else squares
    n_rows, width = data.values.shape
    # [k, row, end] is about putting the points before `end` into k + 1 runs.
    best = np.full((n_classes, n_rows, width + 1), np.inf)
    last_start = np.zeros(best.shape, np.intp)
    with np.errstate(all="ignore"):
        best[0, :, 1:] = _run_costs(*columns, least_variances)
        for end in range(width if n_classes == 2 else 1, width + 1):
            backwards = (column[:, end - 1 :: -1] for column in columns)
            costs = _run_costs(*backwards, least_variances)[:, ::-1]  # type: ignore[call-arg]
            totals = best[:-1, :, :end] + costs
            best[1:, :, end], last_start[1:, :, end] = totals.min(axis=2), totals.argmin(axis=2)
    starts, ends = np.empty((n_rows, n_classes - 1), np.intp), np.full(n_rows, width)
    for k in range(n_classes - 1, 0, -1):
        starts[:, k - 1] = ends = last_start[k, np.arange(n_rows), ends]
    return starts


def transform(data: Histogram, scale: Scale, threads: int | None) -> Array:
    """In place. Returns the log slopes. Both are NaN outside the scale's domain."""
    values, real = data.values, np.arange(data.values.shape[1]) < data.lengths[:, None]
    inside = np.where(transforms.is_outside(scale, values), np.nan, values)
    values[:] = np.where(real, transforms.forward(scale, inside), 0)
    return np.where(real, transforms.log_slope(scale, inside), 0)
