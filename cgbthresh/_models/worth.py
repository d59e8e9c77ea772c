"""What two classes promise: the area under the ROC curve, and cuts of a chosen quality."""

from typing import Any

import numpy as np

from .. import _backend
from .._inputs.arrays import as_operand
from .._inputs.faults import subscript
from .._inputs.options import brief
from .._types import Array
from . import rules
from .seen import Seen


def auc(tables: rules.Tables) -> Array:
    mu, sigma = tables.mu.T, tables.sigma.T
    with np.errstate(all="ignore"):
        gap, spread = abs(mu[1] - mu[0]), np.hypot(*sigma)
        in_halves = abs(mu[1] / 2 - mu[0] / 2) / np.hypot(*sigma / 2)
        score = np.where(np.isfinite(gap + spread), gap / spread, in_halves)
    result, infinite = np.empty(len(score)), np.full(len(score), np.inf)
    _backend.active.normal_masses(-infinite, score, infinite, result)
    return np.where(tables.incomplete(), np.nan, result)


def as_rates(name: str, value: Any) -> Array:
    rates = as_operand(name, value).floats()
    if (bad := (rates <= 0) | (rates >= 1)).any():
        index = tuple(map(int, np.argwhere(bad)[0]))
        raise ValueError(
            f"{name}{subscript(index)} is {rates[index]:g} and must be between 0 and 1"
        )
    return rates


def class_index(name: str, label: Any, labels: Array) -> int:
    known = labels.tolist()
    if isinstance(label, np.ndarray) or label not in known:
        raise ValueError(f"{name} is {brief(label)}, but the classes are {brief(known)}")
    return int(known.index(label))


def cuts_at(seen: Seen, scores: Array, of_positive: bool, positive: int | None) -> Array:
    """The cut that leaves this share of the positive class, or of the other, on its own side.

    `scores` are the normal quantiles of the shares. They and the result have a row for each model.
    """
    upper = seen.tables.order_of_mean()[:, 1:]
    chosen = upper if positive is None else np.full_like(upper, positive)
    chosen = chosen if of_positive else 1 - chosen
    own, outwards = seen.tables.columns(chosen), np.where(chosen == upper, -1, 1)
    with np.errstate(over="ignore"):
        cuts = own.mu + outwards * own.sigma * scores[:, None]
    cuts = seen.in_units(np.where(seen.tables.incomplete()[:, None], np.nan, cuts))
    if (rows := seen.counts) is not None:  # no cut parts a count, so give the class all of it
        cuts[rows] = outwards[rows] * (np.ceil(outwards[rows] * cuts[rows] - 0.5) + 0.5)
    return cuts[:, 0]


def grey_zone(seen: Seen, certainty: float) -> tuple[Array, Array]:
    """Costs of (p, 1 - p) cut where the upper class has the posterior p."""
    tables = seen.tables.columns(seen.tables.order_of_mean())
    lower, upper = (
        seen.in_units(rules.ordered_cuts(tables._replace(cost=0 * tables.cost + costs))[0])[:, 0]
        for costs in ([1 - certainty, certainty], [certainty, 1 - certainty])
    )
    return lower, upper
