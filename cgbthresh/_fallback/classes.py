"""The primitives behind Classes; src/kernels/classes.h explains the methods.

`tables` are mu, sigma, prior and cost, with one row for each model, and `model` holds the row that
each sample goes with.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._blocks import boxes, row_blocks
from .._math.transforms import SQRT, Scale, inverse
from .._operations import Operation
from .._types import Array, Operand, Regions, Shape
from .elementwise import BLOCK, solve


def _piece(operand: Operand, shape: Shape, box: tuple[Any, ...]) -> Operand:
    """A view of part of an operand that is broadcast to `shape`."""
    return operand.map(lambda array: np.broadcast_to(array, shape)[box])


def solve_pairs(operation: Operation, one: Sequence[Any], two: Sequence[Any], x: Any) -> Any:
    arguments = np.array(np.broadcast_arrays(*one[:2], *two[:2], one[2], two[2], one[3], two[3], x))
    with np.errstate(all="ignore"):
        results, _ = solve(operation, arguments.reshape(len(arguments), -1))
    return [result.reshape(arguments.shape[1:]) for result in results]


def _intervals(classes: Array) -> tuple[Array, Array]:
    """Where each class, of classes from wide to narrow, beats all before it."""
    lowers, uppers = np.full(classes.shape[1:], -np.inf), np.full(classes.shape[1:], np.inf)
    for later in range(1, classes.shape[-1]):
        one, two = list(classes[..., :later]), list(classes[..., later, None])
        lower, upper, inside = solve_pairs(Operation.BOUNDARIES, one, two, 1.0)
        lower = np.where(lower == upper, np.nextafter(lower, -np.inf), lower)
        lowers[:, later] = np.fmax.reduce(np.where(inside == 1, upper, lower), 1, initial=-np.inf)
        uppers[:, later] = np.fmin.reduce(np.where(inside == 1, np.inf, upper), 1, initial=np.inf)
    lowers[(classes[2] == 0) | (classes[3] == 0)] = np.inf
    return lowers, uppers


def regions(tables: tuple[Array, ...]) -> Regions:
    """The exact rule, on the scale."""
    tables, (count, n_classes) = tables[:4], tables[0].shape
    edges = np.empty((count, 2 * n_classes - 2))
    winners = np.empty((count, 2 * n_classes - 1), np.intp)
    for rows in row_blocks(len(edges), n_classes, BLOCK):
        order = np.argsort(-tables[1][rows], axis=1, kind="stable")
        classes = np.array([np.take_along_axis(table[rows], order, 1) for table in tables])
        lowers, uppers = _intervals(classes)
        # Each candidate edge opens an interval, which the last class that covers it wins.
        starts = np.sort(np.hstack([lowers, uppers, np.full((len(order), 1), -np.inf)]), axis=1)
        owners = np.full(starts.shape, -1)
        for c in range(n_classes):
            covered = (lowers[:, c, None] <= starts) & (starts < uppers[:, c, None])
            owners = np.where(covered, order[:, c, None], owners)
        changes = (owners[:, 1:] != owners[:, :-1]) & (starts[:, 1:] < np.inf)
        kept = np.argsort(~changes, axis=1, kind="stable")[:, : edges.shape[1]]
        real = np.take_along_axis(changes, kept, 1)
        edges[rows] = np.where(real, np.take_along_axis(starts, kept + 1, 1), np.inf)
        winners[rows, 0] = owners[:, 0]
        winners[rows, 1:] = np.where(real, np.take_along_axis(owners, kept + 1, 1), -1)
        missing = np.isnan(classes).any(axis=(0, 2))
        edges[rows][missing], winners[rows][missing] = np.nan, -1
    return Regions(edges, winners)


def classify(edges: Array, winners: Array, x: Operand, model: Array, result: Array) -> None:
    for box in boxes(result.shape):
        points = _piece(x, result.shape, box).floats()
        rows = np.broadcast_to(model, result.shape)[box]
        below, count = np.zeros(points.shape, np.intp), edges.shape[1]
        while count > 1:
            below += (edges[rows, below + count // 2 - 1] < points) * (count // 2)
            count -= count // 2
        below += edges[rows, below] < points
        result[box] = np.where(np.isnan(points), -1, winners[rows, below])


def posteriors(tables: tuple[Array, ...], x: Operand, model: Array, result: Array) -> None:
    shape, n_classes = result.shape[:-1], result.shape[-1]
    for box in boxes(shape, max(1, 2 * BLOCK // n_classes)):
        points = _piece(x, shape, box).floats()[..., None]
        rows = np.broadcast_to(model, shape)[box]
        classes = np.array([table[rows] for table in tables[:3]])
        best = classes
        while best.shape[-1] > 1:  # a knock-out round; of an odd number, the middle plays itself
            half = (best.shape[-1] + 1) // 2
            one, two = best[..., :half], best[..., -half:]
            (odds,) = solve_pairs(Operation.LOG_ODDS, [*one, 1.0], [*two, 1.0], points)
            best = np.where(odds > 0, two, one)
        (odds,) = solve_pairs(Operation.LOG_ODDS, [*best, 1.0], [*classes, 1.0], points)
        with np.errstate(under="ignore"):
            ratios = np.exp(np.minimum(odds, 0))
            result[box] = ratios / ratios.sum(axis=-1, keepdims=True)


def cuts_in_units(scale: Scale, cuts: Array) -> Array:
    """An infinite cut is no cut, and stays; so is one below every root."""
    scale = Scale(scale.kind[:, None], scale.cofactor[:, None])
    cuts = np.where((scale.kind == SQRT) & (cuts < 0), -np.inf, cuts)
    return np.where(np.isinf(cuts), cuts, inverse(scale, cuts))
