"""The NumPy backend: the primitives of the compiled core, as accurate, on one thread."""

from collections.abc import Callable
from typing import Any

from .classes import classify, normal_masses, posteriors, regions
from .elementwise import elementwise
from .histograms import coarsen, condense, partition, standardise, transform
from .mixtures import maximise, mixture_sums, search_pairs
from .samples import bin_counts, class_moments, extents, pool
from .shape import shows_classes

__all__ = [
    "OPENMP",
    "bin_counts",
    "class_moments",
    "classify",
    "coarsen",
    "condense",
    "default_threads",
    "elementwise",
    "extents",
    "isa_name",
    "maximise",
    "mixture_sums",
    "normal_masses",
    "partition",
    "pool",
    "posteriors",
    "regions",
    "search_pairs",
    "shortcut",
    "shows_classes",
    "standardise",
    "transform",
]

OPENMP = False


def isa_name() -> None:
    return None


def default_threads() -> int:
    return 1


def shortcut(general: Callable[..., Any], *call: Any) -> Any:
    return general(*call)
