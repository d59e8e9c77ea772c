"""The error rates of models, the area under their ROC curves, and cuts of a chosen quality.

src/fitting/figures.c is the same.
"""

import math

import numpy as np
from numpy.polynomial.legendre import leggauss

from .._blocks import row_blocks
from .._math.formulas import normal_mass
from .._math.transforms import LOG, LOG1P, SQRT, Scale, forward
from .._operations import Operation
from .._types import N_ROUNDING, Array, Models, Regions
from . import plain
from .classes import cuts_in_units, solve_pairs
from .rounding import Rounding

_LEAST_SAVED = 0.01  # of the error, by the far crossings of classes that count as nested
_REACH = 9  # in sigmas; less than 1e-18 of a class lies beyond
_N_NODES = 64  # of the quadrature over that reach, which is then exact to rounding


def _of_classes(models: Models, classes: Array) -> list[Array]:
    """The four parameters of other classes for each model."""
    return [np.take_along_axis(table, classes, 1) for table in models[:4]]


def _floors(models: Models) -> Array:
    """The least value that a sample has on the scale, as a column."""
    return np.where(models.kind == SQRT, 0, -np.inf)[:, None]


def _rounding(models: Models) -> Rounding:
    """In columns."""
    table = np.zeros((len(models.mu), N_ROUNDING)) if models.rounding is None else models.rounding
    return Rounding(*table.T[..., None])


def limits_of(models: Models) -> Array:
    return np.array([[-np.inf, np.inf]]) if models.limits is None else np.asarray(models.limits)


def _least_counts(models: Models) -> Array:
    """As a column. On some scales no count is negative, and 0 stands for all below 0.5."""
    has_least = np.isin(models.kind, (LOG, LOG1P, SQRT))[:, None] & (_rounding(models).step != 0)
    return np.where(has_least, 0, -np.inf)


def cuts_on_scale(models: Models, cuts: Array) -> Array:
    found = forward(Scale(models.kind[:, None], models.cofactor[:, None]), cuts)
    return np.where(cuts < _floors(models), -np.inf, found)


def edges_on_scale(models: Models, x: Array, end: int) -> Array:
    """Those that part the readings as `Rounding.edge_for` says."""
    edges = np.where(x < _least_counts(models), -np.inf, _rounding(models).edge_for(x, end))
    return cuts_on_scale(models, edges)


@np.errstate(all="ignore")
def masses(anchors: Array, offsets: Array, mu: Array, sigma: Array) -> Array:
    """The probability of each class between each two edges."""
    scores = ((anchors - mu) + offsets) / sigma
    halves = (np.diff(anchors) + np.diff(offsets)) / sigma / 2
    # Lengths near the largest float overflow in a sum, but not in quarters.
    quarters = ((anchors / 4 - mu / 4) + offsets / 4) / sigma * 4
    scores = np.where(np.isfinite(scores), scores, quarters)
    halves = np.where(np.isfinite(halves), halves, np.diff(scores) / 2)
    return np.asarray(normal_mass(plain, scores[..., :-1], scores[..., 1:], halves))


def _anchored_edges(models: Models, rule: Regions) -> tuple[Array, Array]:
    """Each exact edge as a mean plus an offset, which keeps the digits that their sum loses."""
    left, right = (_of_classes(models, w) for w in (rule.winners[:, :-1], rule.winners[:, 1:]))
    anchors = np.where(right[1] < left[1], right[0], left[0])
    left[0], right[0] = left[0] - anchors, right[0] - anchors
    lower, upper, inside = solve_pairs(Operation.BOUNDARIES, left, right, 1.0)
    offsets = np.where(inside == 1, upper, lower)
    usable = np.isfinite(rule.edges) & np.isfinite(offsets)
    offsets = np.where(usable, offsets, rule.edges)
    # What lies below a model's floor is observed at the floor.
    return np.where(usable, anchors, 0), np.where(rule.edges < _floors(models), -np.inf, offsets)


def _given_edges(models: Models, rule: Regions) -> tuple[Array, Array]:
    return np.zeros_like(rule.edges), edges_on_scale(models, rule.edges, 0)


