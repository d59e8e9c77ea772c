"""Fast, accurate thresholds between Gaussian classes."""

import sys as _sys
from typing import TYPE_CHECKING

from . import _forks, _types
from ._backend import info
from ._headers import get_include
from ._results import stored as _stored
from ._results.types import Classes, Fit
from ._two_class import boundaries, error_rates, log_odds, overlap, posterior, threshold
from ._types import Boundaries, ErrorRates, Evaluation, Interval, Regions
from ._version import __version__

_sys.modules.update(dict.fromkeys(_stored.OLD_MODULES, _sys.modules[__name__]))
for _function in (
    boundaries,
    error_rates,
    get_include,
    info,
    log_odds,
    overlap,
    posterior,
    threshold,
):
    _types.public(_function)

# The fits would be a third of the import time, so each is imported when it is first used.
_FITS = {
    "Choice": "choice",
    "Cutpoint": "cutpoint",
    "Sketch": "sketch",
    "Split": "automatic",
    "choose_classes": "choice",
    "cutpoint": "cutpoint",
    "find_threshold": "automatic",
    "fit": "labelled",
    "fit_mixture": "mixture",
    "threshold_minimum_error": "minimum_error",
}

if TYPE_CHECKING:
    from ._fitting.automatic import Split, find_threshold
    from ._fitting.choice import Choice, choose_classes
    from ._fitting.cutpoint import cutpoint
    from ._fitting.labelled import fit
    from ._fitting.minimum_error import threshold_minimum_error
    from ._fitting.mixture import fit_mixture
    from ._fitting.sketch import Sketch
    from ._results.cutpoint import Cutpoint
else:

    def __getattr__(name: str) -> object:
        if name not in _FITS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = _forks.late_import(f"{__name__}._fitting.{_FITS[name]}")
        return globals().setdefault(name, _types.public(getattr(module, name)))

    def __dir__() -> list[str]:
        return sorted({*globals(), *_FITS} - {"TYPE_CHECKING"})


__all__ = [
    "Boundaries",
    "Choice",
    "Classes",
    "Cutpoint",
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
    "cutpoint",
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
