"""Pickles of format 1 name Regions by this path."""

from ._types import Regions

__all__ = ["Regions"]
