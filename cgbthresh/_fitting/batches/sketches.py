"""The Sketches of any samples: of short problems in full, and of long or split ones in pieces.

src/one_problem.c takes the same steps on one thread, with the same constants, for the same bits.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ... import _backend
from ..._math.instrument import Instrument
from ..._math.transforms import LOGIT, Scale
from ..._types import LONG_PROBLEM, SKETCH_SIZE, Array, Operand, Parts, Ragged, Results, Sketches
from .batch import Batch, Rows, Task
from .runs import offsets_of, positions_in, reduce_runs, spans

_PART = 1 << 19  # samples that one thread pools at a time
_LEAST_PARTS = 2  # of a long problem, so that even the shortest has work for a second thread
_PARTS_AT_ONCE = 8
_LEAST_TO_COUNT = 1 << 14  # integers in a block; fewer are sorted as fast
_BYTE_LEVELS = 256


class Sketching(NamedTuple):
    threads: int | None
    pools_in_memory: bool = True  # if not, only problems that lie in several chunks are pooled
    size: int = SKETCH_SIZE  # the most distinct values that stay as they are

    def task(self, finish: Callable[..., Results], *known: Any, least_size: int = 1) -> Task:
        """The first of what is `known` is the Instrument, or None."""
        summarise, merge = partial(_summarise, self), partial(_merge_chunks, self)
        return Task(summarise, merge, finish, known, least_size)

    def of(self, problems: Batch) -> Sketches:
        """Of bounded size, for keeping."""
        how = self._replace(threads=problems.threads_for_task(self.threads))
        task = how.task(_as_results, _for_any_scale(problems.count))
        task = task._replace(summarise=partial(_summarise_piece, how))
        everyone = np.arange(problems.count)
        parts = [(everyone[rows], Sketches(**found)) for rows, found in problems.results(task)]
        return parts[0][1] if len(parts) == 1 else merged(parts, problems.count)


def merged(parts: Sequence[tuple[Array, Sketches]], count: int) -> Sketches:
    """Each part says to which of so many problems its sketches belong."""
    return _merge(parts, _for_any_scale(count), np.full(count, SKETCH_SIZE), None)


def _for_any_scale(count: int) -> Instrument:
    """The cells for the logit are narrow near 1 as well as near 0, and so suit every scale."""
    return Instrument(Scale(LOGIT), np.full(count, -np.inf), np.full(count, np.inf))


def _as_results(sketches: Sketches, *_: Any) -> Results:
    return sketches._asdict()


def _summarise_piece(how: Sketching, samples: Ragged, _: bool, instrument: Instrument) -> Sketches:
    return _summarise(how, samples, False, instrument)


def as_samples(values: Array, weights: Array) -> Ragged:
    """From tables with a row for each problem."""
    offsets = np.arange(len(values) + 1) * values.shape[1]
    return Ragged(Operand(values), Operand(weights), None, offsets, n_batch=1)


def _counted(samples: Ragged, threads: int | None) -> tuple[Ragged, Any]:
    """Integers as their levels and counts, if those are fewer. That needs no sort.

    It also says which problems have so few levels that they are never pooled, since that must not
    depend on their neighbours.
    """
    x, count = samples.x.values, len(samples.offsets) - 1
    if x.size < _LEAST_TO_COUNT or x.dtype.kind == "f" or samples.weights is not None:
        return samples, np.False_
    if x.itemsize == 1:  # all its levels cost less than a pass to find the extent
        lows = np.full(count, -_BYTE_LEVELS / 2 if x.dtype.kind == "i" else 0.0)
        highs = lows + _BYTE_LEVELS - 1
    else:
        lows, highs = np.nan_to_num(_backend.active.extents(samples, threads), posinf=0, neginf=0)
    n_levels, has_few_levels = int((highs - lows).max()) + 1, highs - lows < LONG_PROBLEM
    if n_levels > min(x.size // count, LONG_PROBLEM):
        return samples, has_few_levels
    counts = _backend.active.bin_counts(samples, lows, np.ones(count), n_levels, threads)
    return as_samples(lows[:, None] + np.arange(n_levels), counts), has_few_levels


def _summarise(
    how: Sketching, samples: Ragged, is_whole: bool, instrument: Instrument | None, *_: Any
) -> Sketches:
    samples, has_few_levels = _counted(samples, how.threads)
    if is_whole and (samples.offsets[-1] <= LONG_PROBLEM or not how.pools_in_memory):
        sketch = _backend.active.sketch(samples, instrument, None, how.threads)
    else:
        sketch = _in_parts(how, samples, is_whole, has_few_levels, instrument)
    if samples.n_unlisted is None:
        return sketch
    return sketch._replace(n_samples=sketch.n_samples + samples.n_unlisted)


def _in_parts(
    how: Sketching,
    samples: Ragged,
    is_whole: bool,
    has_few_levels: Any,
    instrument: Instrument | None,
) -> Sketches:
    """Long problems are cut by their length alone, so threads cannot change a result."""
    lengths = np.diff(samples.offsets)
    is_long = (lengths > LONG_PROBLEM) & ~has_few_levels
    sizes = np.where(is_long | (not is_whole), how.size, 0)
    n_parts = np.where(is_long, np.maximum(-(-lengths // _PART), _LEAST_PARTS), 1)
    everyone = np.arange(len(lengths))
    owners = everyone.repeat(n_parts)
    parts = Parts(owners, positions_in(0 * n_parts, n_parts), n_parts[owners], sizes[owners])
    if not is_long.any():
        return _backend.active.sketch(samples, instrument, parts, how.threads)

    so_far: list[tuple[Array, Sketches]] = []
    for some in spans((lengths // n_parts)[owners], _PARTS_AT_ONCE * _PART):
        own = Parts(*(field[some] for field in parts))
        found = own.problem, _backend.active.sketch(samples, instrument, own, how.threads)
        so_far = [(everyone, _merge([*so_far, found], instrument, sizes, how.threads))]
    return so_far[0][1]


def _merge_chunks(
    how: Sketching, sketches: list[Sketches], instrument: Instrument | None, *_: Any
) -> Sketches:
    everyone = np.arange(len(sketches[0].lengths))
    sizes = np.full(len(everyone), how.size)
    return _merge([(everyone, each) for each in sketches], instrument, sizes, how.threads)


def _merge(
    parts: Sequence[tuple[Array, Sketches]],
    instrument: Instrument | None,
    sizes: Array,
    threads: int | None,
) -> Sketches:
    """Each part says which problem each of its histograms belongs to."""
    owners = np.concatenate([own for own, _ in parts])
    joined = Sketches(*map(np.concatenate, zip(*(sketch for _, sketch in parts), strict=True)))
    order, n_parts = owners.argsort(kind="stable"), np.bincount(owners, minlength=len(sizes))

    def over_parts(ufunc: np.ufunc, facts: Array, empty: float) -> Array:
        return reduce_runs(ufunc, facts[order], n_parts, empty)

    points: Rows = slice(None)
    if (np.diff(owners) < 0).any():
        points = positions_in(offsets_of(joined.lengths)[order], joined.lengths[order])
    offsets = offsets_of(over_parts(np.add, joined.lengths, 0))
    samples = Ragged(Operand(joined.values[points]), Operand(joined.weights[points]), None, offsets)
    whole = Parts(np.arange(len(sizes)), np.zeros_like(sizes), np.ones_like(sizes), sizes)
    found = _backend.active.sketch(samples, instrument, whole, threads)
    # Pooled points are no samples, so only the parts know the facts.
    was_pooled = over_parts(np.logical_or, joined.is_pooled, False)
    were_whole = over_parts(np.logical_and, joined.are_whole, True)
    return found._replace(
        n_samples=over_parts(np.add, joined.n_samples, 0),
        step=np.where(was_pooled, over_parts(np.minimum, joined.step, np.inf), found.step),
        are_whole=np.where(was_pooled, were_whole, found.are_whole),
        has_fractions=over_parts(np.logical_or, joined.has_fractions, False),
        is_pooled=found.is_pooled | was_pooled,
    )
