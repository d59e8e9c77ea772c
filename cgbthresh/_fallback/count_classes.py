"""How many classes the Gaussians of a mixture make up, since a skewed class takes several.

src/fitting/count_classes.c is the same.
"""

import numpy as np

from .._math.transforms import Scale
from .._types import Array
from .histograms import Points, histogram_of
from .observed import Problem
from .point_masses import LEAST_SAMPLES
from .pool import pool_of
from .shape import shows_classes
from .splits import SEPARATED, best_split

_STEPS = 16  # at which the density between two means is taken
_EMPTY = 0.01  # a valley so low beside the peaks parts classes of any size
# Gaussians that fit best with one sigma are no pieces of a skewed class, and need only a dip.
_DIP = 0.5


def _between(data: Points, low: float, high: float) -> Points:
    return data.take((low <= data.values) & (data.values < high))


def _count_by_scorer(data: Points, means: Array) -> int:
    """Among the samples of Gaussians with these means. The scorer of find_threshold knows classes
    of any shape, and each that it finds must have a Gaussian."""
    data = histogram_of(*data)  # values that differ may have met on the scale
    if len(means) < 2 or len(data.values) < 2:
        return 1
    pool = pool_of(Problem(data, Scale(), -np.inf, np.inf, are_whole=False))
    split = best_split(pool, np.array([-np.inf, np.inf]))
    sides = np.split(data.weights, [split.n_lower])
    if split.two < SEPARATED or min(map(np.sum, sides)) < LEAST_SAMPLES:
        return 1
    cut = data.values[split.n_lower]
    n_lower = 1 + np.count_nonzero(means[1:-1] < cut)
    lower = _count_by_scorer(_between(data, -np.inf, cut), means[:n_lower])
    return lower + _count_by_scorer(_between(data, cut, np.inf), means[n_lower:])


def count_classes(data: Points, model: Array, equal_sigma: bool) -> int:
    """Of Gaussians in order of mean."""
    (prior, mu, sigma), valleys, firsts = model, [-np.inf], [0]
    for c in range(len(mu) - 1):
        x = mu[c] + (mu[c + 1] - mu[c]) * np.arange(_STEPS + 1) / _STEPS
        density = (prior / sigma * np.exp(-(((x[:, None] - mu) / sigma) ** 2) / 2)).sum(axis=1)
        is_deep = density.min() < (_DIP if equal_sigma else _EMPTY) * density[[0, -1]].min()
        if is_deep or shows_classes(data, mu[c : c + 2]):
            valleys.append(x[density.argmin()])
            firsts.append(c + 1)
    groups = zip(valleys, [*valleys[1:], np.inf], np.split(mu, firsts[1:]), strict=True)
    return sum(_count_by_scorer(_between(data, low, high), means) for low, high, means in groups)
