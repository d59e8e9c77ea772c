"""A model applied to samples, at once if they are in memory and else lazily."""

import math
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from .._inputs import sparse
from .._inputs.arrays import as_operand, broadcast_shape
from .._inputs.axes import sample_axes
from .._inputs.dask import as_dask_array, map_chunks
from .._inputs.libraries import is_lazy, is_sparse
from .._inputs.validity import check_is_array, check_writable
from .._types import Array, AxisLike, Operand, Shape

# From samples, the row of the model for each, and the shape that the two broadcast to.
Decision: TypeAlias = Callable[[Operand, Array, Shape], Array]


def decide(decision: Decision, x: Any, rows: Array, axis: AxisLike, groups: Any = None) -> Any:
    """`rows` numbers the models, in the batch shape.

    `groups` has each sample's position along the first axis of the batch, or -1. Only the other
    axes then meet those of x.
    """
    n_models, others = rows.size, []
    task: Callable[..., Array] = partial(_alone, decision)
    if groups is not None:
        rows, others = rows[0, ...], [groups]
        task = partial(_in_groups, decision, rows.size)
    if is_lazy(x, groups):
        x = as_dask_array("x", x, sized=False)
        known = tuple(1 if math.isnan(length) else length for length in x.shape)
        arrays = [x, rows.reshape(broadcast_batch(known, rows.shape, axis)[0]), *others]
        on_chunk = partial(_on_chunk, task, len(arrays))
        return map_chunks(on_chunk, arrays, [_like(decision, x.dtype)], "decide")[0]
    x = x if is_sparse(x) else as_operand("x", x)
    batch, shape = broadcast_batch(x.shape if is_sparse(x) else x.values.shape, rows.shape, axis)
    arrays = [rows.reshape(batch), *others]
    if not is_sparse(x):
        return task(x, *arrays)
    if shape != x.shape or _like(decision, x.dtype).ndim:
        return task(x.toarray(), *arrays)  # the result is dense too, and larger
    at_zero = _alone(decision, 0, np.arange(n_models))
    if at_zero.any() or any((array < 0).any() for array in others):
        return sparse.map_dense_blocks(task, x, arrays)
    return sparse.map_entries(task, x, arrays)


def broadcast_batch(shape: Shape, batch: Shape, axis: AxisLike) -> tuple[Shape, Shape]:
    """The batch with room for the sample axes of an x of this shape, and what both broadcast to."""
    lengths = list(batch)
    for a in reversed(() if axis is None else sample_axes(axis, len(shape))):
        lengths.insert(max(0, len(lengths) + 1 + a - len(shape)), 1)
    try:
        return tuple(lengths), broadcast_shape({"x": shape, "the batch": tuple(lengths)})
    except ValueError as error:
        raise ValueError(f"{error}; axis= says which axis of x holds samples") from None


def check_out(out: Any, n_classes: int, x: Any, by: Any) -> None:
    """That the classes of these samples can be written there."""
    check_is_array(out)
    if out.dtype.kind != "i":
        raise TypeError(f"out has dtype {out.dtype} and must be of signed integers, to hold -1")
    if np.iinfo(out.dtype).max < n_classes - 1:
        raise ValueError(f"out has dtype {out.dtype}, which cannot number {n_classes} classes")
    check_writable(out)
    if is_lazy(x, *(by if isinstance(by, list | tuple) else [by])) or is_sparse(x):
        raise TypeError("out takes no lazy or sparse result: leave it out, or pass a dense x")


def _like(decision: Decision, dtype: np.dtype[Any]) -> Array:
    """The result for one sample."""
    nothing = _alone(decision, np.empty(0, dtype), np.empty(0, np.intp))
    return np.empty(nothing.shape[1:], nothing.dtype)


def _alone(decision: Decision, x: Any, rows: Array) -> Array:
    samples = as_operand("x", x)
    return decision(samples, rows, broadcast_shape({"x": samples.values.shape, "rows": rows.shape}))


def _in_groups(decision: Decision, stride: int, x: Any, rows: Array, groups: Array) -> Array:
    """A sample of no group is missing."""
    values, mask = as_operand("x", x)
    if (unknown := groups < 0).any():
        mask = np.broadcast_to(unknown, values.shape) if mask is None else mask | unknown
    return _alone(
        decision, Operand(values, mask), np.asarray(np.maximum(groups, 0) * stride + rows)
    )


def _on_chunk(task: Callable[..., Array], count: int, *arrays: Array) -> tuple[Array]:
    task, others = deepcopy((task, arrays[1:count]))  # the kernels' tables may arrive unaligned
    return (task(arrays[0], *others),)
