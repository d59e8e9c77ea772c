"""Fits of unlabelled samples in Dask arrays.

Short problems are fitted whole on the workers, as in memory. Long ones are fitted on a sketch.
"""

from functools import partial
from typing import Any

from ..._math.instrument import Instrument
from ..._math.transforms import Scale
from ..._types import Array
from ..data.observed import trimming_bounds
from ..data.samples import Rows, Samples
from ..data.shares import sizes_in
from ..methods.candidates import Settings
from ..methods.mixtures import Block, Method, histograms
from .samples import DaskSamples
from .sketch import sketch_of

_SKETCH_POINTS = 3 << 12


def _on_whole(
    method: Method, scale: Scale, settings: Settings, problems: Samples, *limits: Array
) -> Rows:
    instrument = Instrument(scale, *limits) if limits else None
    blocks = histograms(problems, instrument, settings)
    return list(method(problems, blocks, instrument, settings).values())


def _sketched(problems: DaskSamples, instrument: Instrument | None, settings: Settings) -> Block:
    def block(*bounds: Array) -> Block:
        sketch = sketch_of(problems, _SKETCH_POINTS, settings.threads, instrument, bounds)
        sizes = sketch.sizes() if problems.weighted else sizes_in(sketch.data, weighted=False)
        return Block(slice(0, len(sketch.lengths)), sketch.data, sizes, sketch.whole)

    first = block()
    if not settings.trim:
        return first
    unit, threads = first.sizes.unit, settings.threads
    return block(*trimming_bounds(first.data, unit, instrument, threads, first.whole))


def apply(
    method: Method,
    problems: DaskSamples,
    instrument: Instrument | None,
    settings: Settings,
    bar: Any = None,
) -> dict[str, Array]:
    """The arrays of `method`, which have a row for each problem. `bar` is tqdm's."""
    on_workers = settings._replace(threads=settings.threads or 1)
    if bar is not None:
        bar.reset(len(problems.invalid))
    if problems.make_whole():
        scale, limits = (instrument.scale, instrument[1:]) if instrument else (Scale(), ())
        found = problems.reduce(partial(_on_whole, method, scale, on_workers), rows=limits)
        arrays = dict(zip(method(problems, (), instrument, settings), found, strict=True))
    else:
        arrays = method(
            problems, [_sketched(problems, instrument, on_workers)], instrument, settings
        )
    if bar is not None:
        bar.update(len(problems.invalid))
    return arrays
