"""The pass that sketches any samples. The backend plans how, and this says in which chunks."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import _backend
from .._math.instrument import Instrument
from .._math.runs import even_offsets, offsets_of, positions_in, reduce_runs
from .._math.transforms import LOGIT, Scale
from .._types import SKETCH_SIZE, Array, Operand, Pooling, Ragged, Results, Sketches
from .batch import Batch, Rows, Task, as_result


class Sketching(NamedTuple):
    threads: int | None
    pooling: Pooling = Pooling.IF_LONG  # of whole problems; the chunks of others are always pooled
    size: int = SKETCH_SIZE  # the most distinct values that stay as they are

    def task(self, finish: Callable[..., Results], *known: Any, least_size: int = 1) -> Task:
        """The first of what is `known` is the Instrument, or None."""
        return Task(self._summarise, self._merge, finish, known, least_size)

    def _summarise(
        self, samples: Ragged, is_whole: bool, instrument: Instrument | None, *_: Any
    ) -> Sketches:
        pooling = self.pooling if is_whole else Pooling.ALWAYS
        return _backend.active.sketch(samples, instrument, pooling, self.size, self.threads)

    def _merge(self, parts: list[Sketches], instrument: Instrument | None, *_: Any) -> Sketches:
        return _backend.active.merge_sketches(parts, instrument, self.size, self.threads)

    def totals(self, instrument: Instrument | None, problems: Batch) -> Array:
        """The weight of each problem's samples."""
        return problems.compute(self.task(_totals, instrument))["summary"]


def total_weights(sketches: Sketches) -> Array:
    return reduce_runs(np.add, sketches.weights, sketches.lengths, 0)


def _totals(sketches: Sketches, _: Any) -> Results:
    return as_result(total_weights(sketches))


def _fields(sketches: Sketches, *_: Any) -> Results:
    return sketches._asdict()


def sketches_of(problems: Batch) -> Sketches:
    """Of bounded size, for keeping."""
    how = Sketching(problems.threads, Pooling.ALWAYS)
    return gathered(problems, how.task(_fields, _for_any_scale(problems.count)))


def gathered(problems: Batch, task: Task) -> Sketches:
    """Those that a task would be finished on, all at once."""
    rows, parts = zip(*problems.results(task._replace(finish=_fields)), strict=True)
    joined = Sketches(*(np.concatenate([part[name] for part in parts]) for name in parts[0]))
    return taken(joined, np.r_[rows].argsort()) if len(parts) > 1 else joined


def merged(parts: list[Sketches], threads: int | None) -> Sketches:
    return Sketching(threads)._merge(parts, _for_any_scale(len(parts[0].lengths)))


def taken(sketches: Sketches, rows: Rows) -> Sketches:
    """Of these problems."""
    values, weights, *facts = sketches
    points = positions_in(offsets_of(sketches.lengths)[:-1][rows], sketches.lengths[rows])
    return Sketches(values[points], weights[points], *(fact[rows] for fact in facts))


def _for_any_scale(count: int) -> Instrument:
    """The cells for the logit are narrow near 1 as well as near 0, and so suit every scale."""
    return Instrument(Scale(LOGIT), np.full(count, -np.inf), np.full(count, np.inf))


def as_samples(values: Array, weights: Array) -> Ragged:
    """From tables with a row for each problem."""
    return Ragged(Operand(values), Operand(weights), None, even_offsets(*values.shape), n_batch=1)
