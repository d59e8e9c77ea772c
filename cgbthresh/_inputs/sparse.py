"""SciPy's sparse matrices and arrays, in which an absent entry is a zero."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._blocks import row_blocks
from .._types import Array, Shape
from .arrays import as_operand

_DENSE_ELEMENTS = 1 << 20  # at one time


class Entries(NamedTuple):
    """What is stored, problem after problem."""

    values: Array
    samples: Array  # each one's position among the samples of its problem
    starts: Array  # of each problem, and then the end


def _canonical(matrix: Any) -> Any:
    """Entries that are stored twice add up. The caller's matrix stays as it is."""
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def entries_of(name: str, matrix: Any, axes: Shape) -> Entries:
    """With the samples along `axes`, in C order."""
    if matrix.ndim > 2:
        raise ValueError(f"{name} is a sparse array of {matrix.ndim} axes, and may have at most 2")
    as_operand(name, np.empty(0, matrix.dtype))
    if matrix.ndim == 1:  # SciPy converts a 1-D COO array by adding up its repeats in place
        matrix = matrix.copy()
    by_column = matrix.ndim == 2 and axes == (0,)
    matrix = _canonical(matrix.tocsc() if by_column else matrix.tocsr())
    starts, samples = matrix.indptr.astype(np.intp), matrix.indices[: matrix.nnz]
    if len(axes) == 2:
        samples = np.repeat(np.arange(matrix.shape[0]) * matrix.shape[1], np.diff(starts)) + samples
        starts = starts[[0, -1]]
    return Entries(matrix.data[: matrix.nnz], samples, starts)


def _like(model: Any, matrix: Any) -> Any:
    """A new matrix, in the kind of `model` and without stored zeros."""
    sparse = sys.modules["scipy.sparse"]
    matrix.eliminate_zeros()
    matrix = sparse.csr_matrix(matrix) if sparse.isspmatrix(model) else matrix
    return matrix.tocsc() if model.format == "csc" else matrix


def map_entries(task: Callable[..., Array], matrix: Any, arrays: Sequence[Array]) -> Any:
    """The sparse result of a task that takes 0 to 0. The arrays broadcast against the matrix."""
    views = [np.broadcast_to(array, matrix.shape) for array in arrays]
    if matrix.format == "csc":  # whose transpose is by row, at no cost
        return map_entries(task, matrix.T, [view.T for view in views]).T
    values, columns, starts = entries_of("x", matrix, (matrix.ndim - 1,))
    index = (np.arange(len(starts) - 1).repeat(np.diff(starts)), columns)[-matrix.ndim :]
    views = [view[index] for view in views]
    del index  # it is as large as the result
    found = task(values, *views)
    result = sys.modules["scipy.sparse"].csr_array((found, columns.copy(), starts), matrix.shape)
    return _like(matrix, result)


def map_dense_blocks(task: Callable[..., Array], matrix: Any, arrays: Sequence[Array]) -> Any:
    """The same for any task, which gets a few rows at a time."""
    sparse = sys.modules["scipy.sparse"]
    if matrix.ndim == 1 or not matrix.shape[0]:
        return _like(matrix, sparse.csr_array(task(matrix.toarray(), *arrays)))
    by_row, views = matrix.tocsr(), [np.broadcast_to(array, matrix.shape) for array in arrays]
    parts = [
        sparse.csr_array(task(by_row[rows].toarray(), *(view[rows] for view in views)))
        for rows in row_blocks(matrix.shape[0], matrix.shape[1], _DENSE_ELEMENTS)
    ]
    return _like(matrix, sparse.vstack(parts, "csr"))
