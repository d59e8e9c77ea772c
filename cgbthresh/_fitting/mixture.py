"""fit_mixture: a model from samples whose classes are not known."""

from __future__ import annotations  # so that help() shows the short names of types

from typing import Any

import numpy as np

from .._inputs.options import as_scale, check_options, whole_number
from .._inputs.pairing import paired
from .._math.criteria import n_parameters
from .._types import MAX_MIXTURE_CLASSES, Axis, ControlSamples, Invalid, Limits, Numbers, Transform
from .._warnings import warn
from .batches.batch import Batch
from .batches.limits import instrument_of
from .batches.sketches import Sketching
from .batches.summary import Summarised
from .controls import controls_of
from .driver import batch_of, estimate, on_backend
from .result import Fit, make_fit


def fit_mixture(
    x: Numbers | Summarised,
    n_classes: int = 2,
    *,
    axis: Axis = None,
    weights: Numbers | None = None,
    by: Any = None,
    equal_sigma: bool = False,
    transform: Transform = None,
    limits: Limits = None,
    controls: ControlSamples = None,
    trim: bool = False,
    progress: bool = False,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Fit:
    """Fit a mixture of Gaussians to unlabelled samples, by maximum likelihood.

    The search sets out from fixed starts, so it needs no seed.

    Parameters
    ----------
    x : array_like or Sketch
        Samples along `axis`; the other axes are a batch of independent problems. NaN, infinite
        and masked samples are left out. A histogram is `Sketch.from_histogram`.
    n_classes : int
        The number of classes, from 2 to 32.
    axis : int, str, tuple or None
        The axes that hold samples; by default, all.
    weights : array_like, optional
        How many times each sample counts. A 1-D `weights` runs along `axis`, and so does a 1-D
        `x` beside a batch of weights.
    by : array_like, str or list of them, optional
        A key for each sample, as in `fit`.
    equal_sigma : bool
        Give all classes one sigma.
    transform : str or tuple, optional
        The scale on which the classes are Gaussian: "log", "log1p", "sqrt", "logit", "asinh" or
        ``("asinh", cofactor)``. Whole numbers are then counts, so "log" takes their zeros.
    limits : (low, high), optional
        A sample at or beyond one is known only to lie there. Either may be None, and each
        broadcasts against the batch.
    controls : tuple, optional
        For each class, in order of mean: None, or samples known to be of it. An entry is one array
        for all problems, or a table or mapping that is matched to their names. Controls inform
        the means and sigmas, and not the priors. Any that lie far out in their class are left out.
    trim : bool
        Leave out far outliers: samples that lie beyond the central 99% by more than its width.
    progress : bool
        Show a bar over the batch. Needs tqdm.
    invalid, threads
        As in `fit`.

    Returns
    -------
    Fit
        Its classes are in order of mean. A mixture fits any data: check ``.separated``. A heavily
        tied value that would distort a class is taken as censored, as a class, or as outliers,
        which are left out of ``.n``.

    Warns
    -----
    RuntimeWarning
        Once, if some fits did not converge to a maximum that is not degenerate.
    UserWarning
        Once, if the weights are only relative.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> model = cgbthresh.fit_mixture(np.r_[rng.normal(0, 1, 7000), rng.normal(6, 1, 3000)])
    >>> round(float(model.threshold)), bool(model.separated)
    (3, True)
    """
    refuse = check_options(invalid, threads)
    n_classes = whole_number("n_classes", n_classes, 2, MAX_MIXTURE_CLASSES)
    scale, given = as_scale(transform), paired(axis, by, x=x, weights=weights)
    problems = batch_of(given, refuse)
    instrument = instrument_of(problems, scale, limits)
    equal_sigma, trim = bool(equal_sigma), bool(trim)
    _reject_few_bins(problems, n_classes, equal_sigma)
    estimator = on_backend("fit_mixtures", n_classes=n_classes, equal_sigma=equal_sigma, trim=trim)
    sketching = Sketching(threads, pools_in_memory=not trim)  # whose quantiles are to be exact
    known = controls_of(problems, controls, n_classes)
    arrays = estimate(
        estimator, problems, instrument, sketching, known, n_classes=n_classes, progress=progress
    )
    failed = ~(arrays["converged"] | problems.invalid)
    if np.count_nonzero(failed):
        warn(
            f"{failed.sum()} of {failed.size} mixture fits did not converge to a maximum that is "
            "not degenerate; .converged says which. The usual causes are fewer classes in the data "
            "than n_classes, and outliers, which trim=True leaves out.",
            RuntimeWarning,
        )
    arrays["equal_sigma"] = np.full(problems.count, equal_sigma)
    return make_fit(problems, "mixture", None, scale, instrument, arrays)


def _reject_few_bins(problems: Batch, n_classes: int, equal_sigma: bool) -> None:
    """Each finite edge gives one equation. With too few of those, many models fit exactly."""
    if problems.edges is not None:
        count = int(n_parameters(n_classes, equal_sigma))
        n_edges = np.broadcast_to(np.isfinite(problems.edges).sum(axis=1), problems.count)
        problems.reject(
            n_edges < count,
            lambda p: (
                f"its {n_edges[p]} finite edges cannot determine {count} parameters: use more "
                "bins, fewer classes or equal_sigma=True"
            ),
        )
