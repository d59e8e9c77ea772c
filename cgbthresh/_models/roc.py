"""What two classes promise: the area under the ROC curve, and cuts of a chosen quality."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from .. import _backend
from .._blocks import row_blocks
from .._forks import late_import
from .._inputs.align import locate
from .._inputs.arrays import as_operand
from .._inputs.faults import first_index, subscript
from .._inputs.options import brief
from .._types import Array
from .._warnings import of_problems, warn
from . import rules, scales
from .classifier import Classifier

_REACH = 9  # in sigmas; less than 1e-18 of a class lies beyond
_N_NODES = 64  # of the quadrature over that reach, which is then exact to rounding


def _normal_cdf(scores: Array) -> Array:
    """The standard normal distribution function."""
    result, infinite = np.empty(scores.shape), np.full(scores.shape, np.inf)
    _backend.active.normal_masses(-infinite, scores, infinite, result)
    return result


def auc(model: Classifier) -> Array:
    tables = model.tables
    mu, sigma = tables.mu.T, tables.sigma.T
    with np.errstate(all="ignore"):
        gap, spread = abs(mu[1] - mu[0]), np.hypot(*sigma)
        in_halves = abs(mu[1] / 2 - mu[0] / 2) / np.hypot(*sigma / 2)
        result = _normal_cdf(np.where(np.isfinite(gap + spread), gap / spread, in_halves))
        on_roots = np.flatnonzero(scales.floors(model.scale, len(result)) == 0)
        for block in row_blocks(len(on_roots), _N_NODES):
            result[on_roots[block]] -= _lost_to_ties(tables.rows(on_roots[block]))
    return np.where(tables.incomplete(), np.nan, result)


def _lost_to_ties(tables: rules.Tables) -> Array:
    """What the area loses because two negative roots are both observed as 0, and count half.

    The chance of one order among such pairs is an integral over the narrower class, across which
    the other's distribution function is smooth.
    """
    by_width = np.argsort(tables.sigma, axis=1)
    narrow, wide = tables.columns(by_width[:, :1]), tables.columns(by_width[:, 1:])
    nodes, weights = late_import("numpy.polynomial").legendre.leggauss(_N_NODES)
    half = (np.clip(-narrow.mu / narrow.sigma, -_REACH, _REACH) + _REACH) / 2
    scores = half * (nodes + 1) - _REACH
    masses = half * weights * np.exp(-(scores**2) / 2) / math.sqrt(2 * math.pi)
    in_wide = (narrow.mu - wide.mu) / wide.sigma + scores * (narrow.sigma / wide.sigma)
    narrow_exceeds = (masses * _normal_cdf(in_wide)).sum(axis=1)
    excess = narrow_exceeds - _normal_cdf(-tables.mu / tables.sigma).prod(axis=1) / 2
    is_upper = by_width[:, 0] == tables.order_of_mean()[:, 1]
    return np.asarray(np.where(is_upper, excess, -excess))


def as_rates(name: str, value: Any) -> Array:
    rates = as_operand(name, value).floats()
    if (bad := (rates <= 0) | (rates >= 1)).any():
        index = first_index(bad)
        raise ValueError(
            f"{name}{subscript(index)} is {rates[index]:g} and must be between 0 and 1"
        )
    return rates


def class_index(name: str, label: Any, labels: Array) -> int:
    if not isinstance(label, Hashable) or (index := int(locate(labels, [label])[0])) < 0:
        raise ValueError(f"{name} is {brief(label)}, but the classes are {brief(labels.tolist())}")
    return index


def warn_if_true_is_lower(labels: Array | None, tables: rules.Tables) -> None:
    """A caller surely means True as the positive class, but the default is the upper one."""
    if labels is None or not all(isinstance(label, bool) for label in labels.tolist()):
        return
    true = labels.tolist().index(True)
    if (is_lower := tables.mu[:, true] < tables.mu[:, 1 - true]).any():
        warn(
            f"the class True{of_problems(is_lower)} has the smaller mean, so False counts as the "
            "positive class, which swaps specificity and sensitivity. Pass positive=True, and the "
            "positive samples are x <= cut; positive=False keeps this result."
        )


def cuts_at(model: Classifier, scores: Array, of_positive: bool, positive: int | None) -> Array:
    """The cut that leaves this fraction of the positive class, or of the other, on its own side.

    `scores` are the normal quantiles of those. They and the result have a row for each model.
    """
    tables, scale = model.tables, model.scale
    upper = tables.order_of_mean()[:, 1:]
    chosen = upper if positive is None else np.full_like(upper, positive)
    chosen = chosen if of_positive else 1 - chosen
    own, outwards = tables.columns(chosen), np.where(chosen == upper, -1, 1)
    with np.errstate(over="ignore"):
        cuts = own.mu + outwards * own.sigma * scores[:, None]
    # No cut parts a point mass, so the class gets all of it: that at the floor, or at a count.
    cuts = np.where(outwards > 0, np.maximum(cuts, scales.floors(scale, len(cuts))), cuts)
    cuts = model.in_units(np.where(tables.incomplete()[:, None], np.nan, cuts))
    if (rows := model.counts) is not None and scale is not None:
        least = np.where(outwards > 0, scales.least_counts(scale), -np.inf)[rows]
        unrounded = outwards[rows] * np.maximum(cuts[rows], least)
        cuts[rows] = outwards[rows] * (np.ceil(unrounded - 0.5) + 0.5)
    return cuts[:, 0]


def grey_zone(model: Classifier, certainty: float) -> tuple[Array, Array]:
    """Costs of (p, 1 - p) cut where the upper class has the posterior p."""
    tables = model.tables.columns(model.tables.order_of_mean())
    lower, upper = (
        model.in_units(rules.ordered_cuts(tables._replace(cost=0 * tables.cost + costs))[0])[:, 0]
        for costs in ([1 - certainty, certainty], [certainty, 1 - certainty])
    )
    return lower, upper
