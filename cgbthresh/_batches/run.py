"""An estimator over the sketches of a batch, which all the unlabelled fits share."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import _backend
from .._inputs.frames import along, labelled
from .._math.instrument import Instrument
from .._math.moments import weight_of_sample
from .._types import LEAST_TOTAL, Array, Pooling, Results, Sketches, Status
from .batch import Batch, Rows, Task
from .limits import outside_domain
from .sketches import Sketching, gathered, total_weights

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
    Status.ALL_OUTLIERS: "all its samples lie so far from the classes that none explains them",
    Status.REVERSED_CONTROLS: (
        "the controls of a lower class lie above those of a higher one, by their medians: give "
        "them in order of mean"
    ),
}


def estimate(
    estimator: str,
    problems: Batch,
    instrument: Instrument | None,
    *known: Any,
    pooling: Pooling = Pooling.IF_LONG,
    progress: bool = False,
    least_classes: int = 2,
    on_scales: Callable[..., Results] | None = None,
    together: bool = False,
    **options: Any,
) -> Results:
    """One of the backend's, on the sketch of each problem and its own rows of what is `known`.

    `on_scales` takes a function of an instrument, and that instrument, and chooses their scale.
    The estimator gets some problems at a time, unless it needs them `together`.
    """
    sketching = Sketching(problems.threads, pooling)
    norms = problems.norms(partial(sketching.totals, instrument))
    finish = partial(_estimate, estimator, on_scales, threads=sketching.threads, **options)
    problems.make_whole()
    task = sketching.task(finish, instrument, norms, *known, least_size=64 * least_classes**2)
    return run(task, problems, instrument, least_classes, progress, together)


def _estimate(
    estimator: str,
    on_scales: Callable[..., Results] | None,
    sketch: Sketches,
    instrument: Instrument | None,
    norms: Array | None,
    *known: Any,
    **options: Any,
) -> Results:
    """The backend is looked up where this runs, which may be a worker."""
    if norms is not None:
        units = weight_of_sample(total_weights(sketch), norms).repeat(sketch.lengths)
        with np.errstate(all="ignore"):  # no value of a sketch may lose all its weight
            sketch = sketch._replace(weights=np.maximum(sketch.weights / units, LEAST_TOTAL))

    def fit_on(own: Instrument | None) -> Results:
        results: Results = getattr(_backend.active, estimator)(sketch, own, *known, **options)
        return results

    return on_scales(fit_on, instrument) if on_scales else fit_on(instrument)


def run(
    task: Task,
    problems: Batch,
    instrument: Instrument | None = None,
    n_classes: int = 1,
    progress: bool = False,
    together: bool = False,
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
        if together:
            watch(slice(None), results := task.finish(gathered(problems, task), *task.known))
        else:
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


def labelled_like(problems: Batch, values: Any, name: str) -> Any:
    """One value for each problem, labelled if those are the columns or groups of pandas."""
    if problems.is_pandas and problems.axes and all(a.kind != "label" for a in problems.axes):
        return labelled(np.array(values), list(map(along, problems.axes)), name)
    return values
