"""How well a fit knows the share of each class. src/fitting/shares.c is the same.

The priors of the models must add up to 1.
"""

import numpy as np

from .._blocks import row_blocks
from .._types import Array, Knowledge, Models
from . import figures
from .intervals import covariance_of

_N_MARKS, _REACH = 33, 8  # the ends of the cells around each class, and how many sigmas they span
_HALVINGS, _EM_STEPS = 36, 10
_LEAST_SHARE = 1e-9  # of another class at the start, since EM cannot raise one from 0


@np.errstate(all="ignore")
def share_sizes(models: Models, known: Knowledge) -> Array:
    """How many labelled samples of equal weight would give each share the same variance."""
    prior, total = models.prior, known.n.sum(axis=1, keepdims=True)
    variances = np.empty_like(prior)  # of the logarithm of each share
    for rows in row_blocks(len(prior), 9 * prior.shape[1] ** 2):
        slopes, own = np.eye(prior.shape[1]) - prior[rows, None], known.rows(rows)
        if known.curvatures is None:
            of_log_weights = covariance_of(own)[:, ::3, ::3]
            variances[rows] = np.einsum("nci,nij,ncj->nc", slopes, of_log_weights, slopes)
        else:
            variances[rows] = np.einsum("nci,ni,nci->nc", slopes, 1 / own.n, slopes)
    sizes = (1 - prior) / (prior * variances)
    if known.curvatures is None:  # hidden labels cannot say more than known ones
        return np.asarray(np.where(sizes > 0, np.minimum(sizes, total), 0))
    # A share that rounds to 0 or 1 leaves nothing to divide.
    return np.asarray(np.where((sizes > 0) & (sizes < np.inf), sizes, total))


@np.errstate(all="ignore")
def share_intervals(models: Models, sizes: Array, spreads: Array, critical: float) -> Array:
    """Of known classes, by the likelihood ratio of so many samples; in the shape (models, K, 2).

    `spreads` has the standard error of each share that the classes' own give it.
    """
    ends = np.empty((*models.mu.shape, 2))
    for rows in row_blocks(len(ends), _N_MARKS * ends.shape[1] ** 2):
        own, n = models.rows(rows), sizes[rows, None]
        masses = _masses(own)
        for bound in 0, 1:
            ends[rows, :, bound] = _end(masses, own.prior, n, critical**2 / n, bound)
    ends[models.incomplete()] = np.nan
    prior = models.prior[..., None]
    return np.asarray(prior + np.hypot(ends - prior, critical * spreads[..., None]) * [-1, 1])


def _masses(models: Models) -> Array:
    """Of each class in narrow cells, in the shape (models, K, cells). None lies beyond a limit."""
    mu, sigma = models.mu[..., None], models.sigma[..., None]
    edges = np.sort((mu + sigma * np.linspace(-_REACH, _REACH, _N_MARKS)).reshape(len(mu), -1))
    low, high = figures.cuts_on_scale(models, figures.limits_of(models)).T[..., None]
    edges = np.fmin(np.fmax(edges, low), high)
    edges = np.pad(edges, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))[:, None]
    return figures.masses(np.zeros_like(edges), edges, mu, sigma)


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
