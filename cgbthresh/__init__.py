"""Fast, accurate thresholds between Gaussian classes."""

from ._backend import info
from ._classes import Classes
from ._fitting.automatic import Split, find_threshold
from ._fitting.choice import Choice, choose_classes
from ._fitting.labelled import fit
from ._fitting.minimum_error import threshold_minimum_error
from ._fitting.mixture import fit_mixture
from ._fitting.result import Fit
from ._headers import get_include
from ._two_class import boundaries, error_rates, log_odds, overlap, posterior, threshold
from ._types import Boundaries, ErrorRates, Evaluation, Interval, Regions
from ._version import __version__

__all__ = [
    "Boundaries",
    "Choice",
    "Classes",
    "ErrorRates",
    "Evaluation",
    "Fit",
    "Interval",
    "Regions",
    "Split",
    "__version__",
    "boundaries",
    "choose_classes",
    "error_rates",
    "find_threshold",
    "fit",
    "fit_mixture",
    "get_include",
    "info",
    "log_odds",
    "overlap",
    "posterior",
    "threshold",
    "threshold_minimum_error",
]
