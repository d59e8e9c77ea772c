"""The element-wise functions of two Gaussian classes. Their overloads are in the stub."""

from __future__ import annotations  # so that help() shows the short names of types

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _backend
from ._elementwise.apply import apply
from ._operations import Operation
from ._types import Array, Boundaries, ErrorRates, Invalid, Numbers

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Looking a member up on its enum costs a tenth of a scalar call.
_THRESHOLD, _BOUNDARIES = Operation.THRESHOLD, Operation.BOUNDARIES
_LOG_ODDS, _POSTERIOR = Operation.LOG_ODDS, Operation.POSTERIOR


def _compiled(function: _Function) -> _Function:
    """The core's version of `threshold`, under this one's name, documentation and annotations."""
    make_compiled = getattr(_backend.active, "compiled_threshold", None)
    if make_compiled is None:
        return function
    compiled = make_compiled(apply, _THRESHOLD, vars(_backend))
    return cast(_Function, functools.update_wrapper(compiled, function))


@_compiled
def threshold(
    mu1: Numbers,
    sigma1: Numbers,
    mu2: Numbers,
    sigma2: Numbers,
    prior1: Numbers | None = None,
    prior2: Numbers | None = None,
    *,
    cost1: Numbers = 1,
    cost2: Numbers = 1,
    out: Array | None = None,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Any:
    """The point where, as x rises, the class with the smaller mean gives way to the other.

    There the two densities are equal, once each is weighted by its prior and its cost. That point
    need not lie between the means.

    Parameters
    ----------
    mu1, sigma1, mu2, sigma2 : array_like
        Mean and standard deviation of each class. All arguments broadcast.
    prior1, prior2 : array_like, optional
        The share of each class, equal by default. One alone is a probability. Two are weights on
        any scale, so counts work.
    cost1, cost2 : array_like
        The cost of misclassifying a member of that class. The costs ``p`` and ``1 - p`` put the
        threshold where the posterior of class 2 is ``p``.
    out : ndarray, optional
        Receives the result, and must have its dtype.
    invalid : {"raise", "nan"}
        What an invalid element gives: a ValueError that names it, or NaN.
    threads : int, optional
        The most threads to use.

    Returns
    -------
    float or ndarray
        If one class wins everywhere, the threshold is ``inf`` where it has the smaller mean and
        ``-inf`` where it has the larger, so ``x > threshold`` stays right. It is NaN where an
        argument is NaN or masked. The dtype is float32 if every NumPy argument has it, and
        otherwise float64. Python numbers alone give a Python number.

    Raises
    ------
    ValueError
        If a sigma is not positive, a parameter is infinite, a prior or cost is negative, both
        classes have a weight of 0, or a lone prior is above 1.

    See Also
    --------
    boundaries : Both crossings. Unequal sigmas give a second one, often far out in a tail.

    Examples
    --------
    >>> round(cgbthresh.threshold(0, 1, 3, 2), 12)
    1.418344988105
    >>> cgbthresh.threshold(0, 1, 3, 1, prior1=[0.5, 0.9, 0.99]).round(3)
    array([1.5  , 2.232, 3.032])
    """
    arguments = mu1, sigma1, mu2, sigma2, prior1, prior2, cost1, cost2, 1
    return _backend.active.shortcut(apply, _THRESHOLD, arguments, out, invalid, threads)


def boundaries(
    mu1: Numbers,
    sigma1: Numbers,
    mu2: Numbers,
    sigma2: Numbers,
    prior1: Numbers | None = None,
    prior2: Numbers | None = None,
    *,
    cost1: Numbers = 1,
    cost2: Numbers = 1,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Boundaries[Any, Any]:
    """Both points where the weighted densities cross, and which class wins between them.

    The parameters are those of `threshold`.

    Returns
    -------
    lower, upper : float or ndarray
        The crossings, sorted. With equal sigmas `lower` is ``-inf``; if one class wins everywhere
        they are ``-inf`` and ``inf``.
    inside : int or ndarray of int8
        The class, 1 or 2, that wins between them, or 0 where they are NaN. It is the narrower
        class or, with equal sigmas, the one with the smaller mean.

    Examples
    --------
    >>> lower, upper, inside = cgbthresh.boundaries(0, 1, 3, 2)
    >>> round(lower, 5), round(upper, 5), inside
    (-3.41834, 1.41834, 1)
    """
    arguments = mu1, sigma1, mu2, sigma2, prior1, prior2, cost1, cost2, 1
    results = _backend.active.shortcut(apply, _BOUNDARIES, arguments, None, invalid, threads)
    return tuple.__new__(Boundaries, results)


def log_odds(
    x: Numbers,
    mu1: Numbers,
    sigma1: Numbers,
    mu2: Numbers,
    sigma2: Numbers,
    prior1: Numbers | None = None,
    prior2: Numbers | None = None,
    *,
    out: Array | None = None,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Any:
    """The log-odds of class 2 at x, which is ln P(class 2 | x) - ln P(class 1 | x).

    The other parameters are those of `threshold`.

    Parameters
    ----------
    x : array_like
        The observations. An infinite one gives the limit.

    Examples
    --------
    >>> cgbthresh.log_odds([0, 1.5, 1e17], 0, 1, 3, 1).tolist()
    [-4.5, 0.0, 3e+17]
    """
    arguments = mu1, sigma1, mu2, sigma2, prior1, prior2, 1, 1, x
    return _backend.active.shortcut(apply, _LOG_ODDS, arguments, out, invalid, threads)


def posterior(
    x: Numbers,
    mu1: Numbers,
    sigma1: Numbers,
    mu2: Numbers,
    sigma2: Numbers,
    prior1: Numbers | None = None,
    prior2: Numbers | None = None,
    *,
    out: Array | None = None,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Any:
    """The probability that x is of class 2.

    The parameters are those of `log_odds`.

    Examples
    --------
    >>> cgbthresh.posterior([0, 1.5, 3], 0, 1, 3, 1).round(3)
    array([0.011, 0.5  , 0.989])
    """
    arguments = mu1, sigma1, mu2, sigma2, prior1, prior2, 1, 1, x
    return _backend.active.shortcut(apply, _POSTERIOR, arguments, out, invalid, threads)


def error_rates(
    mu1: Numbers,
    sigma1: Numbers,
    mu2: Numbers,
    sigma2: Numbers,
    prior1: Numbers | None = None,
    prior2: Numbers | None = None,
    *,
    cost1: Numbers = 1,
    cost2: Numbers = 1,
    at: Numbers | None = None,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> ErrorRates[Any]:
    """How often the decision between two classes is wrong.

    The other parameters are those of `threshold`.

    Parameters
    ----------
    at : array_like, optional
        A single cut that gives ``x <= at`` to the class with the smaller mean. By default the
        rule is that of `boundaries`.

    Returns
    -------
    total : float or ndarray
        The mean of the other two, weighted by the priors. Costs move the rule but do not weigh in.
    class1, class2 : float or ndarray
        The share of each class that is misclassified.

    Examples
    --------
    >>> [round(rate, 4) for rate in cgbthresh.error_rates(0, 1, 3, 1, 0.9, at=2)]
    [0.0363, 0.0228, 0.1587]
    """
    operation = Operation.ERROR_RATES if at is None else Operation.CUT_ERROR_RATES
    arguments = mu1, sigma1, mu2, sigma2, prior1, prior2, cost1, cost2, 1 if at is None else at
    results = _backend.active.shortcut(apply, operation, arguments, None, invalid, threads)
    return tuple.__new__(ErrorRates, results)


def overlap(
    mu1: Numbers,
    sigma1: Numbers,
    mu2: Numbers,
    sigma2: Numbers,
    *,
    out: Array | None = None,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Any:
    """The area under both densities, from 0 to 1.

    The parameters are those of `threshold`.

    Examples
    --------
    >>> f"{cgbthresh.overlap(0, 1, 20, 1):.3}"
    '1.52e-23'
    """
    arguments = mu1, sigma1, mu2, sigma2, None, None, 1, 1, 1
    return _backend.active.shortcut(apply, Operation.OVERLAP, arguments, out, invalid, threads)
