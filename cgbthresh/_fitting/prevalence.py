"""How well a fit knows the share of each class."""

from collections.abc import Mapping

import numpy as np

from .._math.binomial import critical_score, wilson
from .._models import rules, scales
from .._models.storage import ModelBatch
from .._types import Array
from .interval import covariance_of

N_MARKS, _REACH = 33, 8  # the ends of the cells around each class, and how many sigmas they span
_HALVINGS, _EM_STEPS = 36, 10
_LEAST_SHARE = 1e-9  # of another class at the start, since EM cannot raise one from 0


def ends(level: float, model: ModelBatch) -> Array:
    """In the shape (2, models, K), for a Fit that has one batch axis."""
    prior, fit = model.prior, model._arrays
    sizes = fit["n"].sum(axis=1, keepdims=True)
    if "classes_are_known" in fit:
        masses, most = _masses(model), critical_score(level) ** 2 / sizes
        found = [_end(masses, prior, sizes, most, bound) for bound in (0, 1)]
    elif model._kind == "mixture":  # hidden labels cannot say more than known ones
        found = list(wilson(prior, np.minimum(sizes, _effective_sizes(prior, fit)), level))
    else:
        found = list(wilson(prior, sizes, level))
    is_given = fit["prior_is_known"][:, None] | np.isnan(prior)
    return np.where(is_given, prior, np.where(fit["has_size"][:, None], found, np.nan))


def _effective_sizes(prior: Array, fit: Mapping[str, Array]) -> Array:
    """How many labelled samples would give each share the same variance; 0 if it has none."""
    of_log_weights = covariance_of(fit)[:, ::3, ::3]
    slopes = np.eye(prior.shape[1]) - prior[:, None]  # of each log share
    of_log_shares = np.einsum("nci,nij,ncj->nc", slopes, of_log_weights, slopes)
    sizes = (1 - prior) / (prior * of_log_shares)
    return np.where((sizes > 0) & fit["converged"][:, None], sizes, 0)


def _masses(model: ModelBatch) -> Array:
    """Of each class in narrow cells, in the shape (models, K, cells). None lies beyond a limit."""
    mu, sigma = model._tables.mu[..., None], model._tables.sigma[..., None]
    edges = np.sort((mu + sigma * np.linspace(-_REACH, _REACH, N_MARKS)).reshape(len(mu), -1))
    if "limits" in model._arrays:
        low, high = scales.cuts_on_scale(model._scale, model._arrays["limits"]).T[..., None]
        edges = np.fmin(np.fmax(edges, low), high)
    edges = np.pad(edges, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))[:, None]
    return rules.masses(np.zeros_like(edges), edges, mu, sigma)


def _end(masses: Array, prior: Array, sizes: Array, most: Array, bound: int) -> Array:
    """Towards a share of 0 or of 1: where the deviance for each sample reaches `most`.

    It is that of the counts which the fit expects in the cells, with the other classes' shares at
    their best. The share first moves by half a sample, or few samples would be covered too seldom.
    """
    is_own = np.eye(prior.shape[1])
    others = (prior[:, None] + _LEAST_SHARE) * (1 - is_own)  # for each class in turn
    others /= others.sum(axis=2, keepdims=True)

    def cells_at(share: Array) -> Array:
        return np.asarray(share[..., None] * masses + (1 - share[..., None]) * (others @ masses))

    inside = np.clip(prior + (bound - 0.5) / sizes, 0, 1)
    expected, outside = cells_at(inside), np.full_like(inside, bound)
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        for _ in range(_EM_STEPS if len(is_own) > 2 else 0):
            others *= np.where(expected > 0, expected / cells_at(middle), 0) @ masses.swapaxes(1, 2)
            others /= others.sum(axis=2, keepdims=True)
        deviance = 2 * np.sum(expected * np.log(expected / cells_at(middle)), 2, where=expected > 0)
        is_inside = deviance < most
        inside, outside = np.where(is_inside, [middle, outside], [inside, middle])
    return outside
