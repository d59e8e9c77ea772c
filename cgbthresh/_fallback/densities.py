"""The terms of a log-density that do not depend on the classes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._math.transforms import ASINH, LINEAR, LOG, LOG1P, LOGIT, SQRT, Scale
from .._types import Array

LOG_ROOT_TAU = math.log(2 * math.pi) / 2

_LOG_SLOPES: dict[int, Callable[[Array], Array]] = {
    LINEAR: np.zeros_like,
    LOG: lambda x: -np.log(x),
    LOG1P: lambda x: -np.log1p(x),
    # The root's is infinite at 0, where it counts as 0 so that the likelihood stays finite.
    SQRT: lambda x: np.where(x == 0, 0, -np.log(2 * np.sqrt(x))),
    LOGIT: lambda x: -np.log(x) - np.log1p(-x),
    ASINH: lambda x: -np.log(np.hypot(1, x)),
}


@np.errstate(all="ignore")
def log_slope(scale: Scale, x: Any) -> Array:
    """What a log-density on one scale gains in the data's units."""
    of_ratio = _LOG_SLOPES[scale.kind](np.asarray(x / scale.cofactor))
    return np.asarray(of_ratio - np.log(scale.cofactor))
