"""The NumPy backend: what the compiled core does, as accurately, on one thread.

The estimators take one problem at a time, and are the plain statement of those in src/fitting/.
To read them, begin at `mixture`, `choice`, `find_threshold` or `labelled`.
"""

from collections.abc import Callable
from typing import Any

from .classes import classify, normal_masses, posteriors, regions
from .elementwise import elementwise
from .estimators import choose_classes, find_thresholds, fit_labelled, fit_mixtures, minimum_error
from .find_threshold import candidate_features
from .samples import bin_counts, class_moments, extents
from .sketches import sketch

__all__ = [
    "OPENMP",
    "bin_counts",
    "candidate_features",
    "choose_classes",
    "class_moments",
    "classify",
    "default_threads",
    "elementwise",
    "extents",
    "find_thresholds",
    "fit_labelled",
    "fit_mixtures",
    "isa_name",
    "minimum_error",
    "normal_masses",
    "posteriors",
    "regions",
    "shortcut",
    "sketch",
]

OPENMP = False


def isa_name() -> None:
    return None


def default_threads() -> int:
    return 1


def shortcut(general: Callable[..., Any], *call: Any) -> Any:
    return general(*call)
