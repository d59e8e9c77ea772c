"""The namespace of the formulas for float64 arrays: NumPy's, and the erfc that it lacks."""

import math

import numpy as np
from numpy import exp, isinf, log1p, sqrt, where

from .._types import Array

__all__ = ["erfc", "exp", "isinf", "log1p", "sqrt", "where"]


def erfc(x: Array) -> Array:
    return np.fromiter(map(math.erfc, x.ravel().tolist()), np.float64, x.size).reshape(x.shape)
