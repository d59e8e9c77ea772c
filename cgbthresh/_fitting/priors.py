"""The priors of known classes in each problem, for `Classes.fit_prior`."""

from typing import Any

import numpy as np

from .._classes import Classes
from .._inputs.pairing import paired
from .._math.instrument import Instrument
from .._math.transforms import Scale
from .._models.names import rows_by_name
from .._types import MAX_MIXTURE_CLASSES, Axis, KnownClasses, Results
from .._warnings import of_problems, warn
from .batches.batch import Batch
from .batches.sketches import Sketching
from .driver import batch_of, by_column, estimate, on_backend

# What a fit says of its classes and its rule, which holds for any priors.
_KEPT = "mu", "sigma", "cost", "step", "limits", "one_cut", "counts", "only_describes"


def fit_priors(
    model: Classes, x: Any, axis: Axis, weights: Any, by: Any, refuse: bool, threads: int | None
) -> tuple[Batch, Scale, Results]:
    """The problems, their scales, and the arrays of their Fit."""
    if (n_classes := model._n_classes) > MAX_MIXTURE_CLASSES:
        raise ValueError(f"fit_prior takes up to {MAX_MIXTURE_CLASSES} classes, not {n_classes}")
    problems = batch_of(paired(by_column(x, axis), by, x=x, weights=weights), refuse)
    rows = rows_by_name("the model", model._names, model._batch, problems.names, problems.shape)
    each, count = model._take(rows), problems.count
    arrays = {name: each._arrays[name].copy() for name in _KEPT if name in each._arrays}
    scale = each._scale or Scale(np.zeros(count, np.int8), np.ones(count))

    is_missing = each._tables.incomplete()
    mu, sigma = (np.where(is_missing[:, None], 1, arrays[name]) for name in ("mu", "sigma"))
    classes = KnownClasses(mu, sigma, scale.kind.astype(np.intp), scale.cofactor)
    limits = arrays.get("limits", np.full((count, 2), np.nan))
    low, high = np.where(np.isnan(limits), [-np.inf, np.inf], limits).T.copy()
    instrument, estimator = Instrument(Scale(), low, high, problems.edges), on_backend("fit_priors")
    arrays |= estimate(
        estimator, problems, instrument, Sketching(threads), classes, n_classes=n_classes
    )
    problems.invalid |= is_missing
    if (failed := ~(arrays["converged"] | problems.invalid)).any():
        warn(f"the priors{of_problems(failed)} did not converge", RuntimeWarning)

    arrays.setdefault("step", np.zeros(count))
    arrays["distinct"] = np.full(count, getattr(each, "separated", True))
    arrays["equal_sigma"], arrays["classes_are_known"] = np.zeros(count, bool), np.ones(count, bool)
    return problems, scale, arrays
