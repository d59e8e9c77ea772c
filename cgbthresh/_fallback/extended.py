"""The namespace of the formulas for floats with an unbounded exponent, which cannot overflow."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._types import Array
from . import plain

FAR = 1_000_000  # an exponent that no formula reaches from finite floats


class Extended:
    """mantissa * 2**exponent, rounded like float64."""

    __array_ufunc__ = None
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, value: Any, exponent: Any = 0) -> None:
        self.mantissa, shift = np.frexp(value)
        # Zero must lose, and infinity win, every alignment of exponents in a sum.
        exponent = np.where(np.isfinite(value), shift + exponent, 100 * FAR)
        self.exponent = np.where(value == 0, -100 * FAR, exponent).astype(np.intc)

    def rounded(self) -> Array:
        return np.asarray(np.ldexp(self.mantissa, self.exponent))

    def __neg__(self) -> Extended:
        return Extended(-self.mantissa, self.exponent)

    def __add__(self, other: Any) -> Extended:
        other = _extended(other)
        top = np.maximum(self.exponent, other.exponent)
        a, b = (np.ldexp(term.mantissa, term.exponent - top) for term in (self, other))
        return Extended(a + b, top)

    def __mul__(self, other: Any) -> Extended:
        other = _extended(other)
        return Extended(self.mantissa * other.mantissa, self.exponent + other.exponent)

    def __truediv__(self, other: Any) -> Extended:
        other = _extended(other)
        return Extended(self.mantissa / other.mantissa, self.exponent - other.exponent)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Any) -> Extended:
        return self + -_extended(other)

    def __rsub__(self, other: Any) -> Extended:
        return _extended(other) - self

    def __rtruediv__(self, other: Any) -> Extended:
        return _extended(other) / self

    def __eq__(self, other: object) -> Any:
        other = _extended(other)
        return (self.mantissa == other.mantissa) & (self.exponent == other.exponent)

    def __lt__(self, other: Any) -> Any:
        return (self - other).mantissa < 0

    def __gt__(self, other: Any) -> Any:
        return (self - other).mantissa > 0

    def __le__(self, other: Any) -> Any:
        return ~(self > other)

    def __ge__(self, other: Any) -> Any:
        return ~(self < other)


def _extended(value: Any) -> Extended:
    return value if isinstance(value, Extended) else Extended(np.float64(value))


def where(condition: Array, a: Any, b: Any) -> Extended:
    a, b = _extended(a), _extended(b)
    mantissa = np.where(condition, a.mantissa, b.mantissa)
    return Extended(mantissa, np.where(condition, a.exponent, b.exponent))


def isinf(a: Extended) -> Any:
    return np.isinf(a.mantissa)


def sqrt(a: Extended) -> Extended:
    return Extended(np.sqrt(np.ldexp(a.mantissa, a.exponent % 2)), a.exponent // 2)


def log1p(a: Extended) -> Extended:
    huge = np.log(a.mantissa) + math.log(2) * a.exponent
    return Extended(np.where(a.exponent < 1000, np.log1p(a.rounded()), huge))


def exp(a: Extended) -> Extended:
    return Extended(np.exp(a.rounded()))


def erfc(a: Extended) -> Extended:
    return Extended(plain.erfc(a.rounded()))
