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
from ..data.cells import Cells

LEAST_CELLS = 6  # that are occupied; with fewer, the counts do not determine five parameters
_MOST_STEPS = 40
_ROUNDING = 1e-12  # of the log-likelihood: a mass is a difference, with fewer digits than a density
_FIT_SCORE = 3  # standard deviations of chi-square within which a model fits
_LEAST_DOUBT = 0.01  # a wrong model's error rate says nothing below this
_NEAR = 0.03  # of the distance between the means: samples so near the cut are in doubt too
_FREE_SIGMA_PRICE = 2  # times the misfit; a spare sigma would rather mend a tail than find a class
_CURVE_PRICE = 2  # in deviance: the scale is one more parameter, so the linear one wins a draw
_LEAST_SPAN = 1e-3  # of the edges over their size: a curve over less is straight, but loses digits
_GAP_WORTH = 0.75  # parameters: the open cell hides the gap, which speaks for a pile
_ONE_CLASS_MISFIT = 2  # times that of two classes, or one class explains the cells as well
_PILE_DEPTH = 10  # sigmas within an open cell, from which a class no longer feels the other cells
WHOLLY = 0.9  # a class with this share in an open cell may be a pile there

# The first axis of the arrays, before those of the problems and the scales.
_EQUAL = np.array([True, False, False])[:, None, None]  # the last is a pile beside one class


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
    beats_one_class: Array  # by BIC
    halves_misfit: Array  # of one class, unless it fits

    def rows(self, index: Array) -> "Winner":
        return Winner(*(array[index] for array in self))


def cuts_of(models: Array) -> Array:
    """The thresholds of priors, means and sigmas in the shape (..., 3, 2)."""
    prior0, prior1, mu0, mu1, sigma0, sigma1 = models.reshape(-1, 6).T.copy()
    arguments = mu0, sigma0, mu1, sigma1, prior0, prior1, 1, 1, 1
    cuts = _backend.active.shortcut(apply, Operation.THRESHOLD, arguments, None, "nan", 1)
    return np.reshape(cuts, models.shape[:-2])


def _beyond(models: Array, points: Array) -> Array:
    """The share of the lower class that lies above its point, and of the upper one below its."""
    scores = (points - models[..., 1, :]) / models[..., 2, :] * [1, -1]
    return erfc(scores * math.sqrt(0.5)) / 2


def _share_near(edges: Array, shares: Array, cuts: Array, reach: Array) -> Array:
    """Of the samples, within `reach` of each cut, if they lie evenly in their cells."""
    low, high, widths = (cuts - reach)[..., None], (cuts + reach)[..., None], np.diff(edges)
    lengths = np.minimum(edges[..., 1:], high) - np.maximum(edges[..., :-1], low)
    densities = np.where(widths > 0, shares[..., 1:-1] / widths, 0)
    return np.asarray((np.maximum(lengths, 0) * densities).sum(axis=-1))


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