def _rates_under(models: Models, rule: Regions, is_exact: bool, by_decision: bool) -> Array:
    anchors, offsets = (_anchored_edges if is_exact else _given_edges)(models, rule)
    anchors = np.pad(anchors, [(0, 0), (1, 1)])[:, None]
    offsets = np.pad(offsets, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))[:, None]
    winners, numbers = rule.winners[:, None], np.arange(models.mu.shape[1])
    result = np.zeros(models.mu.shape + numbers.shape * by_decision)
    for classes in row_blocks(len(numbers), anchors.size):
        found = masses(
            anchors, offsets, models.mu[:, classes, None], models.sigma[:, classes, None]
        )
        if by_decision:
            rows, truths = np.indices((*found.shape[:2], 1))[:2]
            np.add.at(result[:, classes], (rows, truths, winners), found)
        else:
            result[:, classes] = found.sum(axis=2, where=winners != numbers[classes, None])
    result[models.incomplete() | (rule.winners[:, 0] < 0)] = np.nan
    return result.clip(0, 1)


@np.errstate(all="ignore")
def rates(models: Models, exact: Regions | None, given: Regions | None, by_decision: bool) -> Array:
    """With `by_decision`, P(decide j | class i) at ``[model, i, j]``. Otherwise P(another | i).

    `exact` lies on the scale, and `given` in the data's units. With both, the second is for the
    models that have one cut or a grid.
    """
    n_models, n_classes = models.mu.shape
    result = np.empty((n_models, n_classes) + (n_classes,) * by_decision)
    has_own = models.one_cut | (_rounding(models).step[:, 0] != 0)
    is_given = (has_own & (given is not None)) | (exact is None)
    for rule, rows in (exact, np.flatnonzero(~is_given)), (given, np.flatnonzero(is_given)):
        for block in row_blocks(len(rows), n_classes**2):
            assert rule is not None
            own = Regions(rule.edges[rows[block]], rule.winners[rows[block]])
            result[rows[block]] = _rates_under(
                models.rows(rows[block]), own, rule is exact, by_decision
            )
    return result


@np.errstate(all="ignore")
def are_nested(models: Models, saved: Array) -> Array:
    """Whether the far crossings matter, given what they take off each class's error."""
    weights = np.prod([each / each.max(axis=1, keepdims=True) for each in models[2:4]], axis=0)
    return np.asarray((weights * saved).sum(axis=1) > _LEAST_SAVED * weights.sum(axis=1))


def normal_cdf(scores: Array) -> Array:
    return plain.erfc(-scores * math.sqrt(0.5)) / 2


def _upper(models: Models) -> Array:
    """Of two classes, as a column."""
    return np.where(models.mu[:, 1:] < models.mu[:, :1], 0, 1)


def _lost_to_ties(models: Models) -> Array:
    """What the area loses because two negative roots are both observed as 0, and count half.

    The chance of one order among such pairs is an integral over the narrower class, across which
    the other's distribution function is smooth.
    """
    narrow = np.where(models.sigma[:, 1:] < models.sigma[:, :1], 1, 0)
    (mu, sigma, *_), (wide_mu, wide_sigma, *_) = (
        _of_classes(models, c) for c in (narrow, 1 - narrow)
    )
    nodes, weights = leggauss(_N_NODES)
    half = (np.clip(-mu / sigma, -_REACH, _REACH) + _REACH) / 2
    scores = half * (nodes + 1) - _REACH
    density = half * weights * np.exp(-(scores**2) / 2) / math.sqrt(2 * math.pi)
    in_wide = (mu - wide_mu) / wide_sigma + scores * (sigma / wide_sigma)
    narrow_exceeds = (density * normal_cdf(in_wide)).sum(axis=1)
    excess = narrow_exceeds - normal_cdf(-models.mu / models.sigma).prod(axis=1) / 2
    return np.asarray(np.where((narrow == _upper(models))[:, 0], excess, -excess))


