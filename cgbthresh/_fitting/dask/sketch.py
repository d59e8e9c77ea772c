"""A summary of any number of samples in bounded memory; exact while they have few values."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..._types import Array, Histogram
from ..data.histogram import (
    coarsened,
    condensed,
    least_weights,
    smallest_steps,
    sorted_histogram,
    within,
)
from ..data.samples import Samples
from .samples import DaskSamples


class Sketch(NamedTuple):
    values: Array
    weights: Array
    lengths: Array
    lost_squares: Array  # the sum of squared deviations that pooling has hidden
    step: Array  # the smallest within any one chunk
    least_weight: Array

    @property
    def data(self) -> Histogram:
        return Histogram(*self[:3])


def _of_histogram(data: Histogram, size: int, threads: int | None) -> Sketch:
    bins, squares = coarsened(data, size, threads)
    return Sketch(*bins, squares.sum(axis=1), smallest_steps(data), least_weights(data))


def histogram_between(problems: Samples, low: Array, high: Array, threads: int | None) -> Histogram:
    data = sorted_histogram(problems.x, problems.weights, len(problems.invalid), threads)
    return within(data, low, high, threads)


def sketch_chunk(
    size: int, threads: int | None, problems: Samples, low: Array, high: Array
) -> Sketch:
    return _of_histogram(histogram_between(problems, low, high, threads), size, threads)


def merge_sketches(parts: list[Sketch]) -> Sketch:
    values, weights = (np.hstack([part[field] for part in parts]) for field in (0, 1))
    order = values.argsort(axis=1, kind="stable")
    values, weights = (np.take_along_axis(array, order, 1) for array in (values, weights))
    merged = _of_histogram(condensed(values, weights, 1), parts[0].values.shape[1], 1)
    lost, step, least = np.transpose([part[3:] for part in parts], (1, 0, 2))
    exact = lost.sum(axis=0) == 0  # only then are the merged points still values of the data
    return merged._replace(
        lost_squares=merged.lost_squares + lost.sum(axis=0),
        step=np.where(exact, merged.step, step.min(axis=0)),
        least_weight=np.where(exact, merged.least_weight, least.min(axis=0)),
    )


def sketch_of(problems: DaskSamples, size: int, threads: int | None) -> Sketch:
    bounds = [np.full((len(problems.invalid), 1), end) for end in (-np.inf, np.inf)]
    return Sketch(*problems.reduce(partial(sketch_chunk, size, threads), merge_sketches, bounds))
