"""The normal distribution's quantiles."""

from typing import Any

import numpy as np

from .._forks import late_import
from .._types import Array


def normal_quantile(p: Any) -> Array:
    """NaN gives NaN."""
    inverse = late_import("statistics").NormalDist().inv_cdf
    found = (inverse(each) if each == each else each for each in np.ravel(p).tolist())
    return np.fromiter(found, float, np.size(p)).reshape(np.shape(p))


def critical_score(level: float) -> float:
    """Of a two-sided normal interval."""
    return -float(normal_quantile((1 - level) / 2))
