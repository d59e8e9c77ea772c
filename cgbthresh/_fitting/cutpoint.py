"""cutpoint: the cut between two known classes of any shape."""

from __future__ import annotations  # so that help() shows the short names of types

import math
from functools import partial
from typing import Any, Literal

import numpy as np

from .. import _backend
from .._batches.batch import Batch, Task
from .._batches.problems import problems_of
from .._batches.run import TOO_LIGHT
from .._inputs.arrays import broadcast_shape, is_python_number
from .._inputs.axes import UNNAMED, Axis
from .._inputs.factorize import check_labels, factorize
from .._inputs.faults import first_index, subscript
from .._inputs.matching import per_problem
from .._inputs.options import brief, check_options, one_of, probability
from .._inputs.pairing import paired
from .._math.normal import critical_score
from .._results.cutpoint import Cutpoint
from .._results.parameters import positive_class
from .._results.storage import Header
from .._types import (
    Aim,
    Array,
    AxisLike,
    Invalid,
    Numbers,
    Ragged,
    Request,
    Results,
    Status,
    WeightsAre,
)

_DIRECTIONS = {None: 0, "above": 1, "below": -1}
_CRITERIA = {"eer": Aim.EER, "f1": Aim.F1, "mcc": Aim.MCC}
_YOUDEN = {"prior": 0.5, "cost": 1}
_REASONS = {
    Status.NO_SAMPLES: "class {!r} has no samples",
    Status.CONSTANT: "it has no spread: its samples are constant",
    Status.INFINITE_WEIGHT: "class {!r} has weights whose sum is infinite",
    Status.VANISHING_WEIGHT: "class {!r} " + TOO_LIGHT,
}


