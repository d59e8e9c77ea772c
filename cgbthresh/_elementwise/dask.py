"""Dask arrays: one task for each chunk, and nothing computed until the caller asks."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .._inputs.arrays import broadcast_shape, is_python_number
from .._inputs.dask import as_array, map_chunks
from .._inputs.faults import Element, fault_of
from .._inputs.libraries import is_dask_table
from .._types import Shape
from .call import Call


def _solve_chunk(call: Call, shapes: dict[str, Shape], *blocks: Any) -> tuple[Any, ...]:
    """The blocks are a chunk of each array, and then where they start along each axis."""
    chunks, starts = blocks[: len(shapes)], blocks[len(shapes) :]

    def in_whole_array(element: Element) -> Element:
        shape = shapes.get(element.argument, ())
        axes = zip(element.index, starts[len(starts) - len(shape) :], shape, strict=True)
        whole = tuple(i if length == 1 else i + start.item() for i, start, length in axes)
        if math.isnan(sum(whole)):
            return element._replace(in_chunk=True)
        return element._replace(index=tuple(map(int, whole)))

    try:
        return call.run(dict(zip(shapes, chunks, strict=True)))
    except ValueError as error:
        if (found := fault_of(error)) is None:
            raise
        raise found._replace(elements=tuple(map(in_whole_array, found.elements))).error() from None


def solve(call: Call) -> Sequence[Any]:
    lazy = call.of("dask")
    for name, value in lazy.items():
        if is_dask_table(value):  # its rows would be paired by position
            raise TypeError(
                f"{name} is a Dask {type(value).__name__}, not a Dask array: pass "
                f"{name}.to_dask_array(), or call this function through map_partitions"
            )
    numbers = {name: value for name, value in call.given.items() if is_python_number(value)}
    arrays = {name: as_array(name, v) for name, v in call.given.items() if name not in numbers}
    shapes = {name: array.shape for name, array in arrays.items()}
    broadcast_shape({name: shape for name, shape in shapes.items() if not math.isnan(sum(shape))})

    # A call on no elements finds the dtypes, and any fault in the arguments that are not lazy.
    ndim = max(map(len, shapes.values()))
    nothing = {name: np.empty((0,) + (1,) * ndim, array.dtype) for name, array in lazy.items()}
    likes = [np.empty((), result.dtype) for result in call.run(nothing)]

    # Dask's workers fill the cores between them.
    task = partial(_solve_chunk, call._replace(given=numbers, threads=call.threads or 1), shapes)
    return map_chunks(task, list(arrays.values()), likes, call.operation.name.lower())
