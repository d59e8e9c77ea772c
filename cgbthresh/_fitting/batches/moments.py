"""The passes over labelled samples: their moments and, where those raise a doubt, their sketch."""

from functools import partial
from typing import Any

import numpy as np

from ... import _backend
from ..._math import transforms
from ..._math.instrument import Instrument
from ..._math.moments import STEP, WEIGHTS, merge_sums
from ..._types import Array, Operand, Ragged, Results, Sizes, Sketches
from .batch import Batch, Task
from .runs import offsets_of, reduce_runs
from .sketches import Sketching
from .weights import may_be_relative, sizes_of


def _moments(
    n_classes: int, threads: int | None, samples: Ragged, _: bool, instrument: Instrument | None
) -> Array:
    return merge_sums(_backend.active.class_moments(samples, n_classes, instrument, threads))


def _merged(parts: list[Array], _: Any) -> Array:
    return merge_sums(np.array(parts))


def _named(sums: Array, _: Any) -> Results:
    return {"sums": sums}


def class_sums(
    problems: Batch, n_classes: int, instrument: Instrument | None, threads: int | None
) -> Array:
    """In the shape (problems, fields, classes)."""
    moments = partial(_moments, n_classes, problems.threads_for_task(threads))
    return problems.compute(Task(moments, _merged, _named, (instrument,), None))["sums"]


def _of_wanted(
    task: Task, samples: Ragged, is_whole: bool, instrument: Instrument | None, wanted: Array
) -> Any:
    """The sketch of the samples that have a label, unless no problem here is wanted."""
    (values, mask), codes = samples.x, samples.codes
    if not wanted.any():
        samples = Ragged(Operand(np.empty(0)), None, None, np.zeros_like(samples.offsets))
    elif codes is not None and codes.min(initial=0) < 0:
        mask = codes < 0 if mask is None else mask | (codes < 0)
        samples = samples._replace(x=Operand(values, mask))
    return task.summarise(samples, is_whole, instrument)


def _from_sketches(
    finish: Any, problems: Batch, instrument: Instrument | None, wanted: Array, threads: int | None
) -> Results:
    """Only the results of the wanted problems mean anything."""
    problems.make_whole()
    task = Sketching(problems.threads_for_task(threads)).task(finish, instrument, wanted)
    return problems.compute(task._replace(summarise=partial(_of_wanted, task)))


def _sizes(n_classes: int, sketch: Sketches, *_: Any) -> Results:
    return sizes_of(sketch, n_classes)._asdict()


def class_sizes(
    problems: Batch, sums: Array, instrument: Instrument | None, threads: int | None
) -> Sizes | None:
    """None if all the weights are frequencies."""
    if not problems.has_float_weights:
        return None
    n_classes = sums.shape[2]
    if instrument:  # the bins of a density have their width in the data's units
        sums = class_sums(problems, n_classes, None, threads)
    with np.errstate(over="ignore"):
        total = sums[:, WEIGHTS].sum(axis=1)
    suspect = may_be_relative(total, problems.n_samples, sums[:, STEP].min(axis=1), n_classes)
    if not (suspect := suspect & (total > 0) & ~problems.invalid).any():
        return None
    found = _from_sketches(partial(_sizes, n_classes), problems, None, suspect, threads)
    are_relative = suspect & ~found["has_size"]
    return Sizes(np.where(are_relative, found["unit"], 1), ~are_relative)


@np.errstate(all="ignore")
def _steps(sketch: Sketches, instrument: Instrument | None, _: Array) -> Results:
    if instrument is None:
        return {"step": sketch.step}
    x = sketch.values
    low, high = (limit.repeat(sketch.lengths) for limit in (instrument.low, instrument.high))
    on_scale = np.where((low < x) & (x < high), transforms.forward(instrument.scale, x), np.nan)
    gaps = np.diff(on_scale, append=np.nan)
    gaps[offsets_of(sketch.lengths)[1:][sketch.lengths > 0] - 1] = np.nan  # between two problems
    return {"step": reduce_runs(np.fmin, np.where(gaps > 0, gaps, np.inf), sketch.lengths, np.inf)}


def quantisation_steps(
    problems: Batch, wanted: Array, instrument: Instrument | None, threads: int | None
) -> Array:
    """The least gap on the scale between the uncensored samples of each wanted problem, or 0."""
    if not np.count_nonzero(wanted):
        return np.zeros(len(wanted))
    steps = _from_sketches(_steps, problems, instrument, wanted, threads)["step"]
    return np.where(wanted & (steps < np.inf), steps, 0)


def _outside(sketch: Sketches, instrument: Instrument, _: Array) -> Results:
    is_outside = transforms.is_outside(instrument.scale, sketch.values)
    outside = np.where(is_outside, sketch.values, np.nan)
    return {"sample": reduce_runs(np.fmin, outside, sketch.lengths, np.nan)}


def sample_outside(problems: Batch, problem: int, instrument: Instrument) -> float:
    """The least uncensored one of the problem that lies outside the scale's domain."""
    # A limit that lies outside the domain itself cannot take in a sample.
    low, high = (
        np.where(transforms.is_outside(instrument.scale, limit), absent, limit)
        for limit, absent in zip((instrument.low, instrument.high), (-np.inf, np.inf), strict=True)
    )
    wanted, within = np.arange(problems.count) == problem, Instrument(instrument.scale, low, high)
    return float(_from_sketches(_outside, problems, within, wanted, None)["sample"][problem])
