"""Fast, accurate thresholds between Gaussian classes."""

import importlib
from typing import TYPE_CHECKING

from ._backend import info
from ._headers import get_include
from ._two_class import boundaries, error_rates, log_odds, overlap, posterior, threshold
from ._types import Boundaries, ErrorRates, Evaluation, Interval, Regions
from ._version import __version__

# The models and the fits would be most of the import time, so each is imported when first used.
_LAZY_MODULES = {
    "Choice": "._fitting.choice",
    "Classes": "._classes",
    "Fit": "._fitting.result",
    "Sketch": "._fitting.sketch",
    "Split": "._fitting.automatic",
    "choose_classes": "._fitting.choice",
    "find_threshold": "._fitting.automatic",
    "fit": "._fitting.labelled",
    "fit_mixture": "._fitting.mixture",
    "threshold_minimum_error": "._fitting.minimum_error",
}

if TYPE_CHECKING:
    from ._classes import Classes
    from ._fitting.automatic import Split, find_threshold
    from ._fitting.choice import Choice, choose_classes
    from ._fitting.labelled import fit
    from ._fitting.minimum_error import threshold_minimum_error
    from ._fitting.mixture import fit_mixture
    from ._fitting.result import Fit
    from ._fitting.sketch import Sketch
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = importlib.import_module(_LAZY_MODULES[name], __name__)
        return globals().setdefault(name, getattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY_MODULES} - {"TYPE_CHECKING", "importlib"})


__all__ = [
    "Boundaries",
    "Choice",
    "Classes",
    "ErrorRates",
    "Evaluation",
    "Fit",
    "Interval",
    "Regions",
    "Sketch",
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
