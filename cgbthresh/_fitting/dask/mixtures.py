"""The samples of long problems in Dask arrays, as a block that a fit in memory takes."""

from ..._math.instrument import Instrument
from ..._types import Array
from ..data.observed import trimming_bounds
from ..data.pooling import MOST_POINTS
from ..data.samples import Batch
from ..data.shares import sizes_in
from ..methods.candidates import Settings
from ..methods.mixtures import Block
from .sketch import sketch_of


def sketched(problems: Batch, instrument: Instrument | None, settings: Settings) -> Block:
    def block(*bounds: Array) -> Block:
        sketch = sketch_of(problems, MOST_POINTS, settings.threads, instrument, bounds)
        sizes = sketch.sizes() if problems.weighted else sizes_in(sketch.data, weighted=False)
        return Block(slice(0, len(sketch.lengths)), sketch.data, sizes, sketch.whole)

    first = block()
    if not settings.trim:
        return first
    unit, threads = first.sizes.unit, settings.threads
    return block(*trimming_bounds(first.data, unit, instrument, threads, first.whole))
