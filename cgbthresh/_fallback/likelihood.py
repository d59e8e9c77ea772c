"""The sums behind a mixture's likelihood; src/fitting/likelihood.h says what they are.

A model has the shape (3, K): its priors, its means and its sigmas.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .._blocks import row_blocks
from .._types import Array
from .histograms import Points, Ranges
from .observed import Evidence
from .plain import mills_ratio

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
    share /= total
    powers = 1, z, square - 1, z * (square - 3), square * (square - 4) + 1
    return top + np.log(total), np.stack([share * power for power in powers], axis=2)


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
    sums: Array, terms_of: Callable[..., tuple[Array, Array]], data: Sequence[Array], models: Array
) -> None:
    n_classes = models.shape[2]
    for columns in row_blocks(data[0].shape[-1], n_classes, _BLOCK):
        for some in row_blocks(len(models), n_classes * (columns.stop - columns.start), _BLOCK):
            *places, w = (a[None, None, columns] for a in data)
            logs, terms = terms_of(*models[some, ..., None].swapaxes(0, 1), *places)
            scores = terms[:, :, :3].reshape(len(logs), 3 * n_classes, -1)
            products = np.einsum("mai,mbi->mab", scores * w, scores)  # BLAS would start threads
            parts = (w * logs).sum(axis=-1), (terms * w[:, None]).sum(axis=-1), products
            sums[some] += np.hstack([part.reshape(len(logs), -1) for part in parts])


def mixture_sums(points: Points, ranges: Ranges, models: Array) -> Array:
    """A row for each model."""
    n_classes = models.shape[2]
    sums = np.zeros((len(models), 1 + 5 * n_classes + 9 * n_classes**2))
    _add_sums(sums, _of_points, points, models)
    _add_sums(sums, _of_ranges, ranges, models)
    return sums


def control_sums(controls: Sequence[Evidence | None], models: Array) -> Array:
    """The same for samples that are known to be of each class."""
    n_classes = models.shape[2]
    sums = np.zeros((len(models), 1 + 5 * n_classes + 9 * n_classes**2))
    for c, own in enumerate(controls):
        if own is not None:
            alone, variables = models[..., [c]], slice(3 * c, 3 * c + 3)
            alone[:, 0] = 1
            found = mixture_sums(own.points, own.ranges, alone)
            sums[:, 0] += found[:, 0]
            of_classes(sums, n_classes)[:, c] = of_classes(found, 1)[:, 0]
            of_products(sums, n_classes)[:, variables, variables] = of_products(found, 1)
    return sums


def of_classes(sums: Array, n_classes: int) -> Array:
    """The five sums of each class, in the shape (models, classes, 5)."""
    return sums[:, 1 : 1 + 5 * n_classes].reshape(-1, n_classes, 5)


def of_products(sums: Array, n_classes: int) -> Array:
    return sums[:, 1 + 5 * n_classes :].reshape(-1, 3 * n_classes, 3 * n_classes)
