"""Whether two ranked classes are Gaussian on some scale, as in src/fitting/gaussian_pair.c."""

from typing import NamedTuple

import numpy as np

from .._math.transforms import LINEAR, LOG, LOGIT, Scale, forward, is_outside
from .._types import Array
from .densities import log_slope
from .ranking import LARGEST, RankedClass, Ranking

_FEWEST_LEVELS = 12  # fewer are scores, or too few samples to show a shape
_FEWEST_SAMPLES = 4  # in a class
_LINEAR_BONUS = 1  # in log-likelihood, which another scale must make up
# Jarque and Bera's statistic, summed over the classes. Gaussians exceed it about twice in 100.
_MOST_MISFIT = 15


class GaussianPair(NamedTuple):
    scale: Scale
    mu: Array
    sigma: Array


def _shape_of(own: RankedClass, scale: Scale) -> tuple[float, ...]:
    """The mean, the sigma, the log-likelihood less its constant, and the misfit."""
    t, shares = forward(scale, own.values), own.weights / own.total
    # Deviations from the median, in widths of the class, neither overflow nor cancel.
    median, width = t[min(int(shares.cumsum().searchsorted(0.5)), len(t) - 1)], t[-1] - t[0]
    deviations = (t - median) * (1 / width)
    mean = (shares * deviations).sum()
    variance, third, fourth = ((shares * (deviations - mean) ** k).sum() for k in (2, 3, 4))
    sigma, skewness, excess = (
        np.sqrt(variance) * width,
        third / variance**1.5,
        fourth / variance**2 - 3,
    )
    gain = (shares * log_slope(scale, own.values)).sum() - np.log(sigma)
    log_likelihood = own.n * gain if 0 < sigma < np.inf else np.nan
    return median + mean * width, sigma, log_likelihood, own.n * (skewness**2 / 6 + excess**2 / 24)


def fit_pair(ranking: Ranking) -> GaussianPair | None:
    """On the scale that suits them best, if the samples' skewness and tails allow them."""
    levels = ranking.levels[1:-1]
    ends = levels[[0, -1]]
    if len(levels) < _FEWEST_LEVELS or ranking.n.min() < _FEWEST_SAMPLES or LARGEST in abs(ends):
        return None
    pair, best = None, -np.inf
    for scale in map(Scale, (LINEAR, LOG, LOGIT)):
        if is_outside(scale, ends).any():
            break
        mu, sigma, scores, misfits = np.transpose([_shape_of(c, scale) for c in ranking.classes])
        if (score := scores.sum() + _LINEAR_BONUS * (scale.kind == LINEAR)) > best:
            fits = mu[0] < mu[1] and misfits.sum() < _MOST_MISFIT
            pair, best = GaussianPair(scale, mu, sigma) if fits else None, score
    return pair
