"""The scales on which classes may be Gaussian. src/kernels/transform.h has the same, in order."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._types import Array

LINEAR, LOG, LOG1P, SQRT, LOGIT, ASINH = range(6)


class Scale(NamedTuple):
    """Two numbers, or two arrays that give each problem a scale of its own."""

    kind: Any = LINEAR
    cofactor: Any = 1.0  # divides x first; only asinh has another than 1


class _Formulas(NamedTuple):
    name: str | None
    low: float  # the ends of the domain
    high: float
    forward: Callable[[Array], Array]
    inverse: Callable[[Array], Array]


def logistic_pair(xp: Any, odds: Any) -> tuple[Any, Any]:
    """The probability with these log-odds, and its complement."""
    below = odds < 0
    ratio = xp.exp(xp.where(below, odds, -odds))
    larger, smaller = 1 / (1 + ratio), ratio / (1 + ratio)
    return xp.where(below, smaller, larger), xp.where(below, larger, smaller)


def _logistic(t: Array) -> Array:
    return np.asarray(logistic_pair(np, t)[0])


def _logit(x: Array) -> Array:
    return np.asarray(np.log(x) - np.log1p(-x))


_INF = np.inf
_SCALES = (
    _Formulas(None, -_INF, _INF, np.positive, np.positive),
    _Formulas("log", 0, _INF, np.log, np.exp),
    _Formulas("log1p", -1, _INF, np.log1p, np.expm1),
    _Formulas("sqrt", 0, _INF, np.sqrt, lambda t: np.maximum(t, 0) ** 2),
    _Formulas("logit", 0, 1, _logit, _logistic),
    _Formulas("asinh", -_INF, _INF, np.arcsinh, np.sinh),
)
NAMES = tuple(each.name for each in _SCALES)
_ENDS = np.array([(each.low, each.high) for each in _SCALES])


def _apply(formula: str, kind: Any, values: Array) -> Array:
    if not np.ndim(kind):
        return np.asarray(getattr(_SCALES[kind], formula)(values))
    if kind.size == 1 and kind.ndim <= values.ndim:
        return _apply(formula, kind.item(), values)
    result = np.empty(np.broadcast_shapes(kind.shape, values.shape))
    for each in np.flatnonzero(np.bincount(kind.ravel())).tolist():
        np.copyto(result, getattr(_SCALES[each], formula)(values), where=kind == each)
    return result


def domain(scale: Scale) -> tuple[Any, Any]:
    """Its two ends. Only the root's domain holds an end."""
    return _ENDS[scale.kind, 0], _ENDS[scale.kind, 1]


def is_outside(scale: Scale, x: Any) -> Array:
    low, high = domain(scale)
    return np.asarray(np.where(scale.kind == SQRT, x < low, x <= low) | (x >= high))


def forward(scale: Scale, x: Any) -> Array:
    """On the scale. What lies outside the domain goes to the domain's end."""
    with np.errstate(all="ignore"):
        return _apply("forward", scale.kind, np.clip(x, *domain(scale)) / scale.cofactor)


def inverse(scale: Scale, t: Any) -> Array:
    """In the data's units. A negative root goes to 0."""
    with np.errstate(all="ignore"):
        return np.asarray(_apply("inverse", scale.kind, np.asarray(t)) * scale.cofactor)
