"""Decision rules for a batch of models, and how often they are right, from backend primitives."""

from typing import Any, NamedTuple

import numpy as np

from .. import _backend
from .._blocks import row_blocks
from .._elementwise.apply import apply
from .._operations import Operation
from .._types import FLOAT64, Array, Operand, Regions, Shape


class Tables(NamedTuple):
    """float64 and C-contiguous, with a row for each model and a column for each class."""

    mu: Array
    sigma: Array
    prior: Array
    cost: Array

    def rows(self, index: Any) -> "Tables":
        return Tables(*(table[index] for table in self))

    def columns(self, index: Array) -> "Tables":
        """Other classes for each model."""
        rows = np.arange(len(self.mu))[:, None]
        return Tables(*(table[rows, index] for table in self))

    def incomplete(self) -> Any:
        return np.any([np.isnan(table).any(axis=1) for table in self], axis=0)

    def order_of_mean(self) -> Array:
        return np.argsort(self.mu, axis=1, kind="stable")


def _between(operation: Operation, one: Tables, two: Tables) -> Any:
    arguments = *one[:2], *two[:2], one.prior, two.prior, one.cost, two.cost, 1
    return _backend.active.shortcut(apply, operation, arguments, None, "nan", None)


def exact_regions(tables: Tables) -> Regions:
    n_models, n_classes = tables.mu.shape
    edges = np.empty((n_models, 2 * n_classes - 2))
    winners = np.empty((n_models, 2 * n_classes - 1), np.intp)
    _backend.active.regions(tuple(tables), edges, winners)
    return Regions(edges, winners)


def regions_of_cuts(tables: Tables, cuts: Array) -> Regions:
    winners = tables.order_of_mean()
    winners[tables.incomplete() | np.isnan(cuts).any(axis=1)] = -1
    return Regions(cuts, winners)


def ordered_regions(tables: Tables) -> Regions:
    return regions_of_cuts(tables, ordered_cuts(tables)[0])


