"""How well a fit knows the share of each class."""

from collections.abc import Mapping

import numpy as np

from .._math.binomial import wilson
from .._models.storage import Kind
from .._types import Array
from .interval import covariance_of


def ends(level: float, prior: Array, kind: Kind | None, fit: Mapping[str, Array]) -> Array:
    """In the shape (2, models, K), from the arrays of a Fit that has one batch axis."""
    sizes = fit["n"].sum(axis=1, keepdims=True)
    if kind == "mixture":  # hidden labels cannot say more than known ones
        sizes = np.minimum(sizes, _effective_sizes(prior, fit))
    found = np.where(fit["has_size"][:, None], wilson(prior, sizes, level), np.nan)
    return np.where(fit["prior_is_known"][:, None] | np.isnan(prior), prior, found)


def _effective_sizes(prior: Array, fit: Mapping[str, Array]) -> Array:
    """How many labelled samples would give each share the same variance; 0 if it has none."""
    of_log_weights = covariance_of(fit["information"], fit["equal_sigma"])[:, ::3, ::3]
    slopes = np.eye(prior.shape[1]) - prior[:, None]  # of each log share
    of_log_shares = np.einsum("nci,nij,ncj->nc", slopes, of_log_weights, slopes)
    sizes = (1 - prior) / (prior * of_log_shares)
    return np.where((sizes > 0) & fit["converged"][:, None], sizes, 0)
