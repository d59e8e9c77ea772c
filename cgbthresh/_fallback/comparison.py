"""How maxima compare, across numbers of classes and across explanations of the point masses."""

import numpy as np

from .._math.criteria import bic, n_parameters
from .._types import Array
from .densities import LOG_ROOT_TAU
from .standardised import Maximum, Standardised

# No model fits exactly, so in a large sample BIC alone would take any point mass for outliers. They
# must also gain this much log-likelihood each, counting no more than the smallest class has.
_LEAST_GAIN = 0.05
_STRONG_BIC = 10  # a greater difference is very strong evidence
_FAR = 3  # sigmas from its mean, beyond which a class has few samples


def _on_scale(data: Standardised, found: Maximum) -> float:
    """With the probability of what is censored or set aside, and the density of the rest."""
    uncensored = data.samples.weights.sum(where=~data.samples.is_censored)
    constant = data.summary.total * LOG_ROOT_TAU + uncensored * np.log(data.summary.scale)
    return float(found.log_likelihood - constant + data.explanation.of_shares)


def log_likelihood(data: Standardised, found: Maximum) -> float:
    """Of all the samples, in the data's units."""
    return _on_scale(data, found) + float((data.samples.weights * data.samples.log_slopes).sum())


def bic_of(data: Standardised, height: float, n_classes: int, equal_sigma: bool) -> float:
    """Each value of the outliers counts as one more parameter."""
    count = n_parameters(n_classes, equal_sigma) + data.explanation.n_outlier_values
    return float(bic(height, count, data.summary.total + data.explanation.outliers))


def cost(data: Standardised, found: Maximum, equal_sigma: bool, outliers: float) -> float:
    """The BIC as it compares with that of another explanation, with a price for the outliers."""
    prior, height = found.model[0], _on_scale(data, found) + data.explanation.to_densities
    # A far value is censored only if the rest plainly lack a tail. So it pays what it would as
    # outliers, and more.
    far, total = data.explanation.far_censored, data.summary.total
    of_far = np.log(total) + _STRONG_BIC if far else 0
    charged = min(outliers + far, prior.min() * total)
    return float(bic_of(data, height, len(prior), equal_sigma) + of_far + 2 * _LEAST_GAIN * charged)


def is_far(data: Standardised, model: Array, end: int, value: float) -> bool:
    """Whether a value on the scale lies far beyond the class at that end."""
    _, mu, sigma = model[:, -1 if end else 0]
    beyond = ((value - data.summary.shift) / data.summary.scale - mu) * (1 if end else -1)
    return bool(beyond > _FAR * sigma)
