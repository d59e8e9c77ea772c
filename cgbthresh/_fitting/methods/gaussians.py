"""A Gaussian for each class of labelled samples, from their sums."""

from typing import NamedTuple

import numpy as np

from ..._math import transforms
from ..._math.criteria import bic, n_parameters, normal_log_likelihood
from ..._math.instrument import Instrument
from ..._math.moments import Moments, Tallies, merge_all
from ..._types import Array
from . import censored

LEAST_VARIANCE = 1e-300  # below it, squares lose digits to underflow
_LEAST_KEPT = 1e-12  # of a sigma's information; none at all would mean that the sigma is fixed


class Gaussians(NamedTuple):
    """With a row for each problem."""

    mu: Array
    variance: Array
    log_likelihood: Array  # of the samples on their scale
    rival: Array  # the same under one Gaussian for all classes
    curvatures: Array | None = None  # of a censored fit


def pooled(values: Array, equal_sigma: bool) -> Array:
    """For each class, the sum over those that share its sigma."""
    if not equal_sigma:
        return values
    return np.broadcast_to(values.sum(axis=1, keepdims=True), values.shape)


def _together(moments: Moments) -> Moments:
    return merge_all(np.transpose(moments, (2, 0, 1)))


def of_moments(moments: Moments, freedom: Array, equal_sigma: bool) -> Gaussians:
    """`freedom` is the weight of each class less the caller's ddof."""
    n = moments.weight
    variance = pooled(moments.squares, equal_sigma) / pooled(freedom, equal_sigma)
    of_classes = -0.5 * (n * np.log(2 * np.pi * variance) + moments.squares / variance)
    total = n.sum(axis=1)
    means = (moments.last - moments.last[:, :1]) + moments.mean
    gaps = means - (n * means).sum(axis=1, keepdims=True) / total[:, None]
    squares = (moments.squares + n * gaps * gaps).sum(axis=1)
    rival = normal_log_likelihood(total, np.sqrt(squares / total))
    return Gaussians(moments.last + moments.mean, variance, of_classes.sum(axis=1), rival)


def with_labels(
    found: Gaussians, n: Array, unit: Array | int, equal_sigma: bool
) -> tuple[Array, Array]:
    """The log-likelihood of the samples and their labels, and whether its BIC beats the rival's.

    Under the rival the labels say nothing about x, but have the same shares.
    """
    total, n_classes = n.sum(axis=1), n.shape[1]
    n_more = n_parameters(n_classes, equal_sigma) - (n_classes + 1)
    distinct = bic((found.log_likelihood - found.rival) / unit, n_more, total / unit) < 0
    return (n * np.log(n / total[:, None])).sum(axis=1) + found.log_likelihood, distinct


def _censored(moments: Moments, beyond: Array, limits: Array, width: int) -> censored.Censored:
    """With `width` classes in a row."""
    places = np.where(beyond > 0, (limits - moments.last) - moments.mean, 0)
    return censored.Censored(
        *(array.reshape(-1, width) for array in (moments.weight, moments.squares)),
        *(array.reshape(2, -1, width) for array in (beyond, places)),
    )


def of_censored(
    moments: Moments, tallies: Tallies, instrument: Instrument, freedom: Array, equal_sigma: bool
) -> Gaussians:
    """The ddof widens a variance by the factor that it would without limits."""
    shape, beyond = freedom.shape, np.array(tallies[:2])
    n = moments.weight + beyond.sum(axis=0)
    limits = transforms.forward(instrument.scale, np.array(instrument[1:]))
    width = shape[1] if equal_sigma else 1
    data = _censored(moments, beyond, limits[..., None], width)
    shift, sigma = censored.maximise(data)
    terms = censored.Expansion(*(a.reshape(shape) for a in censored.expand(data, shift, sigma)))
    widening = (pooled(n, equal_sigma) / pooled(freedom, equal_sigma)).reshape(-1, width)
    of_classes = terms.log_likelihood
    if (widening != 1).any():
        of_classes = censored.expand(data, shift, sigma * np.sqrt(widening)).log_likelihood
    # Each mean costs its sigma one sample, as it does in the intervals of a fit without limits.
    kept = np.maximum(1 - width / pooled(moments.weight, equal_sigma), _LEAST_KEPT)
    together = _censored(_together(moments), beyond.sum(axis=2), limits, 1)
    return Gaussians(
        moments.last + (moments.mean + shift.reshape(shape)),
        (sigma * sigma * widening).reshape(shape),
        of_classes.reshape(shape).sum(axis=1),
        censored.expand(together, *censored.maximise(together)).log_likelihood[:, 0],
        censored.curvatures(terms, kept),
    )


def needs_one_cut(found: Gaussians, tallies: Tallies) -> Array:
    """Whether the ordered cuts suit the samples beyond a limit, and the exact rule does not.

    That rule gives both far tails to the widest class, and so a sample that is stored as 0.
    """
    widest, needed, suits = found.variance.argmax(axis=1), False, True
    outermost = found.mu.argmin(axis=1), found.mu.argmax(axis=1)
    for beyond, outer in zip(tallies[:2], outermost, strict=True):
        has_any, commonest = beyond.any(axis=1), beyond.argmax(axis=1)
        needed |= has_any & (commonest != widest)
        suits &= ~has_any | (commonest == outer)
    return np.asarray(needed & suits)