@np.errstate(all="ignore")
def auc(models: Models) -> Array:
    mu, sigma = models.mu.T, models.sigma.T
    # Ties that count half blur a difference as would noise that is even within a step of 0.
    blur = _rounding(models).tie_width[:, 0] / math.sqrt(3)
    gap, spread = abs(mu[1] - mu[0]), np.hypot(np.hypot(*sigma), blur)
    in_halves = abs(mu[1] / 2 - mu[0] / 2) / np.hypot(np.hypot(*sigma / 2), blur / 2)
    result = normal_cdf(np.where(np.isfinite(gap + spread), gap / spread, in_halves))
    on_roots = np.flatnonzero(models.kind == SQRT)
    for block in row_blocks(len(on_roots), _N_NODES):
        result[on_roots[block]] -= _lost_to_ties(models.rows(on_roots[block]))
    return np.where(models.incomplete(), np.nan, result)


@np.errstate(all="ignore")
def cuts_at(models: Models, scores: Array, of_positive: bool, positive: int | None) -> Array:
    """The cut that leaves a fraction of the positive class, or of the other, on its own side.

    `scores` are the normal quantiles of those. The cuts are a column, in the data's units.
    """
    upper = _upper(models)
    chosen = upper if positive is None else np.full_like(upper, positive)
    chosen = chosen if of_positive else 1 - chosen
    (mu, sigma, *_), outwards = _of_classes(models, chosen), np.where(chosen == upper, -1, 1)
    cuts = np.where(models.incomplete()[:, None], np.nan, mu + outwards * sigma * scores[:, None])
    # No cut parts a tie, so the class gets all of it: at the floor, at a limit or on a level.
    cuts = np.where(outwards > 0, np.maximum(cuts, _floors(models)), cuts)
    cuts = cuts_in_units(Scale(models.kind, models.cofactor), cuts)
    grid, (low, high) = _rounding(models), limits_of(models).T[..., None]
    below_high = np.minimum(cuts, np.where(high < np.inf, np.nextafter(high, -np.inf), high))
    cuts = np.where(outwards > 0, np.maximum(cuts, np.fmax(low, _least_counts(models))), below_high)
    positions = outwards * (np.ceil(outwards * grid.position_of(cuts) - 0.5) + 0.5)
    cuts = np.where(np.isfinite(positions), grid.value_at(positions), cuts)
    # A censored sample may be stored as any value beyond its limit.
    return np.where(np.where(outwards > 0, cuts >= high, cuts < low), outwards * np.inf, cuts)


@np.errstate(all="ignore")
def turning_points(models: Models) -> Array:
    """Below the lowest class and above the highest, where a wider one begins to gain on it.

    They are infinite where none is wider, and under the exact rule.
    """
    mu, sigma, present = models.mu, models.sigma, (models.prior > 0) & models.one_cut[:, None]
    ends = []
    for sign in (-1, 1):
        own = np.arange(len(mu)), np.where(present, sign * mu, -np.inf).argmax(axis=1)
        ratio = (sigma[own][:, None] / sigma) ** 2
        beyond = abs(mu - mu[own][:, None]) * (ratio / (1 - ratio))
        ends.append(mu[own] + sign * np.where(present & (ratio < 1), beyond, np.inf).min(axis=1))
    return np.stack(ends, axis=1)


def own_rules(exact: Regions, ordered: Regions | None, one_cut: Array) -> Regions:
    """Any ordered rule for the models that have one cut, and else the exact one."""
    edges, winners = (each.copy() for each in exact)
    if ordered:
        count = ordered.winners.shape[1]
        edges[one_cut], winners[one_cut] = np.inf, -1
        edges[one_cut, : count - 1], winners[one_cut, :count] = (each[one_cut] for each in ordered)
    return Regions(*_without_empty(edges, winners))


def _without_empty(edges: Array, winners: Array) -> tuple[Array, Array]:
    """The same rule, with the intervals that hold no x moved into the padding."""
    ends = np.pad(edges, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
    kept = (ends[:, :-1] < ends[:, 1:]) & (winners >= 0)
    order = np.argsort(~kept, axis=1, kind="stable")
    winners = np.take_along_axis(np.where(kept, winners, -1), order, 1)
    edges = np.where(winners[:, 1:] < 0, np.inf, np.take_along_axis(ends, order[:, 1:], 1))
    edges[winners[:, 0] < 0] = np.nan
    return np.ascontiguousarray(edges), np.ascontiguousarray(winners)
