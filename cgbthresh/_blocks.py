"""Pieces of large arrays, so that temporaries stay small."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._types import Shape

ELEMENTS = 1 << 16


def row_blocks(n_rows: int, row_size: int, elements: int = ELEMENTS) -> Iterator[slice]:
    """Slices of whole rows, of about `elements` elements."""
    step = max(1, elements // max(1, row_size))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def boxes(shape: Shape, elements: int = ELEMENTS) -> Iterator[tuple[Any, ...]]:
    """Indices that cut an array into runs of its C order, of at most about `elements` elements."""
    if not shape:
        yield (None,)
        return
    axis = next(a for a in range(len(shape)) if math.prod(shape[a + 1 :]) <= elements)
    for outer in np.ndindex(shape[:axis]):
        for rows in row_blocks(shape[axis], math.prod(shape[axis + 1 :]), elements):
            yield (*outer, rows)
