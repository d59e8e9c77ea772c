"""The sketch of float samples in even bins that span each problem."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .. import _backend
from .._types import SKETCH_SIZE, Array, Pooling, Ragged, Results, Sketches
from .batch import Batch, Task, as_result
from .sketches import as_samples

MAX_BINS = 1 << 20
_LEAST_WIDTH = 4 * np.finfo(float).tiny


class _Bins(NamedTuple):
    counts: Array
    lows: Array
    widths: Array


def _extents(threads: int | None, samples: Ragged, _: bool) -> Array:
    return np.column_stack(_backend.active.extents(samples, threads))


def _widest(parts: list[Array]) -> Array:
    return np.column_stack([np.min(parts, axis=0)[:, 0], np.max(parts, axis=0)[:, 1]])


def _binned(
    n_bins: int, threads: int | None, samples: Ragged, is_whole: bool, extents: Array | None
) -> _Bins:
    extents = _extents(threads, samples, is_whole) if extents is None else extents
    lows, highs = np.nan_to_num(extents.T, posinf=0, neginf=0).copy()
    with np.errstate(under="ignore"):  # halves cannot overflow
        widths = np.maximum((highs / 2 - lows / 2) / n_bins * 2, _LEAST_WIDTH)
    widths = np.where(highs > lows, widths, 1)
    return _Bins(_backend.active.bin_counts(samples, lows, widths, n_bins, threads), lows, widths)


def _added(parts: list[_Bins], _: Any) -> _Bins:
    return parts[0]._replace(counts=np.sum([part.counts for part in parts], axis=0))


def _at_centres(finish: Callable[[Sketches], Results], bins: _Bins, _: Any) -> Results:
    counts, lows, widths = bins
    with np.errstate(over="ignore"):  # the last edge may round beyond the floats
        half_edges = np.arange(counts.shape[1] + 1) * (widths[:, None] / 2) + lows[:, None] / 2
    half_edges = half_edges.clip(max=np.finfo(float).max / 2)
    samples = as_samples(half_edges[:, :-1] + half_edges[:, 1:], counts)
    return finish(_backend.active.sketch(samples, None, Pooling.NEVER, SKETCH_SIZE, 1))


def binning(
    finish: Callable[[Sketches], Results], problems: Batch, n_bins: int, threads: int | None
) -> Task:
    """A task that gives `finish` the bins' centres and counts."""
    problems.make_whole()
    extents = None
    if problems.is_split:  # its chunks must agree on the bins, which takes a pass of its own
        extents = problems.compute(Task(partial(_extents, threads), _widest, as_result))["summary"]
    summarise = partial(_binned, n_bins, threads)
    return Task(summarise, _added, partial(_at_centres, finish), (extents,), n_bins)
