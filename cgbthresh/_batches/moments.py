"""The passes over labelled samples: their moments, their scores, and their sketch if need be."""

from functools import partial
from typing import Any

import numpy as np

from .. import _backend
from .._math.instrument import Instrument
from .._math.transforms import is_outside
from .._types import N_TALLIES, Array, Fitted, Operand, Ragged, Results, Sketches
from .batch import BLOCK_ELEMENTS, Batch, Task, added, as_result
from .sketches import Sketching


def _moments(
    n_classes: int, threads: int | None, samples: Ragged, _: bool, instrument: Instrument | None
) -> Array:
    return _backend.active.class_moments(samples, n_classes, instrument, threads)


def _merged(parts: list[Array], _: Any) -> Array:
    return _backend.active.merge_sums(parts)


def class_sums(n_classes: int, instrument: Instrument | None, problems: Batch) -> Array:
    """In the shape (problems, fields, classes)."""
    moments = partial(_moments, n_classes, problems.threads)
    # Its blocks are those of the pass that follows.
    task = Task(
        moments,
        _merged,
        as_result,
        (instrument,),
        N_TALLIES * n_classes,
        is_streamed=True,
        is_repeated=True,
    )
    return problems.compute(task)["summary"]


def _tally(threads: int | None, samples: Ragged, _: bool, instrument: Any, fitted: Fitted) -> Array:
    return _backend.active.tally_scores(samples, instrument, fitted, threads)


def _check(threads: int | None, tallies: Array, instrument: Any, fitted: Fitted) -> Results:
    return _backend.active.check_figures(tallies, instrument, fitted, threads)


def checked_figures(problems: Batch, instrument: Instrument | None, fitted: Fitted) -> Results:
    """The Gaussians' cuts, whether their figures hold of the samples, and the samples' tails."""
    size = N_TALLIES * fitted.mu.shape[1]
    if problems.count * size > BLOCK_ELEMENTS:  # each chunk's tallies would outweigh it
        problems.make_whole()
    tally, check = partial(_tally, problems.threads), partial(_check, problems.threads)
    return problems.compute(
        Task(tally, added, check, (instrument, fitted), size, is_streamed=True, is_repeated=True)
    )


def _of_wanted(
    task: Task, samples: Ragged, is_whole: bool, instrument: Instrument | None, sizes: Array
) -> Any:
    """The sketch of the samples that have a label, unless no problem here is wanted."""
    (values, mask), codes = samples.x, samples.codes
    if not sizes.any():
        samples = Ragged(Operand(np.empty(0)), None, None, np.zeros_like(samples.offsets))
    elif codes is not None and codes.min(initial=0) < 0:
        mask = codes < 0 if mask is None else mask | (codes < 0)
        samples = samples._replace(x=Operand(values, mask))
    return task.summarise(samples, is_whole, instrument)


def _facts(sketch: Sketches, instrument: Instrument | None, sizes: Array) -> Results:
    return _backend.active.sorted_facts(sketch, instrument, sizes)


def sorted_facts(problems: Batch, sizes: Array, instrument: Instrument | None) -> Results:
    """What only a sort shows of the problems, whose `sizes` are 0 unless they are wanted."""
    if instrument:  # a limit that lies outside the domain cannot take in a sample
        low = np.where(is_outside(instrument.scale, instrument.low), -np.inf, instrument.low)
        instrument = instrument._replace(low=low)
    problems.make_whole()
    task = Sketching(problems.threads).task(_facts, instrument, sizes)
    return problems.compute(task._replace(summarise=partial(_of_wanted, task), may_skip=True))
