"""Single steps on the rows of a Histogram, from which find_threshold is built."""

from collections.abc import Iterator

import numpy as np

from .._types import Array, Constraints, Histogram, Ranges
from . import newton, shape
from .histograms import Bins, Points, Summary, best_split, histogram_of, standardised


def _rows(data: Histogram) -> Iterator[Points]:
    """As views."""
    for values, weights, length in zip(*data, strict=True):
        yield Points(values[:length], weights[:length])


def condense(data: Histogram, threads: int | None) -> None:
    """Turn sorted samples into histograms, in place, less those not finite or of no weight."""
    for i, row in enumerate(_rows(data)):
        values, weights = histogram_of(*row.take(np.isfinite(row.values) & (row.weights > 0)))
        length = data.lengths[i] = len(values)
        row.values[:length], row.weights[:length] = values, weights


@np.errstate(all="ignore")
def standardise(data: Histogram, threads: int | None) -> Array:
    """In place. Returns the Summary of each row."""
    summaries = np.empty((len(data.lengths), len(Summary._fields)))
    for i, row in enumerate(_rows(data)):
        row.values[:], summaries[i] = standardised(row)
    return summaries


@np.errstate(all="ignore")
def partition(data: Histogram, n_classes: int, threads: int | None) -> Array:
    """The best split of each row by least squares."""
    splits = [best_split(Bins(*row, 0 * row.weights), n_classes) for row in _rows(data)]
    return np.array(splits, np.intp).reshape(-1, n_classes - 1)


@np.errstate(all="ignore")
def shows_classes(data: Histogram, means: Array, threads: int | None) -> Array:
    pairs = zip(_rows(data), means, strict=True)
    return np.array([shape.shows_classes(row, 1, own) for row, own in pairs], bool)


@np.errstate(all="ignore")
def maximise(
    ranges: Ranges, models: Array, constraints: Constraints, threads: int | None
) -> tuple[Array, Array, Array]:
    """Each model has its own row of ranges."""
    return newton.maximise(Points(np.empty(0), np.empty(0)), ranges, models, constraints)
