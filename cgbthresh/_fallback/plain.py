"""The namespace of the formulas for float64 arrays: NumPy's, and the tails that it lacks."""

import math

import numpy as np
from numpy import exp, isinf, log1p, sqrt, where

from .._types import Array

__all__ = ["erfc", "exp", "isinf", "log1p", "mills_ratio", "sqrt", "where"]

_FAR = 30  # from this score on, the series is exact and the tail comes near to underflow
_SERIES = 10395, -945, 105, -15, 3, -1, 1


def erfc(x: Array) -> Array:
    return np.fromiter(map(math.erfc, x.ravel().tolist()), np.float64, x.size).reshape(x.shape)


def mills_ratio(z: Array) -> Array:
    """The normal tail beyond z >= 0 over the density at z."""
    near, far = np.minimum(z, _FAR), np.maximum(z, _FAR)
    ratio = erfc(near * math.sqrt(0.5)) * exp(near * near / 2) * math.sqrt(math.pi / 2)
    return where(z < _FAR, ratio, np.asarray(np.polyval(_SERIES, far**-2.0) / far))
