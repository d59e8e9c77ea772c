"""What the fits of unlabelled samples share: the way from the arguments to a method."""

import contextlib
from typing import Any, NamedTuple

from .._inputs.libraries import is_lazy
from .._inputs.pairing import Paired
from .._math.instrument import Instrument
from .._math.transforms import Scale
from .._types import Array, Limits
from .data.limits import instrument_of
from .data.samples import Batch, Samples
from .methods.candidates import Settings
from .methods.mixtures import Method, histograms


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
        if is_lazy(*given.arguments.values()):
            from .dask import mixtures
            from .dask.samples import DaskSamples

            lazy = DaskSamples(given, refuse)
            instrument = instrument_of(lazy, scale, limits)
            return Outcome(
                lazy, instrument, mixtures.apply(method, lazy, instrument, settings, bar)
            )
        problems = Samples(given, refuse)
        instrument = instrument_of(problems, scale, limits)
        blocks = histograms(problems, instrument, settings, bar)
        return Outcome(problems, instrument, method(problems, blocks, instrument, settings))


def _progress_bar(wanted: bool) -> contextlib.AbstractContextManager[Any]:
    if not wanted:
        return contextlib.nullcontext()
    try:
        from tqdm.auto import tqdm
    except ImportError as error:
        raise ImportError('progress needs tqdm: pip install "cgbthresh[progress]"') from error
    bar: contextlib.AbstractContextManager[Any] = tqdm(unit="fit")
    return bar
