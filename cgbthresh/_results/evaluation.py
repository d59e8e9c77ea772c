"""A model's decisions on labelled samples: counted in one pass, and held against its figures."""

from functools import partial
from typing import Any

import numpy as np

from .. import _backend
from .._batches.batch import Batch, Task, added, as_result
from .._batches.problems import problems_of
from .._inputs.arrays import broadcast_shape
from .._inputs.axes import axes_of, take
from .._inputs.factorize import factorize, recoded
from .._inputs.labels import ABSENT, locate
from .._inputs.libraries import is_sparse
from .._inputs.matching import rows_for
from .._inputs.options import brief
from .._inputs.pairing import paired
from .._math.moments import weight_of_sample
from .._math.normal import critical_score
from .._types import Array, AxisLike, Evaluation, Ragged, Regions, WeightsAre
from .decider import Decider
from .rules import classify
from .samples import group_rows, own_column
from .storage import Header


def labelled_pairs(
    model: Decider, axis: AxisLike, by: Any, weights_are: WeightsAre, **given: Any
) -> tuple[Batch, list[Array]]:
    """Problems whose `y` holds the numbers of the model's classes, and their `pairs_of`."""
    header, labels = model._header, model._class_labels
    arguments = paired(model._axis_of(axis, by), by, partial(wanted_columns, header), **given)
    own, _, codes = factorize("y", arguments.arguments.get("y"))
    if not codes.ndim:
        raise ValueError("y must hold a label for each sample")
    if ABSENT in (found := locate(labels, own)):
        label = own.tolist()[found.argmin()]
        raise ValueError(
            f"y has the label {label!r}, but the model's classes are {brief(labels.tolist())}"
        )
    x = arguments.arguments["x"]
    x = x.toarray() if is_sparse(x) and codes.ndim > 1 else x  # the labels are dense, and as large
    problems = problems_of(arguments.replace(x=x, y=recoded(codes, found)), True, weights_are)
    return problems, pairs_of(problems, header, model._rows, by is not None)


def wanted_columns(header: Header, x: Any) -> Any:
    """A table's other columns may hold anything. Those that stay keep their order."""
    x, last = own_column(header, x), header.axes[-1:]
    if last and last[0].labels is not None and axes_of(x) and axes_of(x)[-1].kind == "column":
        wanted = np.flatnonzero(locate(last[0].labels, axes_of(x)[-1].labels) != ABSENT)
        return take(x, len(axes_of(x)) - 1, wanted) if len(wanted) else x
    return x


def pairs_of(problems: Batch, header: Header, rows: Array, has_groups: bool) -> list[Array]:
    """For each result, its problem and its model. A group without samples has the problem -1."""
    first = int(has_groups)
    own = rows_for(
        "x", problems.axes[first:], problems.shape[first:], header.axes[first:], strict=True
    )
    shape = broadcast_shape({"x without axis": own.shape, "the batch": rows.shape[first:]})
    if has_groups:  # they stay first, before any axes that only x has
        found, groups = group_rows(header, problems.axes[0]), np.full(len(rows), -1)
        groups[found[found >= 0]] = np.flatnonzero(found >= 0)
        groups = groups.reshape(-1, *[1] * len(shape))
        own = np.where(groups < 0, -1, groups * problems.n_columns + own)
        rows = np.expand_dims(rows, tuple(range(1, groups.ndim - rows.ndim + 1)))
    return list(np.broadcast_arrays(own, rows))


def counted(problems: Batch, pairs: list[Array], rule: Regions, n_classes: int) -> Array:
    """The weight at ``[..., true class, decision]``, in the shape of the pairs."""
    own, rows = map(np.ravel, pairs)
    order = own.argsort(kind="stable")
    slots = np.empty_like(own)  # which number the models of one problem
    slots[order] = np.arange(len(own)) - own[order].searchsorted(own[order])
    slots[own < 0] = 0
    models = np.zeros((problems.count + 1, slots.max(initial=0) + 1), np.intp)
    models[own, slots] = rows
    task = Task(partial(_count, rule, n_classes), added, as_result, (models[:-1],), n_classes**2)

    def count(batch: Batch) -> Array:
        counts: Array = np.pad(batch.compute(task)["summary"], [(0, 1), (0, 0), (0, 0), (0, 0)])
        return np.reshape(counts[own, slots], (*pairs[0].shape, n_classes, n_classes))

    counts = count(problems)
    if (norms := problems.norms(lambda batch: count(batch).sum(axis=-1, keepdims=True))) is None:
        return counts
    return np.asarray(counts / weight_of_sample(counts.sum(axis=-1, keepdims=True), norms))


def _count(rule: Regions, n_classes: int, samples: Ragged, _: bool, models: Array) -> Array:
    """In the shape (problems, models of each, K, K). Samples without labels count as class 0."""
    lengths, size = np.diff(samples.offsets), n_classes + 1  # with a place for -1
    rows = models.repeat(lengths, axis=0)
    cells = classify(rule, samples.x.map(lambda a: a.reshape(-1, 1)), rows, rows.shape)
    cells += np.arange(models.size).reshape(models.shape).repeat(lengths, axis=0) * size**2
    cells += size + 1 + (0 if samples.codes is None else samples.codes.reshape(-1, 1) * size)
    weights = samples.weights and np.fmax(samples.weights.floats(), 0).repeat(models.shape[1])
    counts = np.bincount(cells.ravel(), weights, models.size * size**2)
    return counts.reshape(*models.shape, size, size)[..., 1:, 1:]


def evaluation(counts: Array, rates: Array | None, rows: Array, level: float) -> Evaluation:
    """`rates` are those of any models, and `rows` has the model of each table of counts."""
    n_classes, sizes = counts.shape[-1], counts.sum(axis=-1, keepdims=True)
    with np.errstate(invalid="ignore"):
        observed = counts / sizes
    lower, upper = _backend.active.wilson(observed, sizes, critical_score(level))
    if rates is None:
        return Evaluation(counts, observed, lower, upper, observed * np.nan, None)
    # Each kind of error gets a two-sided test, and they share the level (Bonferroni).
    errors, expected = ~np.eye(n_classes, dtype=bool), rates[rows, ...]
    chances = _backend.active.tail_bound(counts, sizes, expected)[..., errors]
    plausible = (chances >= (1 - level) / (2 * errors.sum())).all(axis=-1)
    agrees = plausible & sizes.any(axis=(-2, -1))
    return Evaluation(counts, observed, lower, upper, expected, agrees[()])
