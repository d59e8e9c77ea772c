"""Which of the trials deserves the cut. docs/mathematics.md gives the reasons."""

import math
from typing import NamedTuple

import numpy as np

from ... import _backend
from ..._elementwise.apply import apply
from ..._math.criteria import n_parameters
from ..._math.plain import erfc
from ..._operations import Operation
from ..._types import Array
from .cells import Cells
from .trials import EQUAL_SIGMA, Standard, fitted_trials, standardised

WHOLLY = 0.9  # a class with this share in an open cell may be a pile there
_LEAST_CELLS = 6  # that are occupied; with fewer, the counts do not determine five parameters
_LEAST_SPAN = 1e-3  # of the edges over their size: a curve over less is straight, but loses digits
_FIT_SCORE = 3  # standard deviations of chi-square within which a model fits

# Where some model fits
_CURVE_PRICE = 2  # in deviance: the scale is one more parameter, so the linear one wins a draw
_WITH_PILE = 3  # parameters, since a pile has only a weight
# An open cell hides the gap beside a pile, and in a small sample that is most of the evidence.
_GAP_PRICE = 0.02  # in deviance for each sample, where that is less than a parameter's

# Where none does
_LEAST_DOUBT = 0.005  # a wrong model's error rate says nothing below this
_NEAR = 0.06  # of the distance between the means: samples so near the cut are in doubt too
_FREE_SIGMA_PRICE = 2  # times the misfit; a spare sigma would rather mend a tail than find a class


class Winner(NamedTuple):
    """A model for each problem. It is valid where `found`."""

    found: Array
    kind: Array
    cofactor: Array
    equal_sigma: Array
    models: Array  # priors, means and sigmas on the scale, in the shape (problems, 3, 2)
    piled: Array  # which of the two classes the cells cannot tell from a pile at their end
    log_likelihood: Array  # of the counts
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


def _doubt(standard: Standard, models: Array, cuts: Array) -> Array:
    """The share that each model says it misplaces, and that of the samples near its cut."""
    edges, cuts = standard.edges, cuts[..., None]
    reach, widths = _NEAR * np.diff(models[..., 1, :]), np.diff(edges)
    lengths = np.minimum(edges[..., 1:], cuts + reach) - np.maximum(edges[..., :-1], cuts - reach)
    densities = np.where(widths > 0, standard.shares[..., 1:-1] / widths, 0)
    near = (np.maximum(lengths, 0) * densities).sum(axis=-1)
    return np.asarray((models[..., 0, :] * _beyond(models, cuts)).sum(axis=-1) + near)


def _screened(cells: Cells, ends: Array, models: Array, cuts: Array) -> tuple[Array, Array]:
    """Which models give a cut among the samples, and which of their classes are piles."""
    outside, inwards = cuts[..., None] * [1, -1] < ends * [1, -1], _beyond(models, ends)
    sizes = models[..., 0, :] * cells.counts.sum(axis=1)[:, None, None]
    negligible = np.where(cells.detached[:, None], np.sqrt(sizes), 1)
    piled = (inwards < 1 - WHOLLY) & (outside | (inwards * sizes < negligible))
    # A pile is most of its cell, and no mere last step of a grid.
    may_be = (2 * sizes >= cells.counts[:, None, [0, -1]]) & (cells.piles | cells.pools)[:, None]
    usable = np.where(piled, may_be, ~outside).all(axis=-1)
    usable &= (models[..., 1, 0] < models[..., 1, 1]) & np.isfinite(cuts)
    usable[..., 1:] &= np.diff(cells.edges[:, [0, -1]]) > _LEAST_SPAN * abs(cells.edges[:, :1])
    usable &= (cells.counts > 0).sum(axis=1, keepdims=True) >= _LEAST_CELLS
    return usable, piled


def contest(cells: Cells, rare: bool, threads: int | None) -> tuple[Winner, Winner]:
    """The best of all the models, and the best of those with equal sigmas."""
    counts, total = cells.counts, cells.counts.sum(axis=1, keepdims=True)
    standard = standardised(cells)
    trials = fitted_trials(cells, standard, rare, threads)
    cuts, ends = cuts_of(trials.models), standard.edges[..., [0, -1]]
    usable, piled = _screened(cells, ends, trials.models, cuts)
    usable &= np.isfinite(trials.log_likelihood)
    across_gap = piled & cells.detached[:, None]

    saturated = (counts * np.log(counts / total)).sum(axis=1, where=counts > 0, keepdims=True)
    deviance = np.where(usable, np.maximum(2 * (saturated - trials.log_likelihood), 0), np.inf)
    n_free = np.where(piled.any(axis=-1), _WITH_PILE, n_parameters(2, EQUAL_SIGMA))
    freedom = np.maximum((np.diff(cells.edges) > 0).sum(axis=1, keepdims=True) + 1 - n_free, 1)
    fits = (deviance < freedom + _FIT_SCORE * np.sqrt(2 * freedom)).any(axis=(0, 2))
    least = deviance.min(axis=(0, 2))
    gain = 2 * (saturated[:, 0] - trials.of_one_class) - least

    deviance[..., 1:] += _CURVE_PRICE
    discount = np.maximum(np.log(total) - _GAP_PRICE * total, 0) * across_gap.any(axis=-1)
    prices = (n_free - n_parameters(1, True)) * np.log(total) - discount  # beyond one class's
    misfit = deviance * np.sqrt(_doubt(standard, trials.models, cuts) + _LEAST_DOUBT)
    misfit *= np.where(EQUAL_SIGMA, 1, _FREE_SIGMA_PRICE)
    losses = np.where(fits[:, None], deviance + prices, misfit)
    losses = np.where(usable, losses, np.inf).swapaxes(0, 1)

    def winner(losses: Array) -> Winner:
        kinds, scales = np.divmod(losses.reshape(len(fits), -1).argmin(axis=1), losses.shape[2])
        on_scale = np.arange(len(fits)), scales
        best, apart = (kinds, *on_scale), trials.beside_pile[on_scale]
        # Across a gap, the other class has no share in a pile.
        is_pile = apart[:, 1] * [1, -1] < ends[on_scale] * [1, -1]
        alone = is_pile.any(axis=1) & (
            (across_gap[best] == is_pile) & (piled[best] == is_pile)
        ).all(1)
        models = np.where(alone[:, None, None], apart, trials.models[best])
        models[:, 1:] *= standard.scale[on_scale][..., None]
        models[:, 1] += standard.shift[on_scale]
        return Winner(
            found=usable[best],
            kind=cells.scales.kind[on_scale],
            cofactor=cells.scales.cofactor[on_scale],
            equal_sigma=EQUAL_SIGMA.ravel()[kinds],
            models=models,
            piled=piled[best],
            log_likelihood=trials.log_likelihood[best],
            converged=trials.converged[best],
            information=trials.information[best],
            fits=fits,
            beats_one_class=gain > prices[best],
            halves_misfit=fits | (gain > least),
        )

    return winner(losses), winner(losses[:, :1])