def cutpoint(
    x: Numbers,
    y: Any,
    *,
    positive: Any = None,
    direction: Literal["above", "below"] | None = None,
    prior: Numbers | Literal["sample"] = 0.5,
    cost: Numbers = 1,
    specificity: Numbers | None = None,
    sensitivity: Numbers | None = None,
    criterion: Literal["eer", "f1", "mcc"] | None = None,
    method: Literal["auto", "count"] = "auto",
    level: float = 0.95,
    axis: AxisLike = 0,
    weights: Numbers | str | None = None,
    weights_are: WeightsAre = None,
    by: Any = None,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Cutpoint:
    """The best cut between two known classes, for data of any shape.

    By default it is Youden's cut on the ROC curve, which has the greatest sum of sensitivity and
    specificity. The other aims are a least cost, a fixed specificity or sensitivity, the equal
    error rate, and the best F1 or MCC. A call has one aim.

    Parameters
    ----------
    x : array_like
        Samples along `axis`; the other axes are a batch of independent problems. NaN and masked
        samples are left out. An infinite one lies beyond all the others.
    y : array_like or str
        The label of each sample, of two classes. Samples with a missing label are left out. Beside
        a table, it may name a column.
    positive : label, optional
        The positive class. By default it is True or 1, for booleans and for the labels 0 and 1 or
        -1 and 1. Other labels need it.
    direction : {"above", "below"}, optional
        Whether the positive samples are ``x > threshold`` or ``x <= threshold``. By default each
        problem gets the one whose AUC is at least 0.5. State it if you know it: the choice flatters
        a marker that is nearly useless.
    prior, cost : array_like
        The cut has the least expected cost if this share of future samples is positive, and a miss
        costs this many false alarms. ``prior="sample"`` takes the share in `y`. Both broadcast
        against the batch.
    specificity, sensitivity : array_like, optional
        Instead, the cut that gives this rate on new samples, or at least this rate where values
        tie. It broadcasts too.
    criterion : {"eer", "f1", "mcc"}, optional
        Instead, the cut with equal error rates, or with the best F1 score or Matthews correlation
        at the sample's shares.
    method : {"auto", "count"}
        "auto" aims at new samples. It takes the Bayes crossing where Gaussians fit on some scale,
        and else a smoothed count. "count" is the exact optimum on these samples, midway between two
        values. Of tied optima it takes the middle one.
    level : float
        The confidence level of the intervals.
    axis, weights, weights_are, by, invalid, threads
        As in `fit`.

    Returns
    -------
    Cutpoint
        The cut, its sensitivity and specificity, and the AUC, each with its interval.

    Examples
    --------
    >>> x, y = [1, 2, 3, 5, 4, 7, 8, 9], ["well"] * 4 + ["ill"] * 4
    >>> cut = cgbthresh.cutpoint(x, y, positive="ill", method="count")
    >>> float(cut.threshold), cut.direction, float(cut.sensitivity), float(cut.specificity)
    (3.5, 'above', 1.0, 0.75)
    """
    refuse, level = check_options(invalid, threads), probability("level", level)
    side = _DIRECTIONS[one_of("direction", direction, _DIRECTIONS)]
    is_counted = one_of("method", method, ("auto", "count")) == "count"
    aim, target = _aim_of(prior, cost, specificity, sensitivity, criterion)
    given = paired(axis, by, x=x, y=y, weights=weights)
    labels, counts, codes = factorize("y", given.arguments.get("y"))
    problems = problems_of(given.replace(y=codes), refuse, weights_are, threads)
    check_labels(labels, counts)
    if len(labels) > 2:
        raise ValueError(
            f"y has {len(labels)} classes, {brief(labels.tolist())}, but a cutpoint lies between "
            "two: select those, or compare y with the positive label"
        )
    code = int(positive_class(positive, labels) or 0)
    labels = labels[[1 - code, code]]

    rows, targets = _targets_of(problems, target)
    request = Request(code, aim, side, is_counted, critical_score(level))
    find = partial(_find, request, problems.threads, targets)
    found = find(problems, problems.norms(lambda batch: find(batch, None)["n"]))
    status, culprits = found["status"], found["culprit"]
    problems.reject(status, lambda i: _REASONS[status[i]].format(labels.tolist()[int(culprits[i])]))
    found["figures"][problems.invalid] = found["n"][problems.invalid] = np.nan

    own = rows // max(targets.shape[1], 1)
    arrays = {name: found[name][own, ...] for name in ("n", "is_above")}
    arrays["figures"] = found["figures"].reshape(-1, *Cutpoint._TABLE)[rows, ...]
    arrays["level"] = np.full(rows.shape, level)
    axes = (UNNAMED,) * (rows.ndim - len(problems.axes)) + problems.axes
    header = Header(tuple(map(Axis.kept, axes, rows.shape)), labels)
    return object.__new__(Cutpoint)._assign_shaped(header, arrays)


def _aim_of(
    prior: Any, cost: Any, specificity: Any, sensitivity: Any, criterion: Any
) -> tuple[Aim, dict[str, Any]]:
    """With the two numbers of its target, a rate and then a cost, under the names they came by."""
    rates = {"specificity": specificity, "sensitivity": sensitivity, "criterion": criterion}
    costs = {"prior": prior, "cost": cost}
    named = [name for name, value in rates.items() if value is not None]
    changed = [
        n for n, value in costs.items() if not is_python_number(value) or value != _YOUDEN[n]
    ]
    if len(aims := named + changed[:1]) > 1:
        raise ValueError(f"{aims[0]} and {aims[1]} are two aims, and a cut has one: pass either")
    if criterion is not None:
        return _CRITERIA[one_of("criterion", criterion, _CRITERIA)], _YOUDEN
    if named:
        return Aim[named[0].upper()], {named[0]: rates[named[0]], "cost": 1}
    if not isinstance(prior, str):
        return Aim.COST, costs
    if prior != "sample":
        raise ValueError(f"prior is {brief(prior)} and must be 'sample' or between 0 and 1")
    return Aim.SAMPLE_COST, _YOUDEN | {"cost": cost}


def _targets_of(problems: Batch, target: dict[str, Any]) -> tuple[Array, Array]:
    """The table of each problem's targets, and before it the row of that for each result.

    Targets may add axes to the batch. Each problem then has several, and is sorted only once.
    """
    numbers = np.arange(problems.count).reshape(problems.shape)
    values = {name: _checked(name, value, problems) for name, value in target.items()}
    shape = broadcast_shape({"the batch": numbers.shape} | {n: v.shape for n, v in values.items()})
    table = np.empty((*shape, 2))
    table[..., 0], table[..., 1] = values.values()
    if shape == numbers.shape:
        return numbers, table.reshape(-1, 1, 2)
    order = np.broadcast_to(numbers, shape).argsort(axis=None, kind="stable")
    each = order.size // max(problems.count, 1)
    return order.argsort().reshape(shape), table.reshape(-1, 2)[order].reshape(
        numbers.size, each, 2
    )


def _checked(name: str, value: Any, problems: Batch) -> Array:
    values = per_problem(name, value, problems.axes).floats()
    most, rule = (math.inf, "positive and finite") if name == "cost" else (1, "between 0 and 1")
    if not (is_valid := (values > 0) & (values < most)).all():
        index = first_index(~is_valid)
        raise ValueError(f"{name}{subscript(index)} is {values[index]:g} and must be {rule}")
    return values


def _find(
    request: Request, threads: int | None, targets: Array, problems: Batch, norms: Array | None
) -> Results:
    """No summary of a chunk would leave the ranks exact, so each problem is brought together."""
    problems.make_whole(at_any_size=True)
    estimate = partial(_estimate, request, threads)
    return problems.compute(Task(estimate, None, _as_found, (targets, norms), is_streamed=True))


def _estimate(
    request: Request, threads: int | None, samples: Ragged, _: bool, targets: Array, norms: Any
) -> Results:
    return _backend.active.find_cutpoints(samples, targets, norms, request, threads)


def _as_found(results: Results, *_: Any) -> Results:
    return results
