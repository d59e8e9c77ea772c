"""The BIC of the sound mixtures with each number of classes."""

import itertools
from collections.abc import Iterable

import numpy as np

from ..._math.criteria import n_parameters
from ..._math.instrument import Instrument
from ..._math.transforms import Scale
from ..._types import Array
from ..data.observed import Observed, are_whole
from ..data.piles import TIE, find_piles, may_have_strays
from ..data.pooling import pooled
from ..data.samples import Batch
from .candidates import Candidate, Reading, Settings, fitted, wraps
from .mixtures import Block, Prepared, prepare
from .search import sigma_floor
from .ties import cost, readings

_MOST_POINTS = 3 << 8  # pooling to so many moves no BIC by a digit that could matter
_LEAST_HELD = 4.5  # a class wraps a few samples if it has fewer,
_LEAST_NARROW_HELD, _NARROW = 15, 0.1  # or so many, with this share of the sigma of one around it
_WRAPPED_RANGE = 0.95  # a class gains nothing by narrowing on a range, so it may hold more


def _is_amidst_wider(candidate: Candidate, ratio: float) -> Array:
    """Whether each class lies inside another, and has under this `ratio` of that one's sigma."""
    _, mu, sigma = candidate.maxima.models.swapaxes(0, 1)
    amidst = abs(mu[..., None] - mu[:, None]) < 3 * sigma[:, None]
    return np.asarray((amidst & (sigma[..., None] < ratio * sigma[:, None])).any(axis=2))


def _wraps_a_few(candidate: Candidate) -> Array:
    summary, prior = candidate.reading.summary, candidate.maxima.models[:, 0]
    held = prior * (summary.total / summary.unit)[:, None]
    narrow = _is_amidst_wider(candidate, _NARROW)
    return np.asarray((held < np.where(narrow, _LEAST_NARROW_HELD, _LEAST_HELD)).any(axis=1))


def _wraps_a_value(candidate: Candidate, threads: int | None) -> Array:
    """A range that is open holds many values, and may hold most of a class."""
    widths = candidate.reading.widths()
    on_points = wraps(candidate, widths == 0, threads)
    on_ranges = wraps(candidate, widths < np.inf, threads, _WRAPPED_RANGE)
    # The floor keeps such a class from narrowing, so it seems to hold the next levels too.
    on_floor = candidate.maxima.models[:, 2] <= sigma_floor(candidate.reading.summary.step)[:, None]
    on_floor &= _is_amidst_wider(candidate, 1)
    return np.asarray((on_points | on_ranges | on_floor).any(axis=1))


def _fits_a_ripple(candidate: Candidate) -> Array:
    """Whether a class is lighter than a value within its sigma, and narrower than a gap beside it.

    It then only fits the comb that pooling or rounding has made, which in a large sample pays.
    """
    reading, models = candidate.reading, candidate.maxima.models
    prior, mu, sigma = models.swapaxes(0, 1)[..., None]
    values, weights, _ = reading.observed.data
    gaps = np.pad(np.where(weights[:, 1:] > 0, np.diff(values), 0), [(0, 0), (1, 1)])
    gaps = np.where(reading.widths() < np.inf, np.maximum(gaps[:, :-1], gaps[:, 1:]), 0)
    is_light = prior < (weights / reading.summary.total[:, None])[:, None]
    is_narrow = (abs(values[:, None] - mu) < sigma) & (sigma < gaps[:, None])
    return np.asarray((is_light & is_narrow).any(axis=(1, 2)))


def _criteria(reading: Reading, samples: Observed | None, settings: Settings) -> Array:
    """The BIC of each mixture and, given the samples, its cost: shape (2, problems, most, 2)."""
    found = np.full((2, len(reading.rows), settings.n_classes, 2), np.nan)
    for k, equal in itertools.product(range(1, settings.n_classes + 1), (False, True)):
        rows = np.flatnonzero(reading.fits(k))
        if not rows.size or (k == 1 and equal):
            continue
        own = reading if len(rows) == len(reading.rows) else reading.part(rows)
        candidate = fitted(own, settings._replace(n_classes=k, equal_sigma=equal))
        sound = candidate.maxima.converged
        if k > 1:
            sound = sound & ~_wraps_a_few(candidate) & ~_fits_a_ripple(candidate)
            sound &= ~_wraps_a_value(candidate, settings.threads)
        bic = own.bic(candidate.maxima.log_likelihood, n_parameters(k, equal))
        costs = bic if samples is None else cost(candidate, samples.rows(rows), equal)
        found[:, rows[sound], k - 1, int(equal)] = bic[sound], costs[sound]
    found[:, :, 0, 1] = found[:, :, 0, 0]
    return found


def _bics(prepared: Prepared, settings: Settings) -> tuple[Array, Array]:
    """Where there are piles, all mixtures share the reading of them under which one fits best.

    Also gives the share of the samples that this reading keeps.
    """
    reading, suspects, samples = prepared
    piles = find_piles(samples.data, samples.unit)
    tied = samples.data.weights >= TIE * samples.unit[:, None]
    piled = np.flatnonzero((piles.marked & tied).any(axis=1) | piles.detached.any(axis=1))
    rows, samples, piles = suspects[piled], samples.rows(piled), piles.rows(piled)

    bics = np.full((len(reading.rows), settings.n_classes, 2), np.nan)
    least, kept = np.full(len(reading.rows), np.inf), reading.summary.total.copy()
    for some, other in readings(reading.part(rows), samples, piles, settings.threads):
        own, costs = _criteria(other, samples.rows(some), settings)
        own_cost = costs.reshape(len(some), -1)[np.arange(len(some)), best_mixtures(own)]
        wins = own_cost < least[rows[some]]
        bics[rows[some[wins]]], least[rows[some[wins]]] = own[wins], own_cost[wins]
        kept[rows[some[wins]]] = other.summary.total[wins]
    plain = np.flatnonzero(np.isinf(least))
    bics[plain] = _criteria(reading.part(plain), None, settings)[0]
    return bics, kept / reading.summary.total


def best_mixtures(bics: Array) -> Array:
    """The flat index of each problem's least BIC."""
    flat = bics.reshape(len(bics), 2 * bics.shape[1])
    return np.asarray(np.fmin(flat, np.inf).argmin(axis=1))


def compare_mixtures(
    problems: Batch, blocks: Iterable[Block], instrument: Instrument | None, settings: Settings
) -> dict[str, Array]:
    """For up to `settings.n_classes`. Shares count as their nominal sample."""
    count = len(problems.invalid)
    bics, has_size = np.full((count, settings.n_classes, 2), np.nan), np.ones(count, bool)
    kept = np.ones(count)
    for block in blocks:
        if block.data.lengths.max(initial=0) > _MOST_POINTS:
            whole = block.whole
            if instrument and whole is None:
                whole = are_whole(block.data, instrument.rows(block.rows))
            data = pooled(block.data, _MOST_POINTS, instrument.scale if instrument else Scale())
            block = block._replace(data=data, whole=whole)
        prepared = prepare(
            problems, block, instrument, settings._replace(n_classes=1), may_have_strays
        )
        rows = prepared.reading.rows
        bics[rows], kept[rows] = _bics(prepared, settings)
        has_size[rows] = prepared.reading.has_size
    return {"bic": bics, "has_size": has_size, "kept": kept}
