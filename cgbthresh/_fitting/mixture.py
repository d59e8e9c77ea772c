"""fit_mixture: a model from samples whose classes are not known."""

from __future__ import annotations  # so that help() shows the short names of types

from typing import Any

import numpy as np

from .._batches.batch import Batch
from .._batches.limits import instrument_of
from .._batches.problems import problems_of
from .._batches.run import estimate
from .._batches.summary import Summarised
from .._inputs.options import check_options, whole_number
from .._inputs.pairing import paired
from .._math.criteria import n_parameters
from .._results.types import Fit, MixtureFit
from .._types import (
    MAX_MIXTURE_CLASSES,
    AxisLike,
    ControlSamples,
    Invalid,
    Limits,
    Numbers,
    Pooling,
    Transform,
    WeightsAre,
)
from .controls import controls_of
from .scales import on_best_scales, scale_of, warn_of_misfit


def fit_mixture(
    x: Numbers | Summarised,
    n_classes: int = 2,
    *,
    axis: AxisLike = None,
    weights: Numbers | str | None = None,
    weights_are: WeightsAre = None,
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
        The axes that hold samples. By default all do, but each column of a table is a problem.
        An array of three axes that ends in 3 or 4 channels needs it.
    weights, weights_are : optional
        As in `fit`. A 1-D `x` runs along `axis` beside a batch of weights. Survey weights give
        each problem its effective size.
    by : array_like, str or list of them, optional
        A key for each sample, as in `fit`.
    equal_sigma : bool
        Give all classes one sigma.
    transform : str or tuple, optional
        The scale on which the classes are Gaussian: "log", "log1p", "sqrt", "logit", "asinh" or
        ``("asinh", cofactor)``. Whole numbers are then counts, so "log" takes their zeros. "auto"
        gives each problem the scale that fits it best, and its own where none is clearly better.
    limits : (low, high), optional
        A sample at or beyond one is known only to lie there. Either may be None, and each
        broadcasts against the batch.
    controls : tuple, optional
        For each class, in order of mean: None, or samples known to be of it. An entry is one array
        for all problems, or a table or mapping that is matched to their names. Controls inform
        the means and sigmas, and not the priors. Any that lie far out in their class are left out.
    trim : bool
        Leave out all that lies beyond the central 99% by more than its width, even a rare class.
    progress : bool
        Show a bar over the batch. Needs tqdm.
    invalid, threads
        As in `fit`.

    Returns
    -------
    Fit
        Its classes are in order of mean. A mixture fits any data: check ``.separated``. A heavily
        tied value that would distort a class is taken as censored, as a class, or as outliers.
        Those, and far samples that no class explains, count in ``.n_outliers`` and not in ``.n``.

    Warns
    -----
    RuntimeWarning
        Once, if some fits did not converge to a maximum that is not degenerate.
    UserWarning
        Once, if some others are not `~Fit.gaussian`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> model = cgbthresh.fit_mixture(np.r_[rng.normal(0, 1, 7000), rng.normal(6, 1, 3000)])
    >>> round(float(model.threshold)), bool(model.separated)
    (3, True)
    """
    refuse = check_options(invalid, threads)
    n_classes = whole_number("n_classes", n_classes, 2, MAX_MIXTURE_CLASSES)
    problems = problems_of(paired(axis, by, x=x, weights=weights), refuse, weights_are, threads)
    scale, is_auto = scale_of(transform)
    instrument = instrument_of(problems, scale, limits)
    equal_sigma = bool(equal_sigma)
    _reject_few_bins(problems, n_classes, equal_sigma)
    arrays = estimate(
        "fit_mixtures",
        problems,
        instrument,
        controls_of(problems, controls, n_classes),
        pooling=Pooling.NEVER if trim else Pooling.IF_LONG,  # for exact quantiles
        progress=progress,
        least_classes=n_classes,
        n_classes=n_classes,
        equal_sigma=equal_sigma,
        trim=bool(trim),
        is_scored=is_auto,
        on_scales=on_best_scales if is_auto else None,
    )
    problems.warn(
        ~arrays["converged"],
        "did not converge to a maximum that is not degenerate. The usual cause is fewer classes "
        "in the data than n_classes",
        RuntimeWarning,
    )
    is_misfit = arrays["converged"] > arrays["gaussian"]
    warn_of_misfit(problems, is_misfit, is_auto, "find_threshold gives a cut")
    return MixtureFit._of(problems, arrays, instrument, equal_sigma=equal_sigma)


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
