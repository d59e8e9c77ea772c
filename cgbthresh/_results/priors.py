"""The priors of known classes in each problem, for `Classes.fit_prior`."""

import numpy as np

from .._batches.batch import Batch
from .._batches.run import estimate
from .._inputs.matching import rows_for
from .._math.instrument import Instrument
from .._math.transforms import Scale
from .._types import MAX_MIXTURE_CLASSES, Results
from .model import Model
from .rules import thresholds_of

_ANY = 0, 1e308  # a mean and a sigma


def fit_priors(model: Model, problems: Batch) -> Results:
    """The arrays of their Fit."""
    if (n_classes := model._n_classes) > MAX_MIXTURE_CLASSES:
        raise ValueError(f"fit_prior takes up to {MAX_MIXTURE_CLASSES} classes, not {n_classes}")
    rows = rows_for("the model", model._header.axes, model._batch, problems.axes)
    each = model._take(problems.for_each("the model", rows))
    is_missing, models = each._classifier.models.incomplete(), each._gaussians.models
    # A missing model is fitted as one that explains any samples.
    mu, sigma = (
        np.where(is_missing[:, None], *pair) for pair in zip(_ANY, models[:2], strict=True)
    )
    classes = models._replace(mu=mu, sigma=sigma)
    limits = np.where(is_missing[:, None], [-np.inf, np.inf], each._limits)
    instrument = Instrument(Scale(), limits[:, 0].copy(), limits[:, 1].copy(), problems.edges)
    known = classes, each._knowledge
    arrays = estimate("fit_priors", problems, instrument, *known, least_classes=n_classes)
    problems.invalid |= is_missing
    problems.warn(~arrays["converged"], "has priors that did not converge", RuntimeWarning)
    problems.warn(
        ~arrays["gaussian"],
        "is no mixture of these classes, so its intervals are NaN. They may have drifted: compare "
        "the two in a plot",
    )

    # What a fit says of its classes and its rule holds for any priors.
    arrays["separation"] = np.minimum(arrays["separation"], each._separation)
    arrays["separated"] &= each._separated
    arrays["margin"] = np.maximum(arrays["margin"], each._margin)
    arrays["spreads"] = np.maximum(arrays["spreads"], each._spreads)
    arrays["one_cut"] = each._one_cut & ~each._may_nest
    arrays["has_size"] = ~problems.invalid & problems.has_size & each._has_size
    own = {
        name: getattr(classes, name).copy() for name in ("mu", "sigma", "cost", "kind", "cofactor")
    }
    arrays |= own | {"limits": limits, "prior": arrays["n"]}
    return arrays | {"thresholds": thresholds_of(arrays)}
