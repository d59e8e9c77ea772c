"""The NumPy backend: what the compiled core does, as accurately, on one thread.

The estimators take one problem at a time, and are the plain statement of those in src/fitting/.
To read them, begin at `mixture`, `choice`, `related`, `priors`, `labelled` or `cutpoint`.
"""

from collections.abc import Callable
from typing import Any

import numpy.ma  # noqa: F401  # or np.unique would import it in some fit, where a fork may strike

from .binomial import prevalence, tail_bound, wilson
from .classes import classify, cuts_in_units, posteriors, regions
from .elementwise import elementwise
from .estimators import (
    choose_classes,
    context_features,
    find_cutpoints,
    find_thresholds,
    fit_labelled,
    fit_mixtures,
    fit_priors,
    minimum_error,
    sorted_facts,
)
from .figures import are_nested, auc, cuts_at, own_rules, rates, turning_points
from .groups import factorize, order_by_code, take_runs, with_zeros
from .histograms import middles_of_bins
from .intervals import cut_intervals
from .neighbours import ordered_cuts
from .samples import class_moments, even_bins, extents, merge_sums
from .scores import check_figures, tally_scores
from .shares import share_intervals, share_sizes
from .sketches import merge_sketches, sketch
from .splits import candidate_features

__all__ = [
    "OPENMP",
    "are_nested",
    "auc",
    "candidate_features",
    "check_figures",
    "choose_classes",
    "class_moments",
    "classify",
    "context_features",
    "cut_intervals",
    "cuts_at",
    "cuts_in_units",
    "default_threads",
    "elementwise",
    "even_bins",
    "extents",
    "factorize",
    "find_cutpoints",
    "find_thresholds",
    "fit_labelled",
    "fit_mixtures",
    "fit_priors",
    "isa_name",
    "merge_sketches",
    "merge_sums",
    "middles_of_bins",
    "minimum_error",
    "order_by_code",
    "ordered_cuts",
    "own_rules",
    "posteriors",
    "prevalence",
    "rates",
    "regions",
    "share_intervals",
    "share_sizes",
    "shortcut",
    "sketch",
    "sorted_facts",
    "tail_bound",
    "take_runs",
    "tally_scores",
    "turning_points",
    "wilson",
    "with_zeros",
]

OPENMP = False


def isa_name() -> str | None:
    return None


def default_threads() -> int:
    return 1


def shortcut(general: Callable[..., Any], *call: Any) -> Any:
    return general(*call)
