"""fit: a model from samples whose classes are known."""

import math
import numbers
from typing import Any

import numpy as np

from .._inputs.factorize import check_labels, factorize
from .._inputs.options import as_scale, brief, check_options
from .._inputs.pairing import paired
from .._math.instrument import Instrument
from .._math.moments import Tallies
from .._math.transforms import Scale, is_outside
from .._types import Array, Axis, Invalid, Limits, Numbers, Transform
from . import shortcuts
from .data.limits import instrument_of, outside_domain
from .data.samples import Batch
from .data.shares import warn_of_shares
from .methods import gaussians
from .methods.gaussians import pooled
from .methods.moments import class_moments, class_sizes, quantisation_steps, sample_outside
from .problems import batch_of
from .result import Fit, make_fit


def fit(
    x: Numbers,
    y: Any,
    *,
    axis: Axis = 0,
    weights: Numbers | None = None,
    by: Any = None,
    equal_sigma: bool = False,
    ddof: float = 0,
    transform: Transform = None,
    limits: Limits = None,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Fit:
    """Fit a Gaussian to each class of labelled samples.

    Parameters
    ----------
    x : array_like
        Samples along `axis`; the other axes are a batch of independent problems. NaN, infinite
        and masked samples are left out. In a sparse matrix, an absent entry is 0.
    y : array_like
        The label of each sample: numbers, strings, booleans or categories. Samples with a missing
        label are left out. If 1-D, it runs along `axis`.
    axis : int, str, tuple or None
        The axes that hold samples; None is all of them.
    weights : array_like, optional
        How many times each sample counts. If 1-D, they run along `axis`.
    by : array_like or list of them, optional
        A key for each sample. Each distinct key is a problem, and those, sorted, are a new first
        axis of the batch. Samples with a missing key are left out.
    equal_sigma : bool
        Pool the classes' variances.
    ddof : float
        Each class's variance is divided by its weight less this.
    transform : str or tuple, optional
        The scale on which the classes are Gaussian: "log", "log1p", "sqrt", "logit", "asinh" or
        ``("asinh", cofactor)``. Whole numbers are taken as they stand, so "log" refuses a 0.
    limits : (low, high), optional
        A sample at or beyond one is known only to lie there. Either may be None, and each
        broadcasts against the batch. Each class needs a sample between them.
    invalid : {"raise", "nan"}
        What a problem that cannot be fitted gives: a ValueError that names it, or NaN.
    threads : int, optional
        The most threads to use.

    Returns
    -------
    Fit
        Its labels are sorted, and its priors are the classes' shares of the sample.

    Warns
    -----
    UserWarning
        Once, if the weights are shares or densities.

    Examples
    --------
    >>> model = cgbthresh.fit([1, 2, 3, 7, 8, 9], ["well"] * 3 + ["ill"] * 3)
    >>> model.labels.tolist(), model.mu.tolist(), float(model.threshold)
    (['ill', 'well'], [8.0, 2.0], 5.0)
    """
    refuse = check_options(invalid, threads)
    if not isinstance(ddof, numbers.Real) or not 0 <= ddof < math.inf:
        raise ValueError(f"ddof is {brief(ddof)} and must be a number that is not negative")
    if shortcuts.may_serve(axis, weights, by, transform, limits):
        model = shortcuts.labelled(x, y, bool(equal_sigma), float(ddof), threads)
        if model is not None:
            return model
    scale, given = as_scale(transform), paired(axis, by, x=x, y=y, weights=weights)
    labels, counts, codes = factorize("y", given.arguments.get("y"))
    problems = batch_of(given.replace(y=codes), refuse)
    check_labels(labels, counts)
    instrument = instrument_of(problems, scale, limits)
    threads = problems.threads_for_task(threads)
    with np.errstate(all="ignore"):
        arrays = _estimate(problems, labels, instrument, bool(equal_sigma), float(ddof), threads)
    warn_of_shares(~arrays["has_size"] & ~problems.invalid)
    if instrument is not None and limits is not None:
        arrays["limits"] = np.stack([instrument.low, instrument.high], axis=1)
    return make_fit(problems, "labelled", labels, bool(equal_sigma), scale, **arrays)


def _reject_outside_domain(problems: Batch, tallies: Tallies, instrument: Instrument) -> None:
    scale, outside = instrument.scale, np.isnan(tallies.log_slope).any(axis=1)
    for beyond, limit in zip(tallies[:2], instrument[1:], strict=True):
        outside |= beyond.any(axis=1) & is_outside(scale, limit)

    def reason(problem: int) -> str:
        sample = sample_outside(problems, problem, instrument) if problems.refuse else None
        return outside_domain(scale, sample)

    problems.reject(np.asarray(outside), reason)


def _estimate(
    problems: Batch,
    labels: Array,
    instrument: Instrument | None,
    equal_sigma: bool,
    ddof: float,
    threads: int | None,
) -> dict[str, Array]:
    """The arrays of a Fit."""

    def reject(bad: Array, reason: str) -> None:
        names = labels.tolist()
        problems.reject(
            np.asarray(bad.any(axis=1)), lambda p: f"class {names[bad[p].argmax()]!r} {reason}"
        )

    moments, tallies = class_moments(problems, len(labels), instrument, threads)
    n, varies = moments.weight, moments.step < np.inf
    if instrument and tallies:
        _reject_outside_domain(problems, tallies, instrument)
        beyond = tallies.below + tallies.above
        n, varies = n + beyond, varies | (beyond > 0)
    reject(n == 0, "has no samples")
    reject(moments.weight == 0, "has all its samples at or beyond a limit, so its mean is unknown")
    constant = pooled(varies, equal_sigma) == 0
    reject(constant & (n <= 1), "has too few samples: one")
    reject(constant, "has no spread: its samples are constant")
    scale = instrument.scale if instrument else Scale()
    unit, has_size = class_sizes(problems, n, moments, scale, threads)
    freedom = n - ddof * has_size[:, None]  # shares have no count to take it from
    reject(pooled(freedom, equal_sigma) <= 0, f"has too few samples for ddof={ddof:g}")

    arrays = {}
    if instrument and tallies and beyond[~problems.invalid].any():
        found = gaussians.of_censored(moments, tallies, instrument, freedom, equal_sigma)
        lost = np.isnan(found.variance) & np.isfinite(pooled(moments.squares, equal_sigma))
        reject(lost, "has too small a share of its samples between the limits to be fitted")
        assert found.curvatures is not None
        arrays["curvatures"] = found.curvatures
        if (one_cut := gaussians.needs_one_cut(found, tallies)).any() and not equal_sigma:
            arrays["one_cut"] = one_cut
    else:
        found = gaussians.of_moments(moments, freedom, equal_sigma)
    reject(
        ~((found.variance > gaussians.LEAST_VARIANCE) & (found.variance < np.inf)),
        "has a variance beyond the range of float64, so rescale the data",
    )

    # The step between successive samples is only an upper bound, and depends on their order. The
    # true one needs a sort, and matters only where it could exceed a sigma.
    coarse = (moments.step.min(axis=1) ** 2 > found.variance.min(axis=1)) & ~problems.invalid
    log_likelihood, distinct = gaussians.with_labels(found, n, unit, equal_sigma)
    return arrays | {
        "mu": found.mu,
        "sigma": np.sqrt(found.variance),
        "n": n,
        "log_likelihood": log_likelihood + (tallies.log_slope.sum(axis=1) if tallies else 0),
        "distinct": distinct,
        "has_size": has_size,
        "converged": np.ones(len(n), bool),
        "step": quantisation_steps(problems, coarse, instrument, threads),
    }
