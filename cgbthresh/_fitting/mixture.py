"""fit_mixture: a model from samples whose classes are not known."""

from typing import Any

import numpy as np

from .._inputs.options import as_scale, check_options, whole_number
from .._inputs.pairing import paired
from .._types import Axis, Invalid, Limits, Numbers, Transform
from .._warnings import warn
from . import shortcuts
from .data.shares import warn_of_shares
from .methods.candidates import MAX_MIXTURE_CLASSES, Settings
from .methods.mixtures import fit_mixtures
from .result import Fit, make_fit
from .unlabelled import apply


def fit_mixture(
    x: Numbers,
    n_classes: int = 2,
    *,
    axis: Axis = None,
    weights: Numbers | None = None,
    by: Any = None,
    equal_sigma: bool = False,
    transform: Transform = None,
    limits: Limits = None,
    trim: bool = False,
    progress: bool = False,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Fit:
    """Fit a mixture of Gaussians to unlabelled samples, by maximum likelihood from fixed starts.

    Parameters
    ----------
    x : array_like
        Samples along `axis`; the other axes are a batch of independent problems. NaN, infinite
        and masked samples are left out. A histogram is ``x=centres, weights=counts``.
    n_classes : int
        From 2 to 32.
    axis : int, str, tuple or None
        The axes that hold samples; by default, all.
    weights : array_like, optional
        How many times each sample counts. A 1-D `weights` runs along `axis`, and so does a 1-D
        `x` beside a batch of weights.
    by : array_like or list of them, optional
        A key for each sample, as in `fit`.
    equal_sigma : bool
        Give all classes one sigma.
    transform : str or tuple, optional
        The scale on which the classes are Gaussian: "log", "log1p", "sqrt", "logit", "asinh" or
        ``("asinh", cofactor)``. Whole numbers are then counts, so "log" takes their zeros.
    limits : (low, high), optional
        A sample at or beyond one is known only to lie there. Either may be None, and each
        broadcasts against the batch.
    trim : bool
        Leave out samples more than one 0.5-99.5% span beyond that span.
    progress : bool
        Show a bar over the batch. Needs tqdm.
    invalid, threads
        As in `fit`.

    Returns
    -------
    Fit
        Its classes are in order of mean. A mixture fits any data: check ``.separated``. A pile of
        tied samples that would take a class is read as clipped, or left out of ``.n`` as strays.

    Warns
    -----
    RuntimeWarning
        Once, if some fits did not converge to a maximum that is not degenerate.
    UserWarning
        Once, if the weights are shares or densities.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> model = cgbthresh.fit_mixture(np.r_[rng.normal(0, 1, 7000), rng.normal(6, 1, 3000)])
    >>> round(float(model.threshold)), bool(model.separated)
    (3, True)
    """
    refuse = check_options(invalid, threads)
    n_classes = whole_number("n_classes", n_classes, 2, MAX_MIXTURE_CLASSES)
    if (
        n_classes == 2
        and not (trim or progress)
        and shortcuts.may_serve(axis, weights, by, transform, limits)
    ):
        model = shortcuts.two_classes(x, bool(equal_sigma), threads)
        if model is not None:
            return model
    settings = Settings(n_classes, bool(equal_sigma), bool(trim), threads)
    scale, given = as_scale(transform), paired(axis, by, x=x, weights=weights)
    problems, instrument, arrays = apply(
        fit_mixtures, given, scale, limits, settings, refuse, progress
    )
    warn_of_shares(~arrays["has_size"] & ~problems.invalid)
    failed = ~arrays["converged"] & ~problems.invalid
    if failed.any():
        warn(
            f"{failed.sum()} of {failed.size} mixture fits did not converge to a maximum that is "
            "not degenerate; .converged says which. The usual causes are fewer classes in the data "
            "than n_classes, and outliers, which trim=True leaves out.",
            RuntimeWarning,
        )
    for flag in ("one_cut", "counts"):
        if not arrays[flag].any():
            del arrays[flag]
    if instrument is not None and limits is not None:
        arrays["limits"] = np.stack([instrument.low, instrument.high], axis=1)
    return make_fit(problems, "mixture", None, settings.equal_sigma, scale, **arrays)
