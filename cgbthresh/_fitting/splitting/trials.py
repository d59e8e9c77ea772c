"""Models of two classes fitted to the counts of cells, on each of three scales."""

import math
from typing import NamedTuple

import numpy as np

from ... import _backend
from ..._math.transforms import Scale, forward
from ..._types import Array, Constraints, Ranges
from .cells import Cells

_MOST_STEPS = 40
_PILE_DEPTH = 10  # sigmas within an open cell, from which a class no longer feels the other cells

# The kinds of trial: equal sigmas, free ones, and a pile beside one class.
EQUAL_SIGMA = np.array([True, False, False])[:, None, None]


class Standard(NamedTuple):
    """The cells on each scale, at mean 0 and variance 1, in the shape (problems, scales, ...)."""

    edges: Array
    centres: Array
    shares: Array
    shift: Array
    scale: Array
    floor: Array  # of the sigmas


class Trials(NamedTuple):
    """The first four have the shape (kinds, problems, scales, ...)."""

    models: Array  # standardised priors, means and sigmas, in the shape (..., 3, 2)
    log_likelihood: Array  # of the counts
    converged: Array
    information: Array
    of_one_class: Array  # its log-likelihood on the best scale
    beside_pile: Array  # for each scale, the heavier pile and the moments of the other samples


def standardised(cells: Cells) -> Standard:
    shares = (cells.counts / cells.counts.sum(axis=1, keepdims=True))[:, None]
    edges = forward(Scale(*(each[..., None] for each in cells.scales)), cells.edges[:, None])
    low, span = edges[..., :1], edges[..., -1:] - edges[..., :1]
    edges = (edges - low) / span  # so that no square overflows
    centres = np.concatenate([edges[..., :1], edges, edges[..., -1:]], axis=-1)
    centres = (centres[..., 1:] + centres[..., :-1]) / 2
    mean = (shares * centres).sum(axis=-1, keepdims=True)
    centres -= mean
    deviation = np.sqrt((shares * centres * centres).sum(axis=-1, keepdims=True))
    edges = (edges - mean) / deviation
    widths = np.diff(edges)
    floor = widths.min(axis=-1, where=widths > 0, initial=1) / 4  # such a class fits in any cell
    return Standard(edges, centres / deviation, shares, low + span * mean, span * deviation, floor)


def _split_starts(standard: Standard, rare: bool) -> Array:
    """The two sides of Otsu's split or, to find a `rare` class, of the likeliest one."""
    _, centres, shares, _, _, floor = standard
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


def _pile_starts(standard: Standard, piles: Array) -> Array:
    """One class deep within the open cell of the heavier pile, and one on all the other cells."""
    edges, centres, shares, *_ = standard
    is_high = (shares[..., [0, -1]] * piles[:, None]).argmax(axis=-1)[..., None] == 1
    rest = shares * (np.arange(shares.shape[-1]) != is_high * (shares.shape[-1] - 1))
    prior = rest.sum(axis=-1, keepdims=True)
    mu = (rest * centres).sum(axis=-1, keepdims=True) / prior
    sigma = np.sqrt((rest * (centres - mu) ** 2).sum(axis=-1, keepdims=True) / prior)
    depth = np.where(is_high, edges[..., -1:] + _PILE_DEPTH, edges[..., :1] - _PILE_DEPTH)
    starts = np.concatenate(np.broadcast_arrays(1 - prior, prior, depth, mu, 1, sigma), axis=-1)
    starts = starts.reshape(*edges.shape[:2], 3, 2)
    return np.where(is_high[..., None], starts[..., ::-1], starts)


def _maximised(
    standard: Standard, counts: Array, starts: Array, equal_sigma: bool, threads: int | None
) -> list[Array]:
    """The first four fields of Trials, for one kind."""
    shape, count, width = standard.floor.shape, standard.floor.size, counts.shape[1]
    lower, upper = np.full((count, width), -np.inf), np.full((count, width), np.inf)
    lower[:, 1:] = upper[:, :-1] = standard.edges.reshape(count, -1)
    ranges = Ranges(lower, upper, counts.repeat(shape[1], axis=0))
    models = starts.reshape(count, 3, -1).copy()
    limits = Constraints(standard.floor.ravel(), 0.5, equal_sigma, _MOST_STEPS)
    found = _backend.active.maximise(ranges, models, limits, threads)
    results = [each.reshape(shape + each.shape[1:]) for each in (models, *found)]
    results[1] = results[1] - counts.sum(axis=1, keepdims=True) * math.log(2 * math.pi) / 2
    return results


def fitted_trials(cells: Cells, standard: Standard, rare: bool, threads: int | None) -> Trials:
    starts = _split_starts(standard, rare)
    equal, free = (_maximised(standard, cells.counts, starts, e, threads) for e in (True, False))
    found = [np.array(kinds) for kinds in zip(equal, free, free, strict=True)]
    beside_pile = np.full_like(starts, np.nan)
    if (rows := np.flatnonzero(cells.piles.any(axis=1))).size:
        own = Standard(*(array[rows] for array in standard))
        beside_pile[rows] = starts = _pile_starts(own, cells.piles[rows])
        of_piles = _maximised(own, cells.counts[rows], starts, False, threads)
        for whole, part in zip(found, of_piles, strict=True):
            whole[-1, rows] = part
    starts = np.tile([1.0, 0.0, 1.0], standard.floor.size)
    of_one_class = _maximised(standard, cells.counts, starts, True, threads)[1]
    return Trials._make([*found, np.fmax.reduce(of_one_class, axis=1), beside_pile])
