"""The metadata of an editable install may name Numba's entry point by this path."""

from .._numba import register

__all__ = ["register"]
