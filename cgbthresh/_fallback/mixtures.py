"""The likelihood of mixtures; src/fitting/fitting.h says what is summed."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .._blocks import row_blocks
from .._math import newton
from .._math.plain import mills_ratio
from .._types import Array, Histogram, Ranges

_BLOCK = 1 << 14  # elements
_NEGLIGIBLE = 300  # a share below exp(-this) counts for nothing
_FARTHEST_SCORE = 1e60  # stands for infinity, and has a finite fourth power
_LEAST_MASS = 1e-300  # keeps an empty range of no weight from giving NaN


def _relative(deficit: Array) -> Array:
    return np.where(deficit > _NEGLIGIBLE, 0, np.exp(-deficit))


def _of_points(prior: Array, mu: Array, sigma: Array, x: Array) -> tuple[Array, Array]:
    """The log-densities, and the five terms of each class on a new third axis."""
    z = (x - mu) / sigma
    square = z * z
    logs = np.log(prior / sigma) - square / 2
    top = logs.max(axis=1, keepdims=True)
    share = _relative(top - logs)
    total = share.sum(axis=1, keepdims=True)
    powers = 1, z, square - 1, z * (square - 3), square * (square - 4) + 1
    return top + np.log(total), np.stack([share / total * power for power in powers], axis=2)


def _of_ranges(prior: Array, mu: Array, sigma: Array, *ends: Array) -> tuple[Array, Array]:
    """The same, integrated over each range as in src/kernels/ranges.h."""
    z = np.clip((np.array(ends) - mu) / sigma, -_FARTHEST_SCORE, _FARTHEST_SCORE)
    near = np.maximum(np.maximum(z[0], -z[1]), 0).min(axis=1, keepdims=True)
    size, excess = abs(z), z * z - 1
    density = prior * _relative((size - near) * (size + near) / 2)
    tail = np.where(z < 0, -1, 1) * mills_ratio(size)
    below, above = np.stack([density * f for f in (tail, 1, z, excess, excess * z)], axis=3)
    terms, holds_mean = below - above, (z[0] < 0) & (z[1] >= 0)
    terms[:, :, 0] = np.maximum(terms[:, :, 0] + holds_mean * prior * math.sqrt(2 * math.pi), 0)
    total = terms[:, :, 0].sum(axis=1, keepdims=True) + _LEAST_MASS
    return np.log(total) - near * near / 2, terms / total[:, None]


def _add_sums(
    sums: Array,
    terms_of: Callable[..., tuple[Array, Array]],
    data: Sequence[Array],
    rows: Array,
    models: Array,
) -> None:
    n_classes, width = models.shape[2], int(data[-1][rows].max(initial=0))
    for columns in row_blocks(width, n_classes, _BLOCK):
        for some in row_blocks(len(rows), n_classes * (columns.stop - columns.start), _BLOCK):
            *places, w = (array[rows[some], None, columns] for array in data[:-1])
            with np.errstate(all="ignore"):
                logs, terms = terms_of(*np.moveaxis(models[some, ..., None], 1, 0), *places)
                scores = terms[:, :, :3].reshape(len(w), 3 * n_classes, -1)
                parts = w * logs, terms * w[:, None]
                products = np.einsum("mai,mbi->mab", scores * w, scores)  # BLAS would start threads
                sums[some] += np.hstack(
                    [a.reshape(len(w), -1) for a in (*(p.sum(axis=-1) for p in parts), products)]
                )


def mixture_sums(
    data: Histogram, ranges: Ranges | None, rows: Array, models: Array, threads: int | None
) -> Array:
    """For each model, of shape (3, K), the sums over the points and the ranges in its row."""
    n_classes = models.shape[2]
    sums = np.zeros((len(rows), 1 + 5 * n_classes + 9 * n_classes**2))
    _add_sums(sums, _of_points, data, rows, models)
    if ranges is not None:
        _add_sums(sums, _of_ranges, ranges, rows, models)
    return sums


def maximise(
    data: Histogram,
    ranges: Ranges | None,
    rows: Array,
    models: Array,
    constraints: newton.Constraints,
    threads: int | None,
) -> tuple[Array, Array, Array]:
    """Moves `models` to maxima. Returns log-likelihoods, convergence and information."""
    return newton.maximise(
        lambda some, at: mixture_sums(data, ranges, rows[some], at, None), models, constraints
    )


def search_pairs(
    data: Histogram, samples: Array, equal_sigma: bool, threads: int | None
) -> tuple[Array, Array, Array, Array] | None:
    """The core's shortcut through the search for two classes. None asks for the general one."""
    return None
