"""fit: a model from samples whose classes are known."""

from __future__ import annotations  # so that help() shows the short names of types

import math
from functools import partial
from typing import Any

import numpy as np

from .. import _backend
from .._batches.batch import Batch
from .._batches.limits import instrument_of, outside_domain
from .._batches.moments import checked_figures, class_sums, sorted_facts
from .._batches.problems import problems_of
from .._batches.run import TOO_LIGHT
from .._inputs.factorize import check_labels, factorize
from .._inputs.options import brief, check_options, is_number
from .._inputs.pairing import paired
from .._math.instrument import Instrument
from .._math.moments import class_totals
from .._results.types import Fit, LabelledFit
from .._types import (
    AxisLike,
    Fitted,
    Invalid,
    Limits,
    Numbers,
    Results,
    Status,
    Transform,
    WeightsAre,
)
from .scales import on_best_scales, scale_of, warn_of_misfit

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
    axis: AxisLike = 0,
    weights: Numbers | str | None = None,
    weights_are: WeightsAre = None,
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
    y : array_like or str
        The label of each sample: numbers, strings, booleans or categories. Samples with a missing
        label are left out. If 1-D, it runs along `axis`. Beside a table, it may name a column.
    axis : int, str, tuple or None
        The axes that hold samples; None is all of them, but each column of a table is a problem.
    weights : array_like or str, optional
        How many times each sample counts, in whole numbers unless `weights_are` is given. If 1-D,
        they run along `axis`. They too may name a column.
    weights_are : {"counts", "survey"}, optional
        Counts may be fractions of a sample. Survey weights may have any scale, and each class then
        has Kish's effective size. Multiply a density by the size of its sample, to get counts.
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
        ``("asinh", cofactor)``. "auto" gives each problem the one that fits it best, and its own
        where none is clearly better. Whole numbers are no counts here, so "log" refuses a 0.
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
        Its labels are sorted, and its priors are the classes' shares of the sample. Where the
        Gaussians' AUC or errors differ from the counted ones, it is not `~Fit.gaussian`.

    Warns
    -----
    UserWarning
        Once, if some problems are not `~Fit.gaussian`.

    Examples
    --------
    >>> model = cgbthresh.fit([1, 2, 3, 7, 8, 9], ["well"] * 3 + ["ill"] * 3)
    >>> model.labels.tolist(), model.mu.tolist(), float(model.threshold)
    (['ill', 'well'], [8.0, 2.0], 5.0)
    """
    refuse = check_options(invalid, threads)
    if not is_number(ddof) or not 0 <= ddof < math.inf:
        raise ValueError(f"ddof is {brief(ddof)} and must be a number that is not negative")
    (scale, is_auto), given = scale_of(transform), paired(axis, by, x=x, y=y, weights=weights)
    labels, counts, codes = factorize("y", given.arguments.get("y"))
    problems = problems_of(given.replace(y=codes), refuse, weights_are, threads)
    check_labels(labels, counts)
    instrument = instrument_of(problems, scale, limits)
    fit_on = partial(_fit_on, problems, len(labels), bool(equal_sigma), ddof)
    arrays = on_best_scales(fit_on, instrument) if is_auto else fit_on(instrument)
    status, culprits = arrays.pop("status"), arrays.pop("culprit")

    def reason(problem: int) -> str:
        if status[problem] == Status.OUTSIDE_DOMAIN:
            wanted = (np.arange(problems.count) == problem).astype(float)
            outside = sorted_facts(problems, wanted, instrument)["culprit"]
            return outside_domain(scale, outside[problem])
        label = labels.tolist()[int(culprits[problem])]
        return f"class {label!r} {_REASONS[status[problem]].format(ddof=float(ddof))}"

    problems.reject(status, reason)
    warn_of_misfit(problems, ~arrays["gaussian"], is_auto, "cutpoint gives a cut and its figures")
    return LabelledFit._of(problems, arrays, instrument, labels, equal_sigma=bool(equal_sigma))


def _fit_on(
    problems: Batch,
    n_classes: int,
    equal_sigma: bool,
    ddof: float,
    instrument: Instrument | None,
) -> Results:
    sums_of = partial(class_sums, n_classes, instrument)
    sums, norms = sums_of(problems), problems.norms(lambda batch: class_totals(sums_of(batch)))
    options = equal_sigma, ddof, problems.threads
    arrays: Results = _backend.active.fit_labelled(sums, norms, instrument, None, *options)
    # The step between successive samples is only an upper bound, and depends on their order. The
    # true one needs a sort, and matters only where it could be coarse.
    if len(rows := arrays["is_coarse"].nonzero()[0]):
        facts = sorted_facts(problems, arrays["n"].sum(axis=1) * arrays["is_coarse"], instrument)
        again = _backend.active.fit_labelled(
            sums[rows],
            None if norms is None else norms[rows],
            instrument and instrument.rows(rows),
            (facts["step"][rows], facts["rounding"][rows]),
            *options,
        )
        for name in again:
            arrays[name][rows] = again[name]
    fitted = Fitted(*map(arrays.__getitem__, Fitted._fields))
    is_determined, arrays["score"] = arrays["gaussian"], arrays["log_likelihood"]
    arrays |= checked_figures(problems, instrument, fitted)
    arrays["gaussian"] &= is_determined
    return arrays
