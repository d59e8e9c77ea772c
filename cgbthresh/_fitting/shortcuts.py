"""Fits of one short array with no options, without the machinery of a batch.

They word no error and make no decision of their own: whatever is unusual gives None, and is then
fitted in the general way.
"""

import math
from typing import Any

import numpy as np

from .. import _backend
from .._inputs.factorize import factorize
from .._math.criteria import bic, normal_log_likelihood
from .._math.moments import Moments
from .._models.storage import Kind, frozen
from .._types import FLOAT64, MAX_CLASSES, Array, Operand
from .data.histogram import condensed
from .methods import gaussians
from .result import Fit

_MOST_SAMPLES = 1 << 15  # beyond them the fixed cost no longer shows
_LEAST_SAMPLES = 4
_FLAGS = frozen(np.array(False)), frozen(np.array(True))
_ONE = frozen(np.ones(1))


def may_serve(axis: object, *options: object) -> bool:
    is_only_axis = axis is None or (type(axis) is int and axis in (0, -1))
    return is_only_axis and all(option is None for option in options)


def _is_short(x: Any, kinds: str) -> bool:
    if type(x) is not np.ndarray or x.ndim != 1:
        return False
    return x.dtype.kind in kinds and x.itemsize <= 8 and _LEAST_SAMPLES <= len(x) <= _MOST_SAMPLES


def _fit(kind: Kind, labels: Array | None, equal_sigma: bool, distinct: bool, **found: Any) -> Fit:
    arrays = {name: frozen(np.asarray(value)) for name, value in found.items()}
    arrays.update(
        prior=arrays["n"],
        cost=frozen(np.ones(len(arrays["n"]))),
        equal_sigma=_FLAGS[equal_sigma],
        distinct=_FLAGS[distinct],
        converged=_FLAGS[True],
        has_size=_FLAGS[True],
        prior_is_known=_FLAGS[False],
    )
    model = object.__new__(Fit)
    model._assign_one(arrays, labels, kind)
    return model


def two_classes(x: Any, equal_sigma: bool, threads: int | None) -> Fit | None:
    """`fit_mixture` of samples with no tie."""
    if not _is_short(x, "f"):
        return None
    backend, values = _backend.active, x.astype(FLOAT64)[None]
    values.sort()
    data = condensed(values, None, threads)
    if data.lengths[0] < len(x):
        return None
    shift, scale, step, total, _, skewness = backend.standardise(data, threads)[0].tolist()
    found = backend.search_pairs(data, np.array([[step, total, 1, skewness]]), equal_sigma, threads)
    if found is None or not found[2][0] or not gaussians.LEAST_VARIANCE < scale * scale < math.inf:
        return None
    models, gain = found[0], found[1].item() + total / 2  # over the standard normal
    beats = bic(gain, 2 if equal_sigma else 3, total) < 0
    return _fit(
        "mixture",
        None,
        equal_sigma,
        bool(beats and backend.shows_classes(data, _ONE, models[:, 1], threads)[0]),
        n=total * models[0, 0],
        mu=shift + scale * models[0, 1],
        sigma=scale * models[0, 2],
        log_likelihood=normal_log_likelihood(total, scale) + gain,
        step=scale * step,
        information=found[3][0],
    )


@np.errstate(all="ignore")
def labelled(x: Any, y: Any, equal_sigma: bool, ddof: float, threads: int | None) -> Fit | None:
    """`fit` of samples that are not coarsely quantised."""
    if not (_is_short(x, "fiu") and _is_short(y, "biufU") and len(x) == len(y)):
        return None
    labels, _, codes = factorize("y", y)
    if not 2 <= len(labels) <= MAX_CLASSES:
        return None
    parts = _backend.active.class_moments(Operand(x), None, codes, 0, len(labels), None, threads)
    moments = Moments(*parts[0])
    found = gaussians.of_moments(moments, moments.weight - ddof, equal_sigma)
    step, variances = min(moments.step[0].tolist()), found.variance[0].tolist()
    least = max(step * step, gaussians.LEAST_VARIANCE)
    if len(parts) > 1 or not all(least < variance < math.inf for variance in variances):
        return None
    if not min(moments.weight[0].tolist()) > ddof + 1:  # samples may be missing
        return None
    log_likelihood, distinct = gaussians.with_labels(found, moments.weight, 1, equal_sigma)
    return _fit(
        "labelled",
        labels,
        equal_sigma,
        bool(distinct[0]),
        n=moments.weight[0].copy(),
        mu=found.mu[0],
        sigma=np.sqrt(found.variance[0]),
        log_likelihood=log_likelihood[0],
        step=0.0,
    )