def _split_starts(centres: Array, shares: Array, floor: Array, rare: bool) -> Array:
    """The two sides of Otsu's split or, to find a `rare` class, of the likeliest one."""
    below, moment = shares.cumsum(axis=-1)[..., :-1], (shares * centres).cumsum(axis=-1)[..., :-1]
    above = shares[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    between = moment * moment / (below * above)
    if rare:
        within = np.maximum(1 - between, floor[..., None] ** 2)
        between = below * np.log(below) + above * np.log(above) - np.log(within) / 2
    best = between.argmax(axis=-1)[..., None]
    prior = np.concatenate([np.take_along_axis(side, best, -1) for side in (below, above)], -1)
    mu = np.take_along_axis(moment, best, -1) / prior * [1, -1]
    variance = 1 - (prior * mu * mu).sum(axis=-1, keepdims=True)
    sigma = np.sqrt(np.maximum(variance, floor[..., None] ** 2)).repeat(2, axis=-1)
    return np.stack([prior, mu, sigma], axis=-2)


def _pile_starts(edges: Array, centres: Array, shares: Array, piles: Array) -> Array:
    """One class deep within the open cell of the heavier pile, and one on all the other cells."""
    is_high = (shares[..., [0, -1]] * piles[:, None]).argmax(axis=-1)[..., None] == 1
    rest = shares * (np.arange(shares.shape[-1]) != is_high * (shares.shape[-1] - 1))
    prior = rest.sum(axis=-1, keepdims=True)
    mu = (rest * centres).sum(axis=-1, keepdims=True) / prior
    sigma = np.sqrt((rest * (centres - mu) ** 2).sum(axis=-1, keepdims=True) / prior)
    depth = np.where(is_high, edges[..., -1:] + _PILE_DEPTH, edges[..., :1] - _PILE_DEPTH)
    starts = np.concatenate(np.broadcast_arrays(1 - prior, prior, depth, mu, 1, sigma), axis=-1)
    starts = starts.reshape(*edges.shape[:2], 3, 2)
    return np.where(is_high[..., None], starts[..., ::-1], starts)


def _ranges(edges: Array, counts: Array) -> Ranges:
    """With a row for each scale of each problem."""
    count, width = edges.shape[0] * edges.shape[1], counts.shape[1]
    lower, upper = np.full((count, width), -np.inf), np.full((count, width), np.inf)
    lower[:, 1:] = upper[:, :-1] = edges.reshape(count, -1)
    return Ranges(lower, upper, counts.repeat(edges.shape[1], 0), np.full(count, width, np.intp))


def _maximised(
    ranges: Ranges, starts: Array, floor: Array, equal_sigma: bool, threads: int | None
) -> list[Array]:
    """The models, their log-likelihoods, convergence and information, in the shape of `floor`."""
    count = floor.size
    no_points = Histogram(np.zeros((count, 1)), np.zeros((count, 1)), np.zeros(count, np.intp))
    models = starts.reshape(count, 3, -1).copy()
    limits = Constraints(floor.ravel(), np.full(count, 0.5), equal_sigma, _MOST_STEPS, _ROUNDING)
    found = _backend.active.maximise(no_points, ranges, np.arange(count), models, limits, threads)
    return [each.reshape(floor.shape + each.shape[1:]) for each in (models, *found)]


def contest(cells: Cells, rare: bool, threads: int | None) -> tuple[Winner, Winner]:
    """The best of all the models, and the best of those with equal sigmas."""
    counts, count = cells.counts, len(cells.counts)
    total = counts.sum(axis=1, keepdims=True)
    shares = (counts / total)[:, None]
    on_scales = forward(Scale(*(each[..., None] for each in cells.scales)), cells.edges[:, None])
    edges, centres, shift, scale = _standardised(on_scales, shares)
    widths = np.diff(edges)
    floor = widths.min(axis=-1, where=widths > 0, initial=1) / 4
    ranges, starts = _ranges(edges, counts), _split_starts(centres, shares, floor, rare)
    found = [_maximised(ranges, starts, floor, equal, threads) for equal in (True, False)]
    found.append([each.copy() for each in found[-1]])
    if (rows := np.flatnonzero(cells.piles.any(axis=1))).size:
        starts = _pile_starts(edges[rows], centres[rows], shares[rows], cells.piles[rows])
        of_piles = _maximised(
            _ranges(edges[rows], counts[rows]), starts, floor[rows], False, threads
        )
        for whole, part in zip(found[-1], of_piles, strict=True):
            whole[rows] = part
    models, log_masses, converged, information = map(np.array, zip(*found, strict=True))
    standard = np.broadcast_to([[1.0], [0.0], [1.0]], (*floor.shape, 3, 1))
    of_one_class = _maximised(ranges, standard, floor, True, threads)[1]

    cuts, ends = cuts_of(models), edges[..., [0, -1]]
    outside, inwards = cuts[..., None] * [1, -1] < ends * [1, -1], _beyond(models, ends)
    sizes = models[..., 0, :] * total[..., None]
    piled = outside | (inwards * sizes < np.where(cells.detached[:, None], np.sqrt(sizes), 1))
    piled &= inwards < 1 - WHOLLY
    if rows.size:  # across a gap, the other class has no share in a pile
        is_heavier = (starts[..., 1, :] * [1, -1] < ends[rows] * [1, -1]) & cells.detached[
            rows, None
        ]
        alone = (piled[:, rows] == is_heavier).all(axis=-1) & is_heavier.any(axis=-1)
        models[:, rows] = np.where(alone[..., None, None], starts, models[:, rows])
    usable = (models[..., 1, 0] < models[..., 1, 1]) & np.isfinite(cuts + log_masses)
    usable &= ~(outside & ~piled).any(axis=-1)
    usable &= ~(piled & (2 * sizes < counts[:, None, [0, -1]])).any(axis=-1)
    usable &= ~(piled & ~(cells.piles | cells.pools)[:, None]).any(axis=-1)
    usable[..., 1:] &= np.diff(cells.edges[:, [0, -1]]) > _LEAST_SPAN * abs(cells.edges[:, :1])
    usable &= (counts > 0).sum(axis=1, keepdims=True) >= LEAST_CELLS

    constant = total * math.log(2 * math.pi) / 2  # the primitive leaves it out
    saturated = (counts * np.log(shares[:, 0])).sum(axis=1, where=counts > 0, keepdims=True)
    deviance = np.where(usable, np.maximum(2 * (saturated + constant - log_masses), 0), np.inf)
    n_free = np.where(piled.any(axis=-1), 3, n_parameters(2, _EQUAL))  # a pile has only a weight
    freedom = np.maximum((widths[:, :1] > 0).sum(axis=-1) + 1 - n_free, 1)
    fits = (deviance < freedom + _FIT_SCORE * np.sqrt(2 * freedom)).any(axis=(0, 2))
    least, rival = deviance.min(axis=(0, 2)), np.fmax.reduce(of_one_class, axis=1)
    gain = 2 * ((saturated + constant)[:, 0] - rival) - least
    halves_misfit = fits | (gain > (_ONE_CLASS_MISFIT - 1) * least)
    deviance[..., 1:] += _CURVE_PRICE
    doubt = (models[..., 0, :] * _beyond(models, cuts[..., None])).sum(axis=-1)
    doubt += _share_near(edges, shares, cuts, _NEAR * np.diff(models[..., 1, :])[..., 0])
    misfit = deviance * np.sqrt(doubt + _LEAST_DOUBT) * np.where(_EQUAL, 1, _FREE_SIGMA_PRICE)
    prices = n_free - (piled & cells.detached[:, None]).any(axis=-1) * _GAP_WORTH
    losses = np.where(fits[:, None], deviance + prices * np.log(total), misfit)
    losses = np.where(usable, losses, np.inf).swapaxes(0, 1)

    def winner(losses: Array) -> Winner:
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
            piled[best],
            log_masses[best] - constant[:, 0],
            converged[best],
            information[best],
            fits,
            gain > (prices[best] - 2) * np.log(total[:, 0]),
            halves_misfit,
        )

    return winner(losses), winner(losses[:, :1])
