"""The sketch of float samples in even bins that span each problem."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import _backend
from .._types import SKETCH_SIZE, Array, Pooling, Ragged, Results, Sketches
from .batch import Batch, Task, as_result
from .sketches import as_samples

MAX_BINS = 1 << 20

_Bins = tuple[Array, Array]  # their centres and their counts


def _extents(threads: int | None, samples: Ragged, _: bool) -> Array:
    return _backend.active.extents(samples, threads)


def _widest(parts: list[Array]) -> Array:
    return np.column_stack([np.min(parts, axis=0)[:, 0], np.max(parts, axis=0)[:, 1]])


def _binned(
    n_bins: int, threads: int | None, samples: Ragged, is_whole: bool, extents: Array | None
) -> _Bins:
    extents = _extents(threads, samples, is_whole) if extents is None else extents
    return _backend.active.even_bins(samples, extents, n_bins, threads)


def _added(parts: list[_Bins], _: Any) -> _Bins:
    return parts[0][0], np.sum([counts for _, counts in parts], axis=0)


def _at_centres(finish: Callable[[Sketches], Results], bins: _Bins, _: Any) -> Results:
    return finish(_backend.active.sketch(as_samples(*bins), None, Pooling.NEVER, SKETCH_SIZE, 1))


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
