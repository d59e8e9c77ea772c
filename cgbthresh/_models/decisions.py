"""A model applied to samples, at once if they are in memory and else lazily."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from .._inputs.arrays import as_operand
from .._inputs.dask import as_dask_array, map_chunks
from .._inputs.libraries import is_lazy
from .._types import Array, Axis, Operand, Shape
from .beside import batch_beside

# From samples, the row of the model for each, and the shape that the two broadcast to.
Decision: TypeAlias = Callable[[Operand, Array, Shape], Array]


def decide(decision: Decision, x: Any, rows: Array, axis: Axis) -> Any:
    """`rows` numbers the models, in the batch shape."""
    if not is_lazy(x):
        samples = as_operand("x", x)
        batch, shape = batch_beside(samples.values.shape, rows.shape, axis)
        return decision(samples, rows.reshape(batch), shape)
    x = as_dask_array("x", x, sized=False)
    known = tuple(1 if math.isnan(length) else length for length in x.shape)
    rows = rows.reshape(batch_beside(known, rows.shape, axis)[0])
    nothing = decision(as_operand("x", np.empty(0, x.dtype)), np.empty(0, np.intp), (0,))
    like = np.empty(nothing.shape[1:], nothing.dtype)
    return map_chunks(partial(_decide_chunk, decision), [x, rows], [like], "decide")[0]


def _decide_chunk(decision: Decision, x: Array, rows: Array, *starts: Array) -> tuple[Array]:
    samples = as_operand("x", x)
    return (decision(samples, rows, np.broadcast_shapes(samples.values.shape, rows.shape)),)
