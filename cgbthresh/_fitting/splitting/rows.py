"""Sketches as the padded rows that the method works on."""

from collections.abc import Iterator

import numpy as np

from ... import _backend
from ..._types import Array, Histogram, Sketch
from ..batches.runs import offsets_of, positions_in

_MOST_ROWS = 256  # at once, since the trials of each take 40 kB
_LEAST_WIDTH = 1024  # shorter rows share a block, which costs more to start than to pad
_MOST_PADDING = 2  # a block's width over the length of its shortest row


def padded_blocks(sketch: Sketch, wanted: Array) -> Iterator[tuple[Array, Histogram]]:
    """The wanted problems, some of like length at a time, and their numbers."""
    order = wanted[np.argsort(sketch.lengths[wanted], kind="stable")]
    widths, stop = np.maximum(sketch.lengths[order], _LEAST_WIDTH), len(order)
    starts = offsets_of(sketch.lengths)
    while stop:
        start = max(int(widths.searchsorted(widths[stop - 1] // _MOST_PADDING)), stop - _MOST_ROWS)
        rows, stop = order[start:stop], start
        lengths = sketch.lengths[rows]
        filled, points = (
            np.arange(lengths[-1]) < lengths[:, None],
            positions_in(starts[rows], lengths),
        )
        values, weights = np.zeros((2, *filled.shape))
        values[filled], weights[filled] = sketch.values[points], sketch.weights[points]
        yield rows, Histogram(values, weights, lengths)


def condensed(values: Array, weights: Array) -> Histogram:
    """From rows of sorted samples, in their memory, less those not finite or of no weight."""
    data = Histogram(values, weights, np.full(len(values), values.shape[1], np.intp))
    _backend.active.condense(data, 1)
    return data
