"""What the fits of unlabelled samples share: the way from the arguments to a method."""

import contextlib
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._inputs.frames import key_index, labelled
from .._inputs.labels import axis_labels, is_pandas_like
from .._inputs.libraries import as_one_array, is_table
from .._inputs.pairing import Paired
from .._math.instrument import Instrument
from .._math.transforms import Scale
from .._types import Array, Axis, Limits
from .data.limits import instrument_of
from .data.samples import Batch, Rows, Samples
from .methods.candidates import Settings
from .methods.mixtures import Method, histograms
from .problems import batch_of


class Outcome(NamedTuple):
    problems: Batch
    instrument: Instrument | None
    arrays: dict[str, Array]  # with a row for each problem


def apply(
    method: Method,
    given: Paired,
    scale: Scale,
    limits: Limits,
    settings: Settings,
    refuse: bool,
    progress: bool = False,
) -> Outcome:
    with _progress_bar(progress) as bar:
        problems = batch_of(given, refuse)
        instrument = instrument_of(problems, scale, limits)
        if bar is not None:
            bar.reset(len(problems.invalid))
        arrays = _results(method, problems, instrument, settings, None if problems.is_lazy else bar)
        if bar is not None and problems.is_lazy:
            bar.update(len(problems.invalid))
        return Outcome(problems, instrument, arrays)


def _results(
    method: Method, problems: Batch, instrument: Instrument | None, settings: Settings, bar: Any
) -> dict[str, Array]:
    """Each problem is fitted whole, wherever it is kept, unless it is too long for that."""
    in_task = settings._replace(threads=problems.threads_for_task(settings.threads))
    if not problems.make_whole():
        from .dask.mixtures import sketched

        return method(problems, [sketched(problems, instrument, in_task)], instrument, settings)
    scale, *limits = instrument or (Scale(),)
    found = problems.reduce(partial(_on_whole, method, scale, in_task, bar), rows=limits)
    return dict(zip(method(problems, (), instrument, settings), found, strict=True))


def _on_whole(
    method: Method, scale: Scale, settings: Settings, bar: Any, part: Samples, *limits: Array
) -> Rows:
    instrument = Instrument(scale, *limits) if limits else None
    blocks = histograms(part, instrument, settings, bar)
    return list(method(part, blocks, instrument, settings).values())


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


def _progress_bar(wanted: bool) -> contextlib.AbstractContextManager[Any]:
    if not wanted:
        return contextlib.nullcontext()
    try:
        from tqdm.auto import tqdm
    except ImportError as error:
        raise ImportError('progress needs tqdm: pip install "cgbthresh[progress]"') from error
    bar: contextlib.AbstractContextManager[Any] = tqdm(unit="fit")
    return bar
