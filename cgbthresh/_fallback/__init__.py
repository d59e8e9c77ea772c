"""The NumPy backend: what the compiled core does, as accurately, on one thread.

The estimators take one problem at a time, and are the plain statement of those in src/fitting/.
To read them, begin at `mixture`, `choice`, `find_threshold`, `priors` or `labelled`.
"""

from collections.abc import Callable
from typing import Any

import numpy.ma  # noqa: F401  # or np.unique would import it in some fit, where a fork may strike

from .classes import classify, cuts_in_units, normal_masses, posteriors, regions
from .elementwise import elementwise
from .estimators import (
    choose_classes,
    find_thresholds,
    fit_labelled,
    fit_mixtures,
    fit_priors,
    minimum_error,
)
from .samples import bin_counts, class_moments, extents
from .sketches import sketch
from .splits import candidate_features

__all__ = [
    "OPENMP",
    "bin_counts",
    "candidate_features",
    "choose_classes",
    "class_moments",
    "classify",
    "cuts_in_units",
    "default_threads",
    "elementwise",
    "extents",
    "find_thresholds",
    "fit_labelled",
    "fit_mixtures",
    "fit_priors",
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
