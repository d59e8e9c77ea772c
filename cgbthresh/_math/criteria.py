"""How well a model fits, for its number of parameters."""

import math
from typing import Any

import numpy as np

from .._types import Array


def normal_log_likelihood(total: Array, deviation: Array) -> Array:
    """Of the one Gaussian that fits samples of this total weight and standard deviation."""
    return np.asarray(-total * (np.log(deviation) + (1 + math.log(2 * math.pi)) / 2))


def bic(log_likelihood: Array, n_parameters: Any, total: Array) -> Array:
    return np.asarray(n_parameters * np.log(total) - 2 * log_likelihood)
