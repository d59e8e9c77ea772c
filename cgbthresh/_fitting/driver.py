"""The way from a call's arguments to an estimator's results, which all the fits share."""

import contextlib
import importlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .. import _backend
from .._forks import late_import
from .._inputs.frames import key_index, labelled
from .._inputs.labels import axis_labels, is_pandas_like
from .._inputs.libraries import as_one_array, is_lazy, is_sparse, is_table
from .._inputs.pairing import Paired
from .._math.instrument import Instrument
from .._types import LEAST_TOTAL, Axis, Results, Sketches, Status
from .batches.batch import Batch, Rows, Task
from .batches.limits import outside_domain
from .batches.memory import Dense, Grouped, Sparse
from .batches.sketches import Sketching
from .batches.summary import Sketched, Summarised
from .batches.weights import sizes_of, warn_of_relative

# From Sketches, their Instrument and Sizes, either of which may be None, from whatever else is
# known of the problems, and with `threads=`.
Estimator = Callable[..., Results]

TOO_LIGHT = f"weighs under {LEAST_TOTAL:g} in all, so multiply the weights by a constant"
_REASONS = {
    Status.NO_SAMPLES: (
        "it has no samples: it is empty, or all are NaN, infinite, masked or of no weight"
    ),
    Status.ALL_CENSORED: "all its samples are at or beyond a limit",
    Status.CONSTANT: "it has no spread: its samples are constant",
    Status.INFINITE_WEIGHT: "the sum of its weights is infinite",
    Status.VANISHING_WEIGHT: f"it {TOO_LIGHT}",
    Status.BEYOND_FLOATS: (
        "its classes lie beyond the range of float64, so rescale the data or the weights"
    ),
    Status.REVERSED_CONTROLS: (
        "the controls of a lower class lie above those of a higher one, by their medians: give "
        "them in order of mean"
    ),
}


def batch_of(given: Paired, refuse: bool) -> Batch:
    samples = next(iter(given.arguments.values()))
    if isinstance(samples, Summarised):
        return Sketched(given, refuse)
    if isinstance(samples, Iterator):
        raise TypeError(
            f"{next(iter(given.arguments))} is a {type(samples).__name__} and must be an array or "
            "a list. For a stream of batches, add each to a Sketch"
        )
    if is_sparse(samples):
        return Sparse(given, refuse)
    if is_lazy(*given.arguments.values(), *given.keys.values()):
        importlib.import_module("dask.array")  # first, since a fork must not wait for it
        lazy = late_import(f"{__package__}.batches.dask")
        batch: Batch = (lazy.LazyGrouped if given.keys else lazy.LazyDense)(given, refuse)
        return batch
    return (Grouped if given.keys else Dense)(given, refuse)


def on_backend(name: str, **options: Any) -> Estimator:
    """One of the Backend's estimators. It is looked up where it runs, which may be a worker."""
    return partial(_call_backend, name, **options)


def _call_backend(name: str, *arguments: Any, **options: Any) -> Results:
    results: Results = getattr(_backend.active, name)(*arguments, **options)
    return results


def estimate(
    estimator: Estimator,
    problems: Batch,
    instrument: Instrument | None,
    sketching: Sketching,
    *known: Any,
    n_classes: int = 1,
    progress: bool = False,
) -> Results:
    """Of the sketch of each problem's unlabelled samples, and whether it `has_size`.

    The estimator also gets its own rows of what is `known`.
    """
    sketching = sketching._replace(threads=problems.threads_for_task(sketching.threads))
    finish = partial(_estimate, estimator, problems.has_float_weights, sketching.threads)
    problems.make_whole()
    task = sketching.task(finish, instrument, *known, least_size=64 * n_classes**2)
    results = run(task, problems, instrument, n_classes, progress)
    if problems.has_float_weights:
        warn_of_relative(~results["has_size"] & ~problems.invalid)
    return results


def _estimate(
    estimator: Estimator,
    has_float_weights: bool,
    threads: int | None,
    sketch: Sketches,
    instrument: Instrument | None,
    *known: Any,
) -> Results:
    sizes = sizes_of(sketch) if has_float_weights else None
    results = estimator(sketch, instrument, sizes, *known, threads=threads)
    results["has_size"] = sizes.has_size if sizes else np.ones(len(sketch.lengths), bool)
    return results


def run(
    task: Task,
    problems: Batch,
    instrument: Instrument | None = None,
    n_classes: int = 1,
    progress: bool = False,
) -> Results:
    """The task's results, less their status, by which problems are rejected as they come."""

    def reason(results: Results, i: int) -> str:
        if instrument and results["status"][i] == Status.OUTSIDE_DOMAIN:
            return outside_domain(instrument.scale, results["culprit"][i])
        if instrument and results["status"][i] == Status.CONTROL_OUTSIDE_DOMAIN:
            return f"among its controls, {outside_domain(instrument.scale, results['culprit'][i])}"
        needs = f"{n_classes} classes need {2 * n_classes}, with {n_classes} distinct values"
        return _REASONS.get(results["status"][i], f"it has too few samples: {needs}")

    def watch(rows: Rows, results: Results) -> None:
        status = results["status"]
        problems.reject(status, partial(reason, results), rows)
        if bar is not None:
            bar.update(len(status))

    with _progress_bar(problems.count) if progress else contextlib.nullcontext() as bar:
        results = problems.compute(task, watch)
    del results["status"], results["culprit"]
    return results


def _progress_bar(count: int) -> contextlib.AbstractContextManager[Any]:
    try:
        from tqdm.auto import tqdm
    except ImportError as error:
        raise ImportError('progress needs tqdm: pip install "cgbthresh[progress]"') from error
    bar: contextlib.AbstractContextManager[Any] = tqdm(total=count, unit="fit")
    return bar


def by_column(x: Any, axis: Axis) -> Axis:
    """The axis that makes each column of a table a problem, unless the caller gave one."""
    if axis is None and is_table(x):
        return tuple(range(len(axis_labels(as_one_array("x", x))) - 1))
    return axis


def labelled_like(given: Paired, problems: Batch, values: Any, name: str) -> Any:
    """One value for each problem, labelled if the columns or groups came from pandas."""
    x = given.arguments[problems.name]
    columns = x.columns if problems.columns is not None and is_pandas_like(x) else None
    if problems.groups is None:
        return values if columns is None else labelled(np.array(values), [columns], name)
    is_from_pandas = any(map(is_pandas_like, (x, *given.keys.values())))
    if not is_from_pandas or (columns is None and problems.layout.batch):
        return values
    axes = [key_index([problems.groups], problems.names[0].by)]
    return labelled(np.array(values), axes if columns is None else [*axes, columns], name)
