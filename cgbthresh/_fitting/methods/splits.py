"""Histograms of images, and their minimum-error splits."""

import math
from typing import NamedTuple

import numpy as np

from ... import _backend
from ..._types import Array, Histogram, Operand, Shape
from ..data.histogram import condensed, sorted_histogram, standardise
from ..data.samples import Batch, Samples

MAX_BINS = 1 << 20
_BLOCK_ELEMENTS = 1 << 20
LEAST_SIDE = 0.001  # a smaller share of the pixels is hardly a class
_ONE_VALUE = 0.95  # a side holds at least two levels, so it is never quite one value
_FEWEST_LEVELS = 4  # with fewer, some side has to be one value


class Splits(NamedTuple):
    cuts: Array
    is_marginal: Array  # whether the cut only sets apart an end value, or very few pixels

    def shaped(self, batch: Shape) -> "Splits":
        return Splits(*(array.reshape(batch) for array in self))


class Bins:
    """For each problem, one for each integer from its low to its high, or `nbins` across floats."""

    def __init__(self, lows: Array, highs: Array, whole: bool, nbins: int) -> None:
        self.lows, highs = np.nan_to_num([lows, highs], posinf=0, neginf=0)
        self.whole, self.count, self.widths = whole, nbins, np.ones(len(lows))
        with np.errstate(over="ignore", under="ignore"):
            spans = highs - self.lows
            if whole:
                self.count = int(spans.max(initial=0)) + 1
            else:
                self.widths = np.where(spans > 0, np.maximum(spans / nbins, 2.0**-1022), 1)

    def data(self, counts: Array, threads: int | None) -> Histogram:
        edges = np.arange(self.count + 1) * self.widths[:, None] + self.lows[:, None]
        centres = edges[:, :-1].copy() if self.whole else edges[:, :-1] / 2 + edges[:, 1:] / 2
        return condensed(centres, counts, threads)


def _histogram(x: Operand, n_batch: int, nbins: int, threads: int | None) -> Histogram:
    backend, dtype = _backend.active, x.values.dtype
    n_problems = math.prod(x.values.shape[:n_batch])
    if dtype.itemsize == 1:  # all 256 levels cost less than a pass to find the extent
        lows = np.full(n_problems, -128.0 if dtype.kind == "i" else 0.0)
        highs = lows + 255
    else:
        lows, highs = backend.extents(x, n_batch, threads)
    bins = Bins(lows, highs, dtype.kind != "f", nbins)
    if bins.whole and bins.count > max(256, min(x.values.size // n_problems, MAX_BINS)):
        # Sorting gives the same occupied bins, in memory that the number of pixels bounds.
        return sorted_histogram(x, None, n_problems, threads)
    if np.isinf(bins.widths).any():  # the extent overflows, but that of half the image does not
        data = _histogram(Operand(x.floats() / 2), n_batch, nbins, threads)
        return data._replace(values=2 * data.values)
    counts = backend.bin_counts(x, n_batch, bins.lows, bins.widths, bins.count, threads)
    return bins.data(counts, threads)


def integer_histogram(x: Operand, n_batch: int, threads: int | None) -> Histogram:
    """What `sorted_histogram` gives, but by counting where the levels are few enough."""
    return _histogram(x, n_batch, 0, threads)


def _is_marginal(data: Histogram, starts: Array) -> Array:
    """`starts` is a column, with the first bin of each upper class."""
    weights, lengths = data.weights.ravel(), data.lengths
    places = np.arange(0, weights.size, data.weights.shape[1]).repeat(2)  # two for each problem
    ends = places.copy()
    ends[1::2] += lengths - 1
    places[1::2] += np.maximum(np.minimum(starts[:, 0], lengths - 1), 0)
    with np.errstate(over="ignore"):
        sides = np.add.reduceat(weights, places)
        totals = (sides[::2] + sides[1::2]).repeat(2)
    is_one_value = (weights[ends] >= _ONE_VALUE * sides) & (lengths >= _FEWEST_LEVELS).repeat(2)
    slight = is_one_value | (sides < LEAST_SIDE * totals)
    return np.asarray(slight[::2] | slight[1::2])


def best_split(problems: Batch, rows: slice, data: Histogram, threads: int | None) -> Splits:
    problems.reject(data.lengths == 0, lambda _: "it has no samples", rows)
    problems.reject(data.lengths == 1, lambda _: "it has no spread: it is constant", rows)
    centres = data.values.copy()
    step = standardise(data, threads).step
    # A side needs two occupied bins to have a variance. With fewer than four in all, each bin
    # counts as spread evenly over the smallest step.
    least_variances = np.where(data.lengths < _FEWEST_LEVELS, step**2 / 12, 0)
    starts = _backend.active.partition(data, None, 2, least_variances, threads)
    found = np.take_along_axis(centres, np.maximum(starts - 1, 0), 1)[:, 0]
    invalid = problems.invalid[rows]
    return Splits(np.where(invalid, np.nan, found), _is_marginal(data, starts) & ~invalid)


def best_splits(problems: Samples, nbins: int, threads: int | None) -> Splits:
    """Of images or, where the problems have weights, of histograms."""
    cuts, is_marginal = np.empty(len(problems.invalid)), np.empty(len(problems.invalid), bool)
    for rows, x, counts in problems.blocks(_BLOCK_ELEMENTS // max(problems.n_samples, nbins)):
        if counts is None:
            data = _histogram(x, x.values.ndim - len(problems.layout.samples), nbins, threads)
        else:
            data = sorted_histogram(x, counts, rows.stop - rows.start, threads)
        cuts[rows], is_marginal[rows] = best_split(problems, rows, data, threads)
    return Splits(cuts, is_marginal)