def without_empty(rule: Regions) -> Regions:
    """The same rule, with the intervals that hold no x moved into the padding."""
    ends = np.pad(rule.edges, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
    kept = (ends[:, :-1] < ends[:, 1:]) & (rule.winners >= 0)
    order = np.argsort(~kept, axis=1, kind="stable")
    winners = np.take_along_axis(np.where(kept, rule.winners, -1), order, 1)
    edges = np.where(winners[:, 1:] < 0, np.inf, np.take_along_axis(ends, order[:, 1:], 1))
    edges[winners[:, 0] < 0] = np.nan
    return Regions(np.ascontiguousarray(edges), np.ascontiguousarray(winners))


def turning_points(tables: Tables) -> Array:
    """Below the lowest class and above the highest, where a wider one begins to gain on it.

    The shape is (2, models). They are infinite where none is wider.
    """
    ends, present = [], tables.prior > 0
    for sign in (-1, 1):
        outermost = np.where(present, sign * tables.mu, -np.inf).argmax(axis=1)
        own = tables.columns(outermost[:, None])
        with np.errstate(all="ignore"):
            ratio = (own.sigma / tables.sigma) ** 2
            beyond = abs(tables.mu - own.mu) * (ratio / (1 - ratio))
            nearest = np.where(present & (ratio < 1), beyond, np.inf).min(axis=1)
            ends.append(own.mu[:, 0] + sign * nearest)
    return np.array(ends)


def classify(
    rule: Regions, x: Operand, rows: Array, shape: Shape, out: Array | None = None
) -> Array:
    """`rows` has the model of each sample, and broadcasts with `x` to `shape`."""
    if out is None:
        out = np.empty(shape, np.intp)
    elif out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    elif not _takes_classes(out) or np.may_share_memory(out, x.values):
        out[...] = classify(rule, x, rows, shape)
        return out
    _backend.active.classify(*rule, x, rows, out)
    return out


def _takes_classes(out: Array) -> bool:
    """Whether the kernel can write them there directly."""
    return type(out) is np.ndarray and out.flags.carray and out.dtype.isnative


def posteriors(tables: Tables, dtype: Any, x: Operand, rows: Array, shape: Shape) -> Array:
    """With the classes on a new last axis."""
    n_classes = tables.mu.shape[1]
    result = np.empty((*shape, n_classes), dtype)
    tables = tables._replace(prior=tables.prior + 0 * tables.cost)  # a NaN cost counts too
    if n_classes > 2:
        _backend.active.posteriors(tuple(tables), x, rows, result)
        return result
    # A chunk meets only some of the models, and samples with keys meet them in any order.
    count = len(tables.mu)
    if rows.size != count or (count > 1 and (rows.ravel() != np.arange(count)).any()):
        tables = tables.rows(rows.ravel())
    mu, sigma, prior = (
        [Operand(column.reshape(rows.shape)) for column in table.T] for table in tables[:3]
    )
    operands = [mu[0], sigma[0], mu[1], sigma[1], *prior, None, None, x]
    columns = [result[..., 1], result[..., 0]]
    _backend.active.elementwise(
        Operation.BOTH_POSTERIORS, operands, columns, shape, FLOAT64, False, None
    )
    return result


def posteriors_of_pair(arguments: tuple[float, ...], x: Any) -> Array | None:
    """As `posteriors` for one model of two classes, or None if the core has no shortcut for `x`."""
    call = Operation.BOTH_POSTERIORS, (*arguments, x), None, "nan", None
    found: Array | None = _backend.active.shortcut(_no_answer, *call)
    return found


def _no_answer(*_: Any) -> None:
    return None


def cut_of_pair(arrays: dict[str, Array]) -> Any:
    """As `ordered_cuts` for one model of two classes, at a tenth of the cost."""
    mu, sigma, prior, cost = (arrays[name].tolist() for name in Tables._fields)
    i, j = (1, 0) if mu[1] < mu[0] else (0, 1)
    arguments = mu[i], sigma[i], mu[j], sigma[j], prior[i], prior[j], cost[i], cost[j], 1
    return np.float64(
        _backend.active.shortcut(apply, Operation.THRESHOLD, arguments, None, "nan", None)
    )


def ordered_cuts(tables: Tables) -> tuple[Array, Array, Array]:
    """The K - 1 cuts, and the classes that meet at each from below and from above."""
    n_models, n_classes = tables.mu.shape
    cuts = np.empty((n_models, n_classes - 1))
    below, above = np.empty((2, *cuts.shape), np.intp)
    for rows in row_blocks(n_models, n_classes):
        order = tables.rows(rows).order_of_mean()
        cuts[rows], *ranks = _cut_sorted(tables.rows(rows).columns(order))
        below[rows], above[rows] = (np.take_along_axis(order, rank, 1) for rank in ranks)
    cuts[tables.incomplete()] = np.nan
    return cuts, below, above


def _cut_sorted(tables: Tables) -> tuple[Array, Array, Array]:
    """Drop each class whose two cuts are out of order, until the rest are in order."""
    last = tables.mu.shape[1] - 1
    rank = np.arange(last + 1)
    alive = (tables.prior != 0) & (tables.cost != 0)
    while True:
        below = np.maximum.accumulate(np.where(alive, rank, -1), axis=1)[:, :-1]
        above = np.minimum.accumulate(np.where(alive, rank, last + 1)[:, ::-1], axis=1)[:, -2::-1]
        pair = np.maximum(below, 0), np.minimum(above, last)
        cuts = _between(Operation.THRESHOLD, *map(tables.columns, pair))
        cuts[below < 0], cuts[above > last] = -np.inf, np.inf
        squeezed = alive[:, 1:-1] & (cuts[:, 1:] < cuts[:, :-1])
        if not squeezed.any():
            return cuts, *pair
        alive[:, 1:-1] &= ~squeezed


def _anchored_edges(tables: Tables, rule: Regions) -> tuple[Array, Array]:
    """Each exact edge as a mean plus an offset, which keeps the digits that their sum loses."""
    left, right = (tables.columns(w) for w in (rule.winners[:, :-1], rule.winners[:, 1:]))
    anchors = np.where(right.sigma < left.sigma, right.mu, left.mu)
    lower, upper, inside = _between(
        Operation.BOUNDARIES,
        left._replace(mu=left.mu - anchors),
        right._replace(mu=right.mu - anchors),
    )
    offsets = np.where(inside == 1, upper, lower)
    usable = np.isfinite(rule.edges) & np.isfinite(offsets)
    return np.where(usable, anchors, 0), np.where(usable, offsets, rule.edges)


@np.errstate(all="ignore")
def _padded_edges(
    tables: Tables, given: Regions | None, floors: Array
) -> tuple[Array, Array, Array]:
    """The anchors and offsets of a rule's edges, from -inf to inf, and the winners between.

    What lies below a model's floor is observed at the floor.
    """
    if given is None:
        rule = exact_regions(tables)
        anchors, offsets = _anchored_edges(tables, rule)
    else:
        rule, anchors, offsets = given, np.zeros_like(given.edges), given.edges
    offsets = np.where(rule.edges < floors, -np.inf, offsets)
    anchors = np.pad(anchors, [(0, 0), (1, 1)])
    offsets = np.pad(offsets, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
    return anchors, offsets, rule.winners


def confusion(tables: Tables, given: Regions | None, floors: Array) -> Array:
    """P(decide j | class i), with shape (models, i, j), under a given rule or the exact one."""
    n_models, n_classes = tables.mu.shape
    result = np.zeros((n_models, n_classes, n_classes))
    for rows in row_blocks(n_models, n_classes**2):
        part = tables.rows(rows)
        rule = given and Regions(given.edges[rows], given.winners[rows])
        anchors, offsets, winners = _padded_edges(part, rule, floors[rows])
        for classes in row_blocks(n_classes, anchors.size):
            mu, sigma = part.mu[:, classes, None], part.sigma[:, classes, None]
            found = masses(anchors[:, None], offsets[:, None], mu, sigma)
            totals = result[rows, classes]
            models, truths = np.indices((*totals.shape[:2], 1))[:2]
            np.add.at(totals, (models, truths, winners[:, None]), found)
        result[rows][winners[:, 0] < 0] = np.nan
    return np.clip(result, 0, 1, out=result)


def missed(tables: Tables, given: Regions | None, floors: Array) -> Array:
    """P(decide another | class i), from the gaps between the intervals that class i wins.

    1 less the diagonal of `confusion` would lose a small one, and takes time as K squared.
    """
    anchors, offsets, winners = _padded_edges(tables, given, floors)
    n_classes, n_edges = tables.mu.shape[1], anchors.shape[1]
    # Each class has a gap below each interval that it wins, and one below the last edge.
    every, (models, intervals) = np.arange(tables.mu.size), np.nonzero(winners >= 0)
    owners = np.r_[models * n_classes + winners[models, intervals], every]  # in the flat tables
    stops = np.r_[intervals, np.full_like(every, n_edges - 1)]
    order = np.argsort(owners, kind="stable")
    owners, stops = owners[order], stops[order]
    starts = np.roll(stops + 1, 1) % n_edges  # a class's first gap follows another's last
    gaps = (owners // n_classes)[:, None], np.stack([starts, stops], axis=1)
    mu, sigma = (table.ravel()[owners, None] for table in tables[:2])
    found = masses(anchors[gaps], offsets[gaps], mu, sigma)
    result = np.bincount(owners, found[:, 0], tables.mu.size).reshape(tables.mu.shape)
    return np.where(winners[:, :1] < 0, np.nan, result.clip(0, 1))


@np.errstate(all="ignore")
def masses(anchors: Array, offsets: Array, mu: Array, sigma: Array) -> Array:
    """The probability of each class between each two edges."""
    scores = ((anchors - mu) + offsets) / sigma
    halves = (np.diff(anchors) + np.diff(offsets)) / sigma / 2
    # Lengths near the largest float overflow in a sum, but not in quarters.
    quarters = ((anchors / 4 - mu / 4) + offsets / 4) / sigma * 4
    scores = np.where(np.isfinite(scores), scores, quarters)
    halves = np.where(np.isfinite(halves), halves, np.diff(scores) / 2)
    result = np.empty(halves.shape)
    _backend.active.normal_masses(scores[..., :-1], scores[..., 1:], halves, result)
    return result
