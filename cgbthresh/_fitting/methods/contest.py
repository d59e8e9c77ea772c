"""Six models of two classes fitted to the counts of cells, and the one that deserves the cut.

They are equal and free sigmas on each of three scales. docs/mathematics.md gives the reasons.
"""

import math
from typing import NamedTuple

import numpy as np

from ... import _backend
from ..._elementwise.apply import apply
from ..._math.criteria import n_parameters
from ..._math.newton import Constraints
from ..._math.plain import erfc
from ..._math.transforms import Scale, forward
from ..._operations import Operation
from ..._types import Array, Histogram, Ranges
from ..data.cells import Cells, at

LEAST_CELLS = 6  # that are occupied; with fewer, the counts do not determine five parameters
_MOST_STEPS = 40
_FIT_SCORE = 3  # standard deviations of chi-square within which a model fits
_LEAST_DOUBT = 0.01  # a wrong model's error rate says nothing below this
_FREE_SIGMA_PRICE = 2  # times the misfit; a spare sigma would rather mend a tail than find a class
_CURVE_PRICE = 2  # in deviance: the scale is one more parameter, so the linear one wins a draw
_WHOLLY = 0.9  # a class with this share in an open cell may be a pile there

_EQUAL = np.array([True, False])[:, None, None]  # arrays have the shape (2, problems, scales)


class Winner(NamedTuple):
    """A model for each problem. It is valid where `found`."""

    found: Array
    kind: Array
    cofactor: Array
    equal_sigma: Array
    models: Array  # priors, means and sigmas on the scale, in the shape (problems, 3, 2)
    piled: Array  # which of the two classes the cells cannot tell from a pile at their end
    log_masses: Array  # the log-likelihood of the counts
    converged: Array
    information: Array
    fits: Array  # whether some model passes the test of fit


def cuts_of(models: Array) -> Array:
    """The thresholds of priors, means and sigmas in the shape (..., 3, 2)."""
    prior, mu, sigma = np.moveaxis(models, (-2, -1), (0, 1))
    arguments = mu[0], sigma[0], mu[1], sigma[1], prior[0], prior[1], 1, 1, 1
    return np.asarray(
        _backend.active.shortcut(apply, Operation.THRESHOLD, arguments, None, "nan", 1)
    )


def _beyond(models: Array, points: Array) -> Array:
    """The share of the lower class that lies above its point, and of the upper one below its."""
    scores = (points - models[..., 1, :]) / models[..., 2, :] * [1, -1]
    return erfc(scores * math.sqrt(0.5)) / 2


def _standardised(edges: Array, shares: Array) -> tuple[Array, Array, Array, Array]:
    """The edges and the centres of the cells at mean 0 and variance 1, the shift and the scale."""
    low, span = edges[..., :1], edges[..., -1:] - edges[..., :1]
    edges = (edges - low) / span
    centres = np.concatenate([edges[..., :1], edges, edges[..., -1:]], axis=-1)
    centres = (centres[..., 1:] + centres[..., :-1]) / 2
    mean = (shares * centres).sum(axis=-1, keepdims=True)
    centres -= mean
    deviation = np.sqrt((shares * centres * centres).sum(axis=-1, keepdims=True))
    return (edges - mean) / deviation, centres / deviation, low + span * mean, span * deviation


