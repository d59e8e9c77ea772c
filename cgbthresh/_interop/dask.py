"""Dask arrays: one task for each chunk, and nothing computed until the caller asks."""

import importlib
import math
import operator
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .._apply import Call
from .._arguments import Shape, as_operand, broadcast_shape, is_python_number
from . import refuse_units, route_of

_ELEMENT = re.compile(r"(\w+)\[([\d, ]+)\]")


def broadcastable(array: Any) -> Any:
    """The array with one chunk along each axis of length 1.

    A filter can leave empty chunks there, with which Dask's broadcasting repeats or loses data.
    """
    split = [a for a, length in enumerate(array.shape) if length == 1 < array.numblocks[a]]
    return array.rechunk(dict.fromkeys(split, -1)) if split else array


def _solve_chunk(call: Call, shapes: dict[str, Shape], *blocks: Any) -> tuple[Any, ...]:
    """The blocks are a chunk of each array, and then where they start along each axis."""
    chunks, starts = blocks[: len(shapes)], blocks[len(shapes) :]

    def in_whole_array(element: re.Match[str]) -> str:
        name, index = element[1], list(map(int, element[2].split(",")))
        axes = zip(index, starts[-len(index) :], shapes[name], strict=True)
        whole = [i if length == 1 else i + start.item() for i, start, length in axes]
        return f"{element[0]} of a chunk" if math.isnan(sum(whole)) else f"{name}{whole}"

    try:
        return call.run(dict(zip(shapes, chunks, strict=True)))
    except ValueError as error:
        raise ValueError(_ELEMENT.sub(in_whole_array, str(error))) from None


def solve(call: Call) -> Sequence[Any]:
    da = importlib.import_module("dask.array")
    lazy = {name: value for name, value in call.given.items() if route_of(value) == "dask"}
    for name, value in lazy.items():
        if not isinstance(value, da.Array):
            advice = (
                f"pass {name}.to_dask_array(), or call this function through map_partitions"
                if hasattr(type(value), "to_dask_array")
                else "compute it, or wrap it with dask.array.from_delayed"
            )
            raise TypeError(f"{name} is a Dask {type(value).__name__}, not a Dask array: {advice}")
        refuse_units(name, value._meta)
    numbers = {name: value for name, value in call.given.items() if is_python_number(value)}
    arrays = dict(lazy)
    for name, value in call.given.items():
        if name not in lazy and name not in numbers:
            values, mask = as_operand(name, value)
            arrays[name] = values if mask is None else np.ma.array(values, mask=mask)
    broadcast_shape({n: a.shape for n, a in arrays.items() if not math.isnan(sum(a.shape))})

    # A call on no elements finds the dtypes, and any fault in the arguments that are not lazy.
    ndim = max(array.ndim for array in arrays.values())
    nothing = {name: np.empty((0,) + (1,) * ndim, array.dtype) for name, array in lazy.items()}
    dtypes = [result.dtype for result in call.run(nothing)]

    # Dask's workers fill the cores between them.
    task = call._replace(given=numbers, threads=call.threads or 1)
    axes = tuple(range(ndim))
    pairs: list[Any] = []
    for name, array in arrays.items():
        chunked = broadcastable(array) if name in lazy else da.from_array(array)
        pairs += [chunked, axes[ndim - array.ndim :]]
    chunks, unified = da.unify_chunks(*pairs)
    pairs[::2] = unified
    for axis in axes:
        pairs += [da.from_array(np.cumsum([0, *chunks[axis][:-1]]), chunks=1), (axis,)]
    metas = [np.empty((0,) * ndim, dtype) for dtype in dtypes]
    # Each chunk of this array is the tuple of all results.
    solved = da.blockwise(
        partial(_solve_chunk, task, {name: array.shape for name, array in arrays.items()}),
        axes,
        *pairs,
        align_arrays=False,
        adjust_chunks=chunks,
        token=f"cgbthresh-{call.operation.name.lower()}",
        meta=metas[0],
    )
    return [solved.map_blocks(operator.getitem, i, meta=meta) for i, meta in enumerate(metas)]
