"""The likeliest Gaussians for samples of which some are known only to lie beyond a limit.

In Olsen's variables, mu / sigma and 1 / sigma, the log-likelihood is concave, so Newton's method
finds its one maximum. Each step takes them in the scores of the current fit, where they are 0 and
1, so that no unit or offset of the data enters.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ... import _backend
from ..._blocks import row_blocks
from ..._math.plain import mills_ratio
from ..._types import Array

_LOG_ROOT_TAU = math.log(2 * math.pi) / 2
_FAR = 30  # beyond this score the normal tail comes near to underflow
_SERIAL_MASSES = 1 << 13  # more at once would start threads, which the caller may have forbidden
_MOST_STEPS = 200
_LAST_STEP = 1e-6  # in sigmas; the error that is left after it is about its square
_MOST_WIDENING = 0.9  # the share of 1 / sigma that one step may take, which keeps it positive
_ROUNDING = 1e-13  # of the log-likelihood, relative to it
_SIDES = -1, 1  # below the low limit, and above the high one


class Censored(NamedTuple):
    """A row for each sigma, and a column for each class that has it.

    Places are relative to the mean of a class's samples within the limits.
    """

    weight: Array  # of those samples
    squares: Array  # of their deviations
    beyond: Array  # the weight at or beyond each limit, with the two limits on a first axis
    limits: Array  # in the same shape, and 0 where nothing is beyond

    def rows(self, index: Any) -> "Censored":
        return Censored(*(array[..., index, :] for array in self))


class Expansion(NamedTuple):
    """Each class's log-likelihood, with its derivatives in Olsen's two variables."""

    log_likelihood: Array
    by_mean: Array
    by_precision: Array
    # The negated second derivatives.
    mean_mean: Array
    mean_precision: Array
    precision_precision: Array


def _tail(score: Array) -> tuple[Array, Array]:
    """The logarithm of the normal mass below each score, and that logarithm's slope."""
    mass = np.empty(score.shape)
    for rows in row_blocks(len(score), score.shape[1], _SERIAL_MASSES):
        infinite = np.full(score[rows].shape, np.inf)
        _backend.active.normal_masses(-infinite, score[rows], infinite, mass[rows])
    log_density, log_mass = -score * score / 2 - _LOG_ROOT_TAU, np.log(mass)
    slope = np.exp(log_density) / mass
    if (far := score < -_FAR).any():
        slope[far] = 1 / mills_ratio(-score[far])
        log_mass[far] = log_density[far] - np.log(slope[far])
    return log_mass, slope


def expand(data: Censored, mu: Array, sigma: Array) -> Expansion:
    weight, score = data.weight, mu / sigma
    first = weight * score
    second = data.squares / sigma / sigma + first * score
    of_points = -weight * (np.log(sigma) + _LOG_ROOT_TAU) - second / 2
    terms = Expansion(of_points, -first, weight - second, weight.copy(), first, weight + second)
    for side, beyond, limit in zip(_SIDES, data.beyond, data.limits, strict=True):
        if beyond.any():
            depth = side * (mu - limit) / sigma
            log_mass, slope = _tail(depth)
            pull, bend = beyond * slope, beyond * np.clip(slope * (slope + depth), 0, 1)
            cross = bend * depth
            parts = beyond * log_mass, side * pull, pull * depth, bend, side * cross, cross * depth
            for term, part in zip(terms, parts, strict=True):
                term += part
    return terms


def _newton_step(terms: Expansion) -> tuple[Array, Array]:
    """The means meet only through the sigma, so they are eliminated first."""
    coupling = terms.mean_precision / terms.mean_mean
    gradient = (terms.by_precision - coupling * terms.by_mean).sum(axis=1, keepdims=True)
    bend = (terms.precision_precision - coupling * terms.mean_precision).sum(axis=1, keepdims=True)
    precision = gradient / bend
    return terms.by_mean / terms.mean_mean - coupling * precision, precision


def _at_limits(data: Censored) -> tuple[Array, Array]:
    """The fit if the censored samples lay at the limits, which is exact if there are none."""
    total = data.weight + data.beyond.sum(axis=0)
    mu = (data.beyond * data.limits).sum(axis=0) / total
    squares = data.squares + data.weight * mu * mu + (data.beyond * (data.limits - mu) ** 2).sum(0)
    return mu, np.sqrt(squares.sum(axis=1, keepdims=True) / total.sum(axis=1, keepdims=True))


def maximise(data: Censored) -> tuple[Array, Array]:
    """The means, and a column of sigmas. They are NaN where no maximum was reached."""
    mu, sigma = _at_limits(data)
    active = np.flatnonzero(data.beyond.any(axis=(0, 2)))
    data, at = data.rows(active), (mu[active], sigma[active])
    mu[active] = sigma[active] = np.nan
    total = (data.weight + data.beyond.sum(axis=0)).sum(axis=1, keepdims=True)
    # The last point that was accepted, the step from there, and the share of it being tried.
    base, step = at, (np.zeros_like(at[0]), np.zeros_like(total))
    best, share = np.full_like(total, -np.inf), np.ones_like(total)
    for _ in range(_MOST_STEPS):
        if not active.size:
            break
        terms = expand(data, *at)
        height = terms.log_likelihood.sum(axis=1, keepdims=True)
        better = height >= best - _ROUNDING * (total + abs(best))
        news, olds = (*at, *_newton_step(terms), height), (*base, *step, best)
        *state, best = (np.where(better, *pair) for pair in zip(news, olds, strict=True))
        base, step = (state[0], state[1]), (state[2], state[3])
        share = np.where(better, 1 / np.maximum(-step[1] / _MOST_WIDENING, 1), share / 2)
        width = base[1] / (1 + share * step[1])
        at = base[0] + share * step[0] * width, width

        size = np.maximum(abs(step[0]).max(axis=1), abs(step[1][:, 0]))
        if not (going := size > _LAST_STEP).all():
            mu[active[~going]], sigma[active[~going]] = at[0][~going], at[1][~going]
            active, data = active[going], data.rows(going)
            at, base, step = ((a[going], b[going]) for a, b in (at, base, step))
            best, share, total = best[going], share[going], total[going]
    return mu, sigma


def curvatures(terms: Expansion, kept: Array) -> Array:
    """Each class's information at a maximum, on a new last axis: of its mean in sigmas, of that
    with its log sigma, and of its log sigma. Of what is known about a sigma, `kept` counts."""
    mixed = -terms.mean_precision * np.sqrt(kept)
    return np.stack([terms.mean_mean, mixed, terms.precision_precision * kept], axis=-1)
