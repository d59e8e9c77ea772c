"""The sketch of float samples in even bins that span each problem."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ... import _backend
from ..._types import Array, Ragged, Results, Sketch
from .batch import Batch, Task
from .sketches import as_samples

MAX_BINS = 1 << 20


def _extents(threads: int | None, samples: Ragged, _: bool) -> Results:
    return dict(zip(("low", "high"), _backend.active.extents(samples, threads), strict=True))


def _widest(parts: list[Results]) -> Results:
    lows, highs = ([part[end] for part in parts] for end in ("low", "high"))
    return {"low": np.min(lows, axis=0), "high": np.max(highs, axis=0)}


def _counts(
    n_bins: int, threads: int | None, samples: Ragged, _: bool, lows: Array, widths: Array
) -> Array:
    return _backend.active.bin_counts(samples, lows, widths, n_bins, threads)


def _added(parts: list[Array], *_: Any) -> Array:
    return np.asarray(np.sum(parts, axis=0))


def _at_centres(
    finish: Callable[[Sketch], Results], counts: Array, lows: Array, widths: Array
) -> Results:
    half_edges = np.arange(counts.shape[1] + 1) * (widths[:, None] / 2) + lows[:, None] / 2
    samples = as_samples(half_edges[:, :-1] + half_edges[:, 1:], counts)
    return finish(_backend.active.sketch(samples, None, None, 1))


def binning(
    finish: Callable[[Sketch], Results], problems: Batch, n_bins: int, threads: int | None
) -> Task:
    """A task that gives `finish` the bins' centres and counts. The extents take a pass first."""
    problems.make_whole()
    extents = problems.compute(Task(partial(_extents, threads), _widest, dict, (), None))
    lows, highs = np.nan_to_num([extents["low"], extents["high"]], posinf=0, neginf=0)
    with np.errstate(under="ignore"):  # halves cannot overflow
        widths = np.maximum((highs / 2 - lows / 2) / n_bins * 2, 4 * np.finfo(float).tiny)
    known = lows, np.where(highs > lows, widths, 1)
    return Task(
        partial(_counts, n_bins, threads), _added, partial(_at_centres, finish), known, n_bins
    )