def _otsu_starts(centres: Array, shares: Array, floor: Array) -> Array:
    """The two sides of the split with the most variance between them."""
    below, moment = shares.cumsum(axis=-1)[..., :-1], (shares * centres).cumsum(axis=-1)[..., :-1]
    above = shares[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    between = moment * moment / (below * above)
    best = between.argmax(axis=-1)[..., None]
    prior = np.concatenate([np.take_along_axis(side, best, -1) for side in (below, above)], -1)
    mu = np.take_along_axis(moment, best, -1) / prior * [1, -1]
    variance = 1 - (prior * mu * mu).sum(axis=-1, keepdims=True)
    sigma = np.sqrt(np.maximum(variance, floor[..., None] ** 2)).repeat(2, axis=-1)
    return np.stack([prior, mu, sigma], axis=-2)


def _maximised(
    edges: Array, counts: Array, starts: Array, floor: Array, threads: int | None
) -> list[Array]:
    """The models, their log-likelihoods, convergence and information."""
    shape, count, width = floor.shape, floor.size, counts.shape[1]
    lower, upper = np.full((count, width), -np.inf), np.full((count, width), np.inf)
    lower[:, 1:] = upper[:, :-1] = edges.reshape(count, -1)
    ranges = Ranges(lower, upper, counts.repeat(shape[1], axis=0), np.full(count, width, np.intp))
    no_points = Histogram(np.zeros((count, 1)), np.zeros((count, 1)), np.zeros(count, np.intp))
    rows, results = np.arange(count), []
    for equal_sigma in _EQUAL.ravel().tolist():
        models = starts.reshape(count, 3, 2).copy()
        # A mass is a difference of two tails, so it has fewer digits than a density.
        limits = Constraints(floor.ravel(), np.full(count, 0.5), equal_sigma, _MOST_STEPS, 1e-12)
        found = _backend.active.maximise(no_points, ranges, rows, models, limits, threads)
        results.append((models, *found))
    return [
        np.reshape(pair, (2, *shape, *pair[0].shape[1:])) for pair in zip(*results, strict=True)
    ]


def contest(cells: Cells, threads: int | None) -> Winner:
    counts, count = cells.counts, len(cells.counts)
    total = counts.sum(axis=1, keepdims=True)
    shares = (counts / total)[:, None]
    on_scales = forward(Scale(*(each[..., None] for each in cells.scales)), cells.edges[:, None])
    edges, centres, shift, scale = _standardised(on_scales, shares)
    widths = np.diff(edges)
    floor = widths.min(axis=-1, where=widths > 0, initial=1) / 4
    starts = _otsu_starts(centres, shares, floor)
    models, log_masses, converged, information = _maximised(edges, counts, starts, floor, threads)
    log_masses -= total * math.log(2 * math.pi) / 2

    cuts, ends = cuts_of(models), edges[..., [0, -1]]
    outside, inwards = cuts[..., None] * [1, -1] < ends * [1, -1], _beyond(models, ends)
    piled = outside | (inwards * models[..., 0, :] * total[..., None] < 1)
    piled &= inwards < 1 - _WHOLLY
    usable = (models[..., 1, 0] < models[..., 1, 1]) & np.isfinite(cuts + log_masses)
    usable &= ~(outside & ~piled).any(axis=-1)
    usable &= (counts > 0).sum(axis=1, keepdims=True) >= LEAST_CELLS

    saturated = (counts * np.log(shares[:, 0])).sum(axis=1, where=counts > 0, keepdims=True)
    deviance = np.where(usable, np.maximum(2 * (saturated - log_masses), 0), np.inf)
    n_free = n_parameters(2, _EQUAL)
    freedom = np.maximum((widths[:, :1] > 0).sum(axis=-1) + 1 - n_free, 1)
    fits = (deviance < freedom + _FIT_SCORE * np.sqrt(2 * freedom)).any(axis=(0, 2))
    deviance[..., 1:] += _CURVE_PRICE
    doubt = (models[..., 0, :] * _beyond(models, cuts[..., None])).sum(axis=-1)
    misfit = deviance * np.sqrt(doubt + _LEAST_DOUBT) * np.where(_EQUAL, 1, _FREE_SIGMA_PRICE)
    losses = np.where(fits[:, None], deviance + n_free * np.log(total), misfit)
    losses = np.where(usable, losses, np.inf).swapaxes(0, 1)
    sigmas, scales = np.divmod(losses.reshape(count, -1).argmin(axis=1), losses.shape[2])

    best = sigmas, np.arange(count), scales
    chosen = models[best]
    chosen[:, 1:] *= scale[best[1:]][..., None]
    chosen[:, 1] += shift[best[1:]]
    return Winner(
        usable[best],
        *(each[best[1:]] for each in cells.scales),
        sigmas == 0,
        chosen,
        *(each[best] for each in (piled, log_masses, converged, information)),
        fits,
    )
