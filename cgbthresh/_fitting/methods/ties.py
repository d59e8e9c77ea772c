"""Second fits, for problems in which a tied value has taken or bent a class.

docs/mathematics.md gives the reasons.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from ... import _backend
from ..._math.criteria import n_parameters
from ..._types import Array
from ..data.histogram import quartile_spread
from ..data.observed import Observed
from ..data.piles import (
    LEAST_PILE,
    TIE,
    Piles,
    end_piles,
    find_piles,
    inner_piles,
    outermost_piles,
    weights_beneath,
    without_strays,
)
from .candidates import WRAPPED, Candidate, Reading, Settings, fitted, shares_held, wraps
from .search import sigma_floor

_BENT = 0.2  # a class is bent by a pile that holds this share of its weight or of its variance
_FAR_SQUARE = 9  # the mean squared score of censored samples that their class does not explain
_LEAST_PULL, _STRAY_SQUARE = 0.005, 25  # of variance, and that score, for a small pile far out
# No model fits exactly, so in a large sample BIC alone would take any pile for strays. Leaving it
# out must also gain this much log-likelihood for each sample of it, or of the smallest class.
_LEAST_GAIN = 0.05
_MOST_LEFT_OUT = 0.1  # the share of strays, if leaving them out shows no classes
_SMALL_SAMPLE = 300  # samples beside a pile; too few for their shape to tell it from a clipped tail
_LEAST_GAP, _LEAST_LOG_RATIO = (
    1.5,
    2,
)  # it is a class if this many sigmas away, and so much likelier
_REACH = 4  # sigmas from its mean, beyond which a class has no samples to speak of
_SPIKE_RATIO = 2  # to the neighbours; too low for strays, but enough to feign a valley
_GAP_IN_SIGMAS = 50  # a pile that is a class is at least so wide that this spans the gap beside it


def _needs_refit(first: Candidate, piles: Piles, threads: int | None) -> Array:
    observed, summary = first.reading.observed, first.reading.summary
    weights, (lower, upper) = observed.data.weights, observed.ends()
    smallest = summary.total * first.maxima.models[:, 0].min(axis=1)
    tie = TIE * summary.unit
    suspect = piles.marked | (weights >= WRAPPED * smallest[:, None])
    places = row, column = np.nonzero(suspect & (weights >= tie[:, None]))
    if not row.size:
        return np.zeros(len(tie), bool)
    of_weight, of_variance = shares_held(first, (row, column), threads)
    bends = (np.maximum(of_weight, of_variance) > _BENT).any(axis=1)
    bends |= ((of_variance > _LEAST_PULL) & (of_variance > _STRAY_SQUARE * of_weight)).any(axis=1)
    unexplained = ((of_variance > _BENT) & (of_variance > _FAR_SQUARE * of_weight)).any(axis=1)
    is_pile, rests = piles.marked[places], (of_weight > WRAPPED).any(axis=1)
    harms = np.where(
        np.isinf(upper[places] - lower[places]),
        is_pile & (unexplained | ~first.apart()[row]),
        rests | (is_pile & (bends | ~first.maxima.converged[row])),
    )
    return np.bincount(row[harms], minlength=len(tie)) > 0


def read_again(
    original: Reading, samples: Observed, piles: Piles, clipped: Array, threads: int | None
) -> Reading:
    """`samples` are those of `original`, but not standardised: a fill value leaves no digits."""
    rest, strays = without_strays(samples, piles, clipped)
    return Reading(original.rows, rest, rest.standardise(threads), original.has_size, strays)


def _as_levels(samples: Observed, piles: Piles) -> tuple[Array, Piles]:
    """What looks like several fill values, or a pile amidst the data, may be a narrow class that
    rounding has put on a few levels. Returns such rows, with only their outermost piles."""
    some = np.flatnonzero(piles.marked.sum(axis=1) > piles.at_end.sum(axis=1))
    return some, outermost_piles(samples.data.rows(some), samples.unit[some])


def readings(
    original: Reading, samples: Observed, piles: Piles, threads: int | None
) -> Iterator[tuple[Array, Reading]]:
    """Each way to take the piles at the ends, as clipped or as strays, with the rows it is for."""
    for clipped in itertools.product((True, False), repeat=2):
        some = np.flatnonzero((piles.at_end | clipped).all(axis=1))
        if some.size:
            parts = original.part(some), samples.rows(some), piles.rows(some)
            yield some, read_again(*parts, piles.at_end[some] & clipped, threads)
    some, levels = _as_levels(samples, piles)
    if some.size:
        parts = original.part(some), samples.rows(some), levels
        yield some, read_again(*parts, levels.at_end, threads)


def cost(candidate: Candidate, samples: Observed, equal_sigma: bool) -> Array:
    """BIC, and more for strays. It compares fits to any readings of the same `samples`."""
    reading, maxima = candidate.reading, candidate.maxima
    of_masses = maxima.log_likelihood + reading.to_masses(quartile_spread(samples.data))
    result = reading.bic(of_masses, n_parameters(maxima.models.shape[2], equal_sigma))
    if reading.strays is None:
        return result
    smallest = reading.summary.total * maxima.models[:, 0].min(axis=1)
    doubted = np.minimum(reading.strays.weights, smallest[:, None]).sum(axis=1)
    if candidate.pile is not None:
        doubted -= np.minimum(candidate.pile[:, 0], smallest)
    return np.asarray(result + 2 * _LEAST_GAIN * doubted / reading.summary.unit)


def _beats_clipping(pile_model: Candidate, all_clipped: Reading, settings: Settings) -> Array:
    """In a small sample, whose shape says little: whether the likelihood sets the pile apart."""
    rival = fitted(all_clipped, settings)
    own, other = (
        c.reading.log_likelihood(c.maxima.log_likelihood + c.reading.to_masses(1))
        for c in (pile_model, rival)
    )
    return np.asarray((own - other) / all_clipped.summary.unit > _LEAST_LOG_RATIO)


def _pile_as_class(
    original: Reading, samples: Observed, piles: Piles, settings: Settings
) -> Iterator[tuple[Array, Candidate]]:
    """The heavier pile at an end is one class, and the rest are fitted with one fewer."""
    threads, fewer = settings.threads, settings._replace(n_classes=settings.n_classes - 1)
    at_ends = samples.data.weights[end_piles(samples.data, piles)] * piles.at_end
    side, is_tie = at_ends.argmax(axis=1), at_ends.max(axis=1) >= TIE * samples.unit
    is_class = side[:, None] == [0, 1]
    clipped = piles.at_end & ~piles.detached & ~is_class
    reading = read_again(original, samples, piles, clipped, threads)
    some = np.flatnonzero(is_tie & reading.fits(fewer.n_classes))
    if not some.size:
        return
    rest = fitted(reading.part(some), fewer)

    samples, piles, side = samples.rows(some), piles.rows(some), side[some]
    data, index, kept = samples.data, end_piles(samples.data, piles), (clipped | is_class)[some]
    rows, summary, classes = np.arange(len(some)), rest.reading.summary, rest.classes()
    column = index[1][rows, side]
    weight, mu = data.weights[rows, column], data.values[rows, column]
    half_gap = abs(data.values[rows, column + 1 - 2 * side] / 2 - mu / 2)
    sigma = np.maximum(sigma_floor(summary.step) * summary.scale, half_gap / (_GAP_IN_SIGMAS / 2))
    sigma = classes[:, 2, 0] if settings.equal_sigma else sigma

    strays = piles.marked.copy()
    strays[index] &= ~kept
    seen, means = samples.only(~strays), np.sort(np.column_stack([classes[:, 1], mu]))
    shown = _backend.active.shows_classes(seen.data, seen.unit, means, threads)
    small = (summary.total < _SMALL_SAMPLE * summary.unit) & (weight >= LEAST_PILE * summary.unit)
    is_far = half_gap > classes[rows, 2, -side] * _LEAST_GAP / 2
    if (doubt := np.flatnonzero(~shown & rest.distinct & small & is_far)).size:
        parts = original.part(some[doubt]), samples.rows(doubt), piles.rows(doubt), kept[doubt]
        shown[doubt] = _beats_clipping(rest.part(doubt), read_again(*parts, threads), fewer)
    pile = np.column_stack([weight, mu, sigma])
    yield some, rest._replace(distinct=rest.beats_one_class & shown, pile=pile)


def _judged_without_spikes(candidate: Candidate, threads: int | None) -> Candidate:
    """The foot of a pile amidst other levels bends like a valley, so they must show the classes."""
    data, unit = candidate.reading.observed[:2]
    beneath = weights_beneath(data, unit, inner_piles(data, unit, _SPIKE_RATIO))
    if not beneath.any():
        return candidate
    levelled = data._replace(weights=np.where(beneath > 0, beneath, data.weights))
    means = np.ascontiguousarray(candidate.maxima.models[:, 1])
    shown = _backend.active.shows_classes(levelled, unit, means, threads)
    return candidate._replace(distinct=candidate.distinct & shown)


def _has_far_pile(candidate: Candidate) -> Array | bool:
    if candidate.pile is None:
        return False
    _, mu, sigma = candidate.classes().swapaxes(0, 1)
    return np.asarray((abs(mu[:, -1:] / 2 - mu[:, :-1] / 2) > _REACH / 2 * sigma[:, :-1]).all(1))


def _choices(
    found: list[tuple[Array, Candidate]], first: Candidate, samples: Observed, settings: Settings
) -> Array:
    """For each problem, the index of its best candidate, or -1 to keep the first fit."""
    shape, (_, equal_sigma, _, threads) = (len(found), len(first.distinct)), settings
    costs = np.full(shape, np.inf)
    separated, keeps_all, keeps_most, is_pile, is_far, splits_rest = np.zeros((6, *shape), bool)
    for i, (some, candidate) in enumerate(found):
        assert candidate.reading.strays is not None
        separated[i, some], is_pile[i] = candidate.separated(), candidate.pile is not None
        keeps_all[i, some] = candidate.reading.strays.lengths == is_pile[i, some]
        kept = candidate.classes()[:, 0].sum(axis=1) / first.reading.summary.total[some]
        keeps_most[i, some] = kept > 1 - _MOST_LEFT_OUT
        usable = candidate.maxima.converged & (candidate.beats_one_class | keeps_all[i, some])
        usable &= ~wraps(candidate, candidate.reading.widths() == 0, threads).any(axis=1)
        is_far[i, some] = _has_far_pile(candidate)
        splits_rest[i, some] = usable & ~keeps_all[i, some] & ~is_pile[i, some]
        costs[i, some] = np.where(usable, cost(candidate, samples.rows(some), equal_sigma), np.inf)

    # Leaving samples out to show classes must also beat the fits that keep all and show none.
    problems = np.arange(shape[1])
    best = np.where(separated | keeps_all, costs, np.inf).argmin(axis=0)
    otherwise = costs.argmin(axis=0)
    # Where the rest is one class, a far pile is the other, even if clipping could explain it.
    for preferred in (keeps_most, is_far & ~splits_rest.any(axis=0), separated & is_pile):
        own = np.where(preferred, costs, np.inf)
        otherwise = np.where(np.isinf(own).all(axis=0), otherwise, own.argmin(axis=0))
    best = np.where(separated[best, problems], best, otherwise)
    stays = np.isinf(costs[best, problems])
    # Where the piles are all the classes, as in a bilevel image, nothing else is there to fit.
    all_piles = wraps(first, first.reading.observed.data.weights > 0, threads).all(axis=1)
    stays |= all_piles & first.maxima.converged & ~separated[best, problems]
    if equal_sigma:  # a class with the others' sigma was no spike to begin with
        stays |= is_pile[best, problems] & first.separated()
    return np.where(stays, -1, best)


def refits(first: Candidate, samples: Observed, settings: Settings) -> list[Candidate]:
    """The fits that replace some of the `first`, whose samples are given unstandardised."""
    piles = find_piles(samples.data, samples.unit)
    wanted = np.flatnonzero(_needs_refit(first, piles, settings.threads))
    if not wanted.size:
        return []
    first, samples, piles = first.part(wanted), samples.rows(wanted), piles.rows(wanted)

    found: list[tuple[Array, Candidate]] = []
    for some, reading in readings(first.reading, samples, piles, settings.threads):
        if (enough := np.flatnonzero(reading.fits(settings.n_classes))).size:
            candidate = fitted(reading.part(enough), settings)
            found.append((some[enough], _judged_without_spikes(candidate, settings.threads)))
    found += _pile_as_class(first.reading, samples, piles, settings)
    some, levels = _as_levels(samples, piles)
    if some.size:
        parts = first.reading.part(some), samples.rows(some), levels
        found += [(some[own], candidate) for own, candidate in _pile_as_class(*parts, settings)]
    if not found:
        return []
    choice = _choices(found, first, samples, settings)
    chosen = (each.part(np.flatnonzero(choice[some] == i)) for i, (some, each) in enumerate(found))
    return [each for each in chosen if each.reading.rows.size]
