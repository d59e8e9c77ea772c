"""fit: a model from samples whose classes are known."""

from __future__ import annotations  # so that help() shows the short names of types

import math
from typing import Any

import numpy as np

from .. import _backend
from .._inputs.factorize import check_labels, factorize
from .._inputs.options import as_scale, brief, check_options, is_number
from .._inputs.pairing import paired
from .._math.moments import N_MOMENTS
from .._types import Axis, Invalid, Limits, Numbers, Status, Transform
from .batches.limits import instrument_of, outside_domain
from .batches.moments import class_sizes, class_sums, quantisation_steps, sample_outside
from .batches.weights import warn_of_relative
from .driver import TOO_LIGHT, batch_of
from .result import Fit, make_fit

_REASONS = {
    Status.NO_SAMPLES: "has no samples",
    Status.ALL_CENSORED: "has all its samples at or beyond a limit, so its mean is unknown",
    Status.ONE_SAMPLE: "has too few samples: one",
    Status.CONSTANT: "has no spread: its samples are constant",
    Status.NO_FREEDOM: "has too few samples for ddof={ddof:g}",
    Status.MOSTLY_CENSORED: "has too small a share of its samples between the limits to be fitted",
    Status.BEYOND_FLOATS: "has a variance beyond the range of float64, so rescale the data",
    Status.INFINITE_WEIGHT: "has weights whose sum is infinite",
    Status.VANISHING_WEIGHT: TOO_LIGHT,
}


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
    by : array_like, str or list of them, optional
        A key for each sample. Each distinct key is a problem, and those, sorted, are a new first
        axis of the batch. Samples with a missing key are left out. Beside a table, a name takes
        that column as a key, and the other columns are the samples.
    equal_sigma : bool
        Give all classes one pooled sigma.
    ddof : float
        Each class's variance is its sum of squares over ``n - ddof``.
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
        Once, if the weights are only relative.

    Examples
    --------
    >>> model = cgbthresh.fit([1, 2, 3, 7, 8, 9], ["well"] * 3 + ["ill"] * 3)
    >>> model.labels.tolist(), model.mu.tolist(), float(model.threshold)
    (['ill', 'well'], [8.0, 2.0], 5.0)
    """
    refuse = check_options(invalid, threads)
    if not is_number(ddof) or not 0 <= ddof < math.inf:
        raise ValueError(f"ddof is {brief(ddof)} and must be a number that is not negative")
    scale, given = as_scale(transform), paired(axis, by, x=x, y=y, weights=weights)
    labels, counts, codes = factorize("y", given.arguments.get("y"))
    problems = batch_of(given.replace(y=codes), refuse)
    check_labels(labels, counts)
    instrument = instrument_of(problems, scale, limits)
    sums = class_sums(problems, len(labels), instrument, threads)
    sizes = class_sizes(problems, sums, instrument, threads)
    arrays = _backend.active.fit_labelled(
        sums, instrument, sizes, bool(equal_sigma), float(ddof), threads
    )
    status, culprits = arrays.pop("status"), arrays.pop("culprit")

    def reason(problem: int) -> str:
        if instrument and status[problem] == Status.OUTSIDE_DOMAIN:
            return outside_domain(scale, sample_outside(problems, problem, instrument))
        label = labels.tolist()[int(culprits[problem])]
        return f"class {label!r} {_REASONS[status[problem]].format(ddof=float(ddof))}"

    problems.reject(status, reason)
    if sizes:
        warn_of_relative(~sizes.has_size & ~problems.invalid)
    if limits is None or not sums[:, N_MOMENTS : N_MOMENTS + 2].any():
        del arrays["curvatures"]  # without censored samples they follow from n
    # The step between successive samples is only an upper bound, and depends on their order. The
    # true one needs a sort, and matters only where it could exceed a sigma.
    arrays["step"] = quantisation_steps(problems, arrays.pop("is_coarse"), instrument, threads)
    arrays["converged"] = np.ones(problems.count, bool)
    arrays["has_size"] = sizes.has_size if sizes else arrays["converged"]
    arrays["equal_sigma"] = np.full(problems.count, bool(equal_sigma))
    return make_fit(problems, "labelled", labels, scale, instrument, arrays)
