"""Labelled samples in a model's order, and their counts held against its own figures."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._inputs.align import ABSENT, locate, with_values
from .._inputs.axes import sample_axes
from .._inputs.columns import in_own_zone
from .._inputs.factorize import factorize, recoded
from .._inputs.labels import axis_labels, is_dask_table
from .._inputs.libraries import is_lazy
from .._inputs.options import brief
from .._inputs.pairing import Paired
from .._math.binomial import tail_bound, wilson
from .._types import Array, Evaluation, Shape
from .._warnings import warn
from .names import Names
from .samples import samples_like, shape_of, sized


def _true_classes(y: Any, labels: Array) -> Any:
    """The class of each label, or -1 where it is missing; lazy if `y` is."""
    own, _, codes = factorize("y", y)
    found = locate(labels, in_own_zone(y, own))
    found = np.where(found == ABSENT, locate(labels, own), found)  # classes may be in naive UTC
    if (unknown := found == ABSENT).any():
        raise ValueError(
            f"y has the label {own.tolist()[unknown.argmax()]!r}, but the model's classes are "
            f"{brief(labels.tolist())}"
        )
    return recoded(codes, found)


def labelled_samples(
    given: Paired, labels: Array, names: Sequence[Names], batch: Shape
) -> tuple[Any, Any, tuple[int, ...]]:
    """The samples in the batch's order, their true classes with as many axes, and their axes."""
    if "y" not in given.arguments:
        raise TypeError("y must hold the label of each sample, not None")
    x, truth = given.arguments["x"], _true_classes(given.arguments["y"], labels)
    ndim = len(axis_labels(x))
    x = x if ndim else sized(x)  # a table's other columns may hold anything, so it waits
    axes = sample_axes(given.axis, ndim or len(shape_of(x)))
    if truth.ndim > 1 and names and ndim:  # what moves the samples must move these too
        if is_dask_table(x):
            raise TypeError("y must be one column when x is a Dask table")
        shape = x.shape
        truth = with_values(x, np.broadcast_to(_along_samples(truth, shape, axes), shape))
        truth = sized(samples_like(truth, given.is_table, axes, names, batch)[0])
        truth = truth if is_lazy(truth) else truth.values
    x, found = samples_like(x, given.is_table, axes, names, batch)
    x, axes = sized(x), (0,) if found is None else axes  # a table's rows
    return x, _along_samples(truth, shape_of(x), axes), axes


def _along_samples(truth: Any, shape: Shape, axes: tuple[int, ...]) -> Any:
    """With the axes of x. If 1-D, it runs along the samples."""
    along = tuple(length if a in axes else 1 for a, length in enumerate(shape))
    if truth.ndim == 1 and truth.size == math.prod(along):
        return truth.reshape(along)
    lengths = zip(truth.shape, shape, along, strict=False)
    if truth.ndim != len(shape) or any(own not in allowed for own, *allowed in lengths):
        raise ValueError(
            f"y has shape {truth.shape}, but needs a label for each sample of x, which has shape "
            f"{shape} with its samples along axis={axes[0] if len(axes) == 1 else axes}"
        )
    return truth


def warn_if_by_is_missing(names: Sequence[Names], batch: Shape, n_problem_axes: int) -> None:
    """Without `by` the result has the shape that it has with it, so nothing else would tell."""
    for each in names:
        axis = each.axis if each.by else None
        if axis is not None and batch[axis] > 1 and len(batch) - axis > n_problem_axes:
            warn(
                "this is a fit of groups and by is None, so the model of each group is held "
                "against all the samples. Pass by= to give each its own, or give x an axis of "
                "length 1 for the groups if that is what you mean."
            )


def evaluation(counts: Array, expected: Array, level: float) -> Evaluation:
    n_classes, sizes = counts.shape[-1], counts.sum(axis=-1, keepdims=True)
    expected = np.broadcast_to(expected, counts.shape).copy()
    with np.errstate(invalid="ignore"):
        observed = counts / sizes
    # Each kind of error gets a two-sided test, and they share the level (Bonferroni).
    errors = ~np.eye(n_classes, dtype=bool)
    chances = tail_bound(counts, sizes, expected.astype(np.float64))[..., errors]
    plausible = ~(chances < (1 - level) / (2 * errors.sum())).any(axis=-1)
    agrees = plausible & sizes.any(axis=(-2, -1))
    return Evaluation(counts, observed, *wilson(observed, sizes, level), expected, agrees[()])
