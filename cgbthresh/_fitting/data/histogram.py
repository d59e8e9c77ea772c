"""Samples as histograms of their distinct values: sorted, trimmed, standardised and coarsened."""

from typing import NamedTuple

import numpy as np

from ... import _backend
from ..._types import Array, Histogram, Operand


class Summary(NamedTuple):
    """Values in their own units are `shift + scale * standardised`; `step` is standardised."""

    shift: Array
    scale: Array
    step: Array
    total: Array
    unit: Array  # the weight of one sample

    def rows(self, index: Array) -> "Summary":
        return Summary(*(array[index] for array in self))


def sample_weight(total: Array, least: Array, lengths: Array) -> Array:
    """The weight of one sample: 1, unless the weights are too small to be frequencies."""
    mean = total / np.maximum(lengths, 1)
    return np.where(mean >= 0.25, np.minimum(mean, 1), np.maximum(least, mean / 100))


def least_weights(data: Histogram) -> Array:
    return np.asarray(data.weights.min(axis=1, where=data.weights > 0, initial=np.inf))


def smallest_steps(data: Histogram) -> Array:
    real = data.weights[:, 1:] > 0
    with np.errstate(over="ignore"):
        return np.asarray(np.diff(data.values).min(axis=1, where=real, initial=np.inf))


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
    x: Operand, weights: Operand | None, n_rows: int, threads: int | None
) -> Histogram:
    values = _table(x, n_rows)
    if weights is None:
        values.sort(axis=1)
        return condensed(values, None, threads)
    order = values.argsort(axis=1)
    counts = np.take_along_axis(_table(weights, n_rows), order, 1)
    counts[np.isinf(counts)] = 0  # the problem is already marked invalid
    return condensed(np.take_along_axis(values, order, 1), counts, threads)


def fences(data: Histogram) -> tuple[Array, Array]:
    """One 0.5-99.5% span below and above that span, as columns."""
    values, weights, _ = data
    up_to = weights.cumsum(axis=1)
    unit = sample_weight(up_to[:, -1], least_weights(data), data.lengths)[:, None]
    unit[data.lengths == 0] = 1
    # The quantiles round inwards, so that even in a small sample an outlier is not one of them.
    tail = unit * np.ceil(0.005 * (up_to[:, -1:] / unit - 1))
    low, high = (
        np.take_along_axis(values, reached.argmax(axis=1)[:, None], 1)
        for reached in (up_to > tail + unit / 2, up_to > up_to[:, -1:] - tail - unit / 2)
    )
    with np.errstate(over="ignore"):
        span = np.where(high < low, np.inf, high - low)
        return low - span, high + span


def within(data: Histogram, low: Array, high: Array, threads: int | None) -> Histogram:
    """In the same memory."""
    data.weights[(data.values < low) | (data.values > high)] = 0
    return condensed(data.values, data.weights, threads)


def standardise(data: Histogram, threads: int | None) -> Summary:
    """Move each row to mean 0 and variance 1, so that no later constant has a unit."""
    shift, scale, step, total, least, _ = _backend.active.standardise(data, threads).T
    return Summary(shift, scale, step, total, sample_weight(total, least, data.lengths))


def coarsened(data: Histogram, n_bins: int, threads: int | None) -> tuple[Histogram, Array]:
    """Pooled into at most `n_bins`, and the sum of squared deviations within each."""
    values, weights, squares = np.zeros((3, len(data.lengths), n_bins))
    bins = Histogram(values, weights, np.zeros_like(data.lengths))
    ones = np.ones_like(data.lengths)
    _backend.active.coarsen(data, n_bins * ones, ones, bins, squares, threads)
    return bins, squares
