"""choose_classes: how many classes the samples support."""

from __future__ import annotations  # so that help() shows the short names of types

from typing import Any, NamedTuple

import numpy as np

from .._batches.limits import instrument_of
from .._batches.problems import problems_of
from .._batches.run import estimate, labelled_like
from .._batches.summary import Summarised
from .._inputs.options import check_options, whole_number
from .._inputs.pairing import paired
from .._types import (
    MAX_MIXTURE_CLASSES,
    Array,
    AxisLike,
    Invalid,
    Limits,
    Numbers,
    Transform,
    WeightsAre,
    public,
)
from .scales import on_best_scales, scale_of

_LEAST_KEPT = 0.5  # of the samples, for a count of classes that speaks for the data


@public
class Choice(NamedTuple):
    """The result of `choose_classes`, with the fields `n_classes`, `equal_sigma` and `bic`."""

    n_classes: Any
    equal_sigma: Any
    bic: Array


def choose_classes(
    x: Numbers | Summarised,
    most: int = 8,
    *,
    axis: AxisLike = None,
    weights: Numbers | str | None = None,
    weights_are: WeightsAre = None,
    by: Any = None,
    transform: Transform = None,
    limits: Limits = None,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Choice:
    """Find how many classes the samples support.

    It fits mixtures from one class up, with equal and with free sigmas, and takes the one with the
    lowest Bayesian information criterion (BIC). A skewed class takes several of its Gaussians, so
    those count as one class unless the shape of the samples parts them.

    Parameters
    ----------
    x : array_like or Sketch
        Samples along `axis`, as in `fit_mixture`.
    most : int
        The most classes to report, from 1 to 32.
    axis : int, str, tuple or None
        The axes that hold samples. By default all do, but each column of a table is a problem.
    weights, weights_are, by, transform, limits, invalid, threads
        As in `fit_mixture`.

    Returns
    -------
    n_classes : int or ndarray
        The number of classes, or -1 for an invalid problem.
    equal_sigma : bool or ndarray
        Whether so many Gaussians fit better if they share a sigma. For the columns or groups of a
        pandas or Dask table, this and `n_classes` are labelled.
    bic : ndarray
        ``bic[..., k - 1, e]`` is for k Gaussians and ``equal_sigma=bool(e)``. It is NaN where no
        fit is sound: none converged, or a class holds only a few samples or one value. Its least
        entry is the choice of BIC alone, as in R's mclust.

    Warns
    -----
    UserWarning
        Once, if most samples of some problems lie on point masses that the count leaves out, and
        once if some show more classes than `most`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> choice = cgbthresh.choose_classes(rng.normal(5 * rng.integers(0, 3, 1000), 1))
    >>> int(choice.n_classes), bool(choice.equal_sigma), choice.bic.shape
    (3, True, (8, 2))
    """
    refuse = check_options(invalid, threads)
    most = whole_number("most", most, 1, MAX_MIXTURE_CLASSES)
    problems = problems_of(paired(axis, by, x=x, weights=weights), refuse, weights_are, threads)
    scale, is_auto = scale_of(transform)
    arrays = estimate(
        "choose_classes",
        problems,
        instrument_of(problems, scale, limits),
        least_classes=1,
        most=most,
        on_scales=on_best_scales if is_auto else None,
    )
    bic, shown = arrays["bic"], arrays["n_classes"]
    problems.reject(shown == 0, lambda _: "no fit converges, even of one class")
    problems.warn(shown > most, f"shows more classes than most={most}, so raise that")
    problems.warn(
        arrays["kept"] < _LEAST_KEPT,
        "has most of its samples on a few tied values that are not counted as classes, so "
        "n_classes speaks only of the rest. In fit_mixture such a value can be one",
    )

    bic[problems.invalid] = np.nan
    n_classes = np.where(problems.invalid, -1, np.minimum(shown, most))
    free, equal = np.fmin(bic[np.arange(problems.count), n_classes.clip(1) - 1], np.inf).T
    bic *= 1 if problems.has_size else np.nan
    return Choice(
        labelled_like(problems, n_classes.reshape(problems.shape)[()], "n_classes"),
        labelled_like(problems, (equal < free).reshape(problems.shape)[()], "equal_sigma"),
        bic.reshape(*problems.shape, most, 2),
    )
