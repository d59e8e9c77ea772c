"""choose_classes: how many classes the samples support."""

from typing import Any, NamedTuple

import numpy as np

from .._inputs.options import as_scale, check_options, whole_number
from .._inputs.pairing import paired
from .._types import Array, Axis, Invalid, Limits, Numbers, Transform
from .._warnings import of_problems, warn
from .data.shares import warn_of_shares
from .methods.candidates import MAX_MIXTURE_CLASSES, Settings
from .methods.choice import best_mixtures, compare_mixtures
from .unlabelled import apply, by_column, labelled_like

_LEAST_KEPT = 0.5  # of the samples, for a count of classes that speaks for the data


class Choice(NamedTuple):
    """``bic[..., k - 1, e]`` is for k classes and ``equal_sigma=bool(e)``."""

    n_classes: Any
    equal_sigma: Any
    bic: Array


Choice.__module__ = "cgbthresh"  # pickles then name it by its public path


def choose_classes(
    x: Numbers,
    most: int = 8,
    *,
    axis: Axis = None,
    weights: Numbers | None = None,
    by: Any = None,
    transform: Transform = None,
    limits: Limits = None,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Choice:
    """Choose the mixture with the least BIC, from one class up, with equal or free sigmas.

    Parameters
    ----------
    x : array_like
        Samples along `axis`, as in `fit_mixture`.
    most : int
        The most classes to try, from 1 to 32.
    axis : int, str, tuple or None
        The axes that hold samples. By default all do, but each column of a table is a problem.
    weights, by, transform, limits, invalid, threads
        As in `fit_mixture`.

    Returns
    -------
    n_classes : int or ndarray
        -1 for an invalid problem. A skewed class takes several Gaussians, so choose the scale
        first. A pile on one value is never a class here.
    equal_sigma : bool or ndarray
        For the columns or groups of a pandas or Dask table, both are labelled.
    bic : ndarray
        ``bic[..., k - 1, e]`` is for k classes and ``equal_sigma=bool(e)``. It is NaN where no
        fit is sound: none converged, or a class wraps a few samples or one value.

    Warns
    -----
    UserWarning
        Once, if most samples of some problems lie on piles, which the count leaves out.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> choice = cgbthresh.choose_classes(rng.normal(5 * rng.integers(0, 3, 1000), 1))
    >>> int(choice.n_classes), bool(choice.equal_sigma), choice.bic.shape
    (3, True, (8, 2))
    """
    refuse, most = (
        check_options(invalid, threads),
        whole_number("most", most, 1, MAX_MIXTURE_CLASSES),
    )
    scale, given = as_scale(transform), paired(by_column(x, axis), by, x=x, weights=weights)
    settings = Settings(most, False, False, threads)
    problems, _, arrays = apply(compare_mixtures, given, scale, limits, settings, refuse)
    bic, shares = arrays["bic"], ~arrays["has_size"] & ~problems.invalid
    bic[problems.invalid] = np.nan
    best = best_mixtures(bic)
    n_classes = np.where(np.isnan(bic).all(axis=(1, 2)), -1, best // 2 + 1)
    warn_of_shares(shares)
    _warn_of_piles((arrays["kept"] < _LEAST_KEPT) & ~problems.invalid)
    bic[shares] = np.nan
    return Choice(
        labelled_like(given, problems, n_classes.reshape(problems.batch)[()], "n_classes"),
        labelled_like(given, problems, (best % 2 == 1).reshape(problems.batch)[()], "equal_sigma"),
        bic.reshape(*problems.batch, most, 2),
    )


def _warn_of_piles(piled: Array) -> None:
    if piled.any():
        which = of_problems(piled)
        warn(
            f"most samples{which} lie on a few tied values. Such a pile is no class here, so "
            "n_classes counts only the classes of the rest; in fit_mixture it can be one."
        )
