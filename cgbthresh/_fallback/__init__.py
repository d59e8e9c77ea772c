"""The NumPy backend: what the compiled core does, as accurately, on one thread.

The estimators take one problem at a time, and are the plain statement of those in src/fitting/.
To read them, begin at `mixture`, `choice` or `labelled`.
"""

from collections.abc import Callable
from typing import Any

from .classes import classify, normal_masses, posteriors, regions
from .elementwise import elementwise
from .estimators import choose_classes, fit_labelled, fit_mixtures, minimum_error
from .rows import condense, maximise, partition, shows_classes, standardise
from .samples import bin_counts, class_moments, extents
from .sketches import sketch

__all__ = [
    "OPENMP",
    "bin_counts",
    "choose_classes",
    "class_moments",
    "classify",
    "condense",
    "default_threads",
    "elementwise",
    "extents",
    "fit_labelled",
    "fit_mixtures",
    "isa_name",
    "maximise",
    "minimum_error",
    "normal_masses",
    "partition",
    "posteriors",
    "regions",
    "shortcut",
    "shows_classes",
    "sketch",
    "standardise",
]

OPENMP = False


def isa_name() -> None:
    return None


def default_threads() -> int:
    return 1


def shortcut(general: Callable[..., Any], *call: Any) -> Any:
    return general(*call)
