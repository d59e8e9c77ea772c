"""Samples as histograms of their distinct values: sorted, trimmed, standardised and coarsened."""

from typing import Any, NamedTuple

import numpy as np

from ... import _backend
from ..._math.instrument import Instrument
from ..._types import Array, Histogram, Operand


class Summary(NamedTuple):
    """Values in their own units are `shift + scale * standardised`; `step` is standardised."""

    shift: Array
    scale: Array
    step: Array
    total: Array
    unit: Array  # the weight of one sample
    skewness: Array

    def rows(self, index: Array) -> "Summary":
        return Summary(*(array[index] for array in self))


def least_weights(data: Histogram) -> Array:
    return np.asarray(data.weights.min(axis=1, where=data.weights > 0, initial=np.inf))


def smallest_steps(data: Histogram) -> Array:
    real = data.weights[:, 1:] > 0
    with np.errstate(over="ignore"):
        return np.asarray(np.diff(data.values).min(axis=1, where=real, initial=np.inf))


def quartiles(data: Histogram) -> Array:
    """The lower and the upper one of each row's distinct values, as two columns."""
    return np.take_along_axis(data.values, data.lengths[:, None] * [1, 3] // 4, 1)


def quartile_spread(data: Histogram) -> Array:
    """Half their distance, which cannot overflow."""
    return np.asarray(np.diff(quartiles(data) / 2)[:, 0])


def _table(operand: Operand, n_rows: int) -> Array:
    """A new float64 array with at least one column."""
    if not operand.values.size:
        return np.full((n_rows, 1), np.nan)
    with np.errstate(over="ignore"):
        table = operand.values.astype(np.float64, order="C")
    if operand.mask is not None:
        table[operand.mask] = np.nan
    return table.reshape(n_rows, -1)


def condensed(values: Array, weights: Array | None, threads: int | None) -> Histogram:
    """From rows of sorted samples, in their memory, less those not finite or of no weight."""
    data = Histogram(
        values,
        np.empty_like(values) if weights is None else weights,
        np.empty(len(values), np.intp),
    )
    _backend.active.condense(data, weights is not None, threads)
    return data


def sorted_histogram(
    x: Operand,
    weights: Operand | None,
    n_rows: int,
    threads: int | None,
    instrument: Instrument | None = None,
) -> Histogram:
    """Samples beyond the instrument's limits are put at them."""
    values = _table(x, n_rows)
    if instrument is not None and np.isfinite([instrument.low, instrument.high]).any():
        values.clip(instrument.low[:, None], instrument.high[:, None], out=values)
    if weights is None:
        values.sort(axis=1)
        return condensed(values, None, threads)
    order = values.argsort(axis=1)
    counts = np.take_along_axis(_table(weights, n_rows), order, 1)
    counts[np.isinf(counts)] = 0  # the problem is already marked invalid
    return condensed(np.take_along_axis(values, order, 1), counts, threads)


def fences(data: Histogram, unit: Array) -> tuple[Array, Array]:
    """One 0.5-99.5% span below and above that span, as columns."""
    values, weights, _ = data
    up_to, unit = weights.cumsum(axis=1), unit[:, None]
    # The quantiles round inwards, so that even in a small sample an outlier is not one of them.
    tail = unit * np.ceil(0.005 * (up_to[:, -1:] / unit - 1))
    low, high = (
        np.take_along_axis(values, reached.argmax(axis=1)[:, None], 1)
        for reached in (up_to > tail + unit / 2, up_to > up_to[:, -1:] - tail - unit / 2)
    )
    with np.errstate(over="ignore"):
        span = np.where(high < low, np.inf, high - low)
        return low - span, high + span


def compacted(kept: Array, *arrays: Array | None) -> list[Any]:
    """New arrays with the kept entries at the start of each row and then 0, and their counts."""
    lengths = kept.sum(axis=1)
    filled = np.arange(lengths.max(initial=1)) < lengths[:, None]
    results = [None if array is None else np.zeros(filled.shape) for array in arrays]
    for array, result in zip(arrays, results, strict=True):
        if array is not None and result is not None:
            result[filled] = array[kept]
    return [*results, lengths]


def within(data: Histogram, low: Array, high: Array, threads: int | None) -> Histogram:
    """In the same memory."""
    data.weights[(data.values < low) | (data.values > high)] = 0
    return condensed(data.values, data.weights, threads)


def standardise(data: Histogram, threads: int | None, unit: Array | None = None) -> Summary:
    """Move each row to mean 0 and variance 1, so that no later constant has a unit."""
    shift, scale, step, total, _, skewness = _backend.active.standardise(data, threads).T
    return Summary(
        shift, scale, step, total, np.ones(len(total)) if unit is None else unit, skewness
    )


def coarsened(
    data: Histogram, n_bins: int | Array, threads: int | None, directions: int | Array = 1
) -> tuple[Histogram, Array]:
    """Pooled into at most `n_bins`, and the sum of squared deviations within each.

    A row whose direction is -1 is mirrored first.
    """
    width = min(np.max(n_bins, initial=1), data.values.shape[1])
    values, weights, squares = np.zeros((3, len(data.lengths), width))
    bins = Histogram(values, weights, np.zeros_like(data.lengths))
    n_bins, directions = (np.full_like(data.lengths, each) for each in (n_bins, directions))
    _backend.active.coarsen(data, n_bins, directions, bins, squares, threads)
    return bins, squares
