"""Numba caches and pickled errors name the error by this path."""

from .._numba.overloads import InvalidInputError

__all__ = ["InvalidInputError"]
