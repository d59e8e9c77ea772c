"""A model's decisions on labelled samples, counted by problem and true class."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._inputs import sparse
from .._inputs.dask import reduced
from .._inputs.libraries import is_lazy, is_sparse
from .._types import Array, Shape
from .broadcasting import broadcast_batch
from .decisions import Decision, decide


class Labelled(NamedTuple):
    """`truth` and `groups` have the axes of x, and are -1 for a sample that does not count."""

    x: Any
    truth: Any
    groups: Any  # each sample's position along the first axis of the batch, or None
    axes: Shape  # that hold the samples


def counted(decision: Decision, samples: Labelled, rows: Array, n_classes: int) -> Array:
    """At ``[..., true class, decision]``, with any groups first. `rows` numbers the models."""
    x, truth, groups, axes = samples
    if is_sparse(x):
        batch, shape = broadcast_batch(x.shape, rows.shape[groups is not None :], axes)
        if shape == x.shape and truth.size == math.prod(shape[a] for a in axes):
            return _of_sparse(decision, samples, rows.reshape(-1, *batch), n_classes)
        x = x.toarray()  # the labels or the decisions are dense, and as large
    decided = decide(decision, x, rows, axes, groups)
    problems, batch = _problems(decided.shape, [a - truth.ndim for a in axes])
    if groups is not None:  # a sample of none has no decision to count
        problems, batch = np.maximum(groups, 0) * problems.size + problems, (len(rows), *batch)
    counts = _table(n_classes, problems, truth, decided, math.prod(batch))
    return counts.reshape(*batch, n_classes, n_classes)


def _problems(shape: Shape, axes: list[int]) -> tuple[Any, Shape]:
    """The number of each decision's problem, and the problems' shape. `axes` count from the end."""
    batch = tuple(length for a, length in enumerate(shape, -len(shape)) if a not in axes)
    return np.expand_dims(np.arange(math.prod(batch)).reshape(batch), tuple(axes)), batch


def _of_sparse(decision: Decision, samples: Labelled, rows: Array, n_classes: int) -> Array:
    """The absent entries of a problem all get the decision at 0.

    `rows` has an axis of groups, even without any, and then broadcasts against x.
    """
    x, truth, axes = samples.x, np.asarray(samples.truth), samples.axes
    groups = np.asarray(0 if samples.groups is None else samples.groups)
    problems, batch = _problems(x.shape, [a - x.ndim for a in axes])
    models = np.broadcast_to(rows, (len(rows), *problems.shape)).ravel()
    values, (own, classes, group) = sparse.stored(x, [problems, truth, groups])
    own = np.where(group < 0, -1, group * problems.size + own)

    table = partial(_table, n_classes)
    counts = table(own, classes, decide(decision, values, models[own], None), len(models))
    in_groups = table(groups, truth, 0, len(rows)).sum(axis=-1)
    absent = in_groups.repeat(problems.size, 0) - table(own, classes, 0, len(models)).sum(axis=-1)
    at_zero = decide(decision, 0, models, None)
    counts += absent[..., None] * (at_zero[:, None, None] == np.arange(n_classes))
    batch = batch if samples.groups is None else (len(rows), *batch)
    return counts.reshape(*batch, n_classes, n_classes)


def _table(n_classes: int, problems: Any, truth: Any, decided: Any, n_problems: int) -> Array:
    """The three arrays broadcast, and a -1 in any is left out."""
    shape = tuple(length + 1 for length in (n_problems, n_classes, n_classes))
    cells = ((problems + 1) * shape[1] + (truth + 1)) * shape[2] + (decided + 1)
    count = partial(_count, math.prod(shape))
    counts: Array = reduced(count, sum, cells) if is_lazy(cells) else count(cells)
    return counts.reshape(shape)[1:, 1:, 1:].copy()


def _count(n_cells: int, cells: Array) -> Array:
    return np.bincount(np.ravel(cells, "K"), minlength=n_cells)
