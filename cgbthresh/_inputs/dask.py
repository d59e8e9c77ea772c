"""Any container as a Dask array. Dask is imported only once one of its objects has been met."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from .._types import Array
from .arrays import as_elements, as_masked, as_operand
from .libraries import as_one_array, is_dask_table, is_from, is_lazy, is_sparse, refuse_units

_FAN_IN = 8


def as_array(name: str, value: Any, *, sized: bool = False) -> Any:
    """Real numbers as a NumPy array, perhaps masked, or as a Dask array if they are lazy."""
    if is_lazy(value):
        return as_dask_array(name, value, sized=sized)
    return as_masked(as_operand(name, value))


def as_dask_array(name: str, value: Any, *, sized: bool = True, numbers: bool = True) -> Any:
    """Only with `sized` is anything computed: the lengths of chunks that are not known yet."""
    import dask.array as da

    read = as_operand if numbers else as_elements
    value = as_one_array(name, value)
    value = value.data if is_from("xarray", value) else value
    if not is_from("dask", value):
        return da.from_array(as_masked(read(name, value)))
    if is_dask_table(value):
        return from_partitions(value.to_delayed(), {name: value}, sized, numbers)[name]
    if not isinstance(value, da.Array):
        raise TypeError(
            f"{name} is a Dask {type(value).__name__}, not a Dask array: compute it, or wrap it "
            "with dask.array.from_delayed"
        )
    refuse_units(name, value)
    if is_sparse(value._meta):  # one chunk at a time
        dense = np.empty((0,) * value.ndim, value.dtype)
        value = value.map_blocks(operator.methodcaller("toarray"), meta=dense)
    return value.copy().compute_chunk_sizes() if sized and math.isnan(value.size) else value


def from_partitions(
    parts: list[Any], columns: Mapping[str, Any], sized: bool, numbers: bool = True
) -> dict[str, Any]:
    """Dask arrays of some columns or tables, whose own columns the delayed parts all hold.

    Each is read as it would be in memory. Only the first and the weights can be held to `numbers`.
    """
    import dask
    import dask.array as da

    lengths = dask.compute(*map(dask.delayed(len), parts)) if sized else [math.nan] * len(parts)
    arrays: dict[str, Any] = {}
    for name, column in columns.items():
        reader = as_operand if numbers and (not arrays or name == "weights") else as_elements
        read = partial(_read_part, reader, name, column._meta if len(columns) > 1 else None)
        meta = as_masked(reader(name, column._meta))
        chunks = [
            da.from_delayed(dask.delayed(read)(part), (length, *meta.shape[1:]), meta=meta)
            for part, length in zip(parts, lengths, strict=True)
        ]
        arrays[name] = da.concatenate(chunks)
    return arrays


def _read_part(reader: Callable[..., Any], name: str, own: Any, part: Any) -> Array:
    if own is not None:
        part = part[list(own.columns) if own.ndim == 2 else own.name]
    return as_masked(reader(name, part))


def broadcastable(array: Any) -> Any:
    """The array with one chunk along each axis of length 1.

    A filter can leave empty chunks there, with which Dask's broadcasting repeats or loses data.
    """
    split = [a for a, length in enumerate(array.shape) if length == 1 < array.numblocks[a]]
    return array.rechunk(dict.fromkeys(split, -1)) if split else array


def reduced(task: Callable[[Array], Any], combine: Callable[[list[Any]], Any], array: Any) -> Any:
    """The task's results for all chunks, combined in a fixed order. It is computed."""
    import dask

    parts = [dask.delayed(task)(chunk) for chunk in array.to_delayed().flat]
    lazily = dask.delayed(combine)
    return lazily(tree_reduce(lazily, parts)).compute()


def tree_reduce(combine: Callable[[list[Any]], Any], parts: list[Any]) -> list[Any]:
    """Delayed parts, few enough for one last task. A tree holds few at once, in a fixed order."""
    while len(parts) > _FAN_IN:
        parts = [combine(parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    return parts


def map_chunks(
    task: Callable[..., Sequence[Array]], arrays: Sequence[Any], likes: Sequence[Array], label: str
) -> list[Any]:
    """Lazy results, each with the dtype and the trailing axes of one of `likes`.

    The arrays broadcast together. `task` gets a chunk of each, and then where those chunks start
    along each axis, which is NaN if that is not known.
    """
    import dask.array as da

    ndim = max(array.ndim for array in arrays)
    axes, pairs = tuple(range(ndim)), []
    for array in arrays:
        chunked = broadcastable(array) if is_from("dask", array) else da.from_array(array)
        pairs += [chunked, axes[ndim - array.ndim :]]
    chunks, pairs[::2] = da.unify_chunks(*pairs)
    for axis in axes:
        pairs += [da.from_array(np.cumsum([0, *chunks[axis][:-1]]), chunks=1), (axis,)]
    # Each chunk of this array is the tuple of all results.
    solved = da.blockwise(
        task,
        axes,
        *pairs,
        align_arrays=False,
        adjust_chunks=chunks,
        token=f"cgbthresh-{label}",
        meta=np.empty((0,) * ndim, likes[0].dtype),
    )
    return [
        solved.map_blocks(
            operator.getitem,
            position,
            new_axis=list(range(ndim, ndim + like.ndim)) or None,
            chunks=(*solved.chunks, *like.shape),
            meta=np.empty((0,) * (ndim + like.ndim), like.dtype),
        )
        for position, like in enumerate(likes)
    ]
