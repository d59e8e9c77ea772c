"""Second fits, for problems in which a tied value has taken or bent a class.

docs/mathematics.md gives the reasons.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from ... import _backend
from ..._math.criteria import n_parameters
from ..._types import Array
from ..data.observed import Observed
from ..data.piles import TIE, Piles, end_piles, find_piles, without_strays
from .candidates import Candidate, Reading, Settings, fitted, shares_held
from .search import sigma_floor

WRAPPED = 0.8  # a class rests on a value that holds this share of it
_BENT = 0.2  # and is bent by a pile that holds this share of its weight or of its variance
_FAR_SQUARE = 9  # the mean squared score of censored samples that their class does not explain
# No model fits exactly, so in a large sample BIC alone would take any pile for strays. Leaving it
# out must also gain this much log-likelihood for each sample of it, or of the smallest class.
_LEAST_GAIN = 0.05
_GAP_IN_SIGMAS = 50  # a pile that is a class is at least so wide that this spans the gap beside it


def _needs_refit(first: Candidate, piles: Piles, threads: int | None) -> Array:
    observed, summary = first.reading.observed, first.reading.summary
    weights, (lower, upper) = observed.data.weights, observed.ends()
    smallest = summary.total * first.maxima.models[:, 0].min(axis=1)
    tie = TIE * summary.unit
    places = np.nonzero(piles.marked | (weights >= np.maximum(WRAPPED * smallest, tie)[:, None]))
    row, is_pile = places[0], piles.marked[places]
    of_weight, of_variance = shares_held(first, (row, places[1]), threads)
    bends = (np.maximum(of_weight, of_variance) > _BENT).any(axis=1)
    bends &= is_pile & (weights[places] >= tie[row])
    unexplained = ((of_variance > _BENT) & (of_variance > _FAR_SQUARE * of_weight)).any(axis=1)
    harms = np.where(
        np.isinf(upper[places] - lower[places]),
        is_pile & (unexplained | ~first.separated()[row]),
        bends | (of_weight > WRAPPED).any(axis=1) | (is_pile & ~first.maxima.converged[row]),
    )
    return np.bincount(row[harms], minlength=len(tie)) > 0


def read_again(
    original: Reading, samples: Observed, piles: Piles, clipped: Array, threads: int | None
) -> Reading:
    """`samples` are those of `original`, but not standardised: a fill value leaves no digits."""
    rest, strays = without_strays(samples, piles, clipped)
    return Reading(original.rows, rest, rest.standardise(threads), original.has_size, strays)


def readings(
    original: Reading, samples: Observed, piles: Piles, threads: int | None
) -> Iterator[tuple[Array, Reading]]:
    """Each way to take the piles at the ends, as clipped or as strays, with the rows it is for."""
    for clipped in itertools.product((True, False), repeat=2):
        some = np.flatnonzero((piles.at_end | clipped).all(axis=1))
        if some.size:
            parts = original.part(some), samples.rows(some), piles.rows(some)
            yield some, read_again(*parts, piles.at_end[some] & clipped, threads)


def cost(candidate: Candidate, equal_sigma: bool) -> Array:
    """BIC, and more for strays."""
    reading, maxima = candidate.reading, candidate.maxima
    result = reading.bic(maxima.log_likelihood, n_parameters(maxima.models.shape[2], equal_sigma))
    if reading.strays is None:
        return result
    smallest = reading.summary.total * maxima.models[:, 0].min(axis=1)
    doubted = np.minimum(reading.strays.weights, smallest[:, None]).sum(axis=1)
    return np.asarray(result + 2 * _LEAST_GAIN * doubted / reading.summary.unit)


def _pile_as_class(
    original: Reading, samples: Observed, piles: Piles, settings: Settings
) -> tuple[Array, Candidate]:
    """The heavier pile at an end is one class, and the rest are fitted with one fewer."""
    data, index = samples.data, end_piles(samples.data, piles)
    side = (data.weights[index] * piles.at_end).argmax(axis=1)
    clipped = piles.at_end & ~piles.detached & (side[:, None] != [0, 1])
    reading = read_again(original, samples, piles, clipped, settings.threads)
    some = np.flatnonzero(piles.at_end.any(axis=1) & reading.fits(settings.n_classes - 1))
    rest = fitted(reading.part(some), settings._replace(n_classes=settings.n_classes - 1))

    column, inwards = index[1][some, side[some]], 1 - 2 * side[some]
    weight, mu = data.weights[some, column], data.values[some, column]
    gap = abs(data.values[some, column + inwards] / 2 - mu / 2)
    classes = rest.classes()
    sigma = np.maximum(
        sigma_floor(rest.reading.summary.step) * rest.reading.summary.scale,
        gap / (_GAP_IN_SIGMAS / 2),
    )
    sigma = classes[:, 2, 0] if settings.equal_sigma else sigma
    others = piles.marked.copy()
    others[index] &= ~(clipped | (side[:, None] == [0, 1]))
    seen, means = samples.only(~others).rows(some), np.sort(np.column_stack([classes[:, 1], mu]))
    shown = _backend.active.shows_classes(seen.data, seen.unit, means, settings.threads)
    pile = np.column_stack([weight, mu, sigma])
    return some, rest._replace(distinct=rest.beats_one_class & shown, pile=pile)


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
            found.append((some[enough], fitted(reading.part(enough), settings)))
    shape = len(found) + 1, len(wanted)
    costs, separated, keeps_all = np.full(shape, np.inf), *np.zeros((2, *shape), bool)
    for i, (some, candidate) in enumerate(found):
        assert candidate.reading.strays is not None
        separated[i, some] = candidate.separated()
        keeps_all[i, some] = candidate.reading.strays.lengths == 0
        usable = candidate.maxima.converged & (candidate.beats_one_class | keeps_all[i, some])
        costs[i, some] = np.where(usable, cost(candidate, settings.equal_sigma), np.inf)

    # Samples are left out only to show classes, or if there is no other way.
    of_first_rank = np.where(separated | keeps_all, costs, np.inf)
    choice, problems = of_first_rank.argmin(axis=0), np.arange(len(wanted))
    settled = separated[choice, problems]
    choice = np.where(
        settled, choice, np.where(np.isinf(costs).all(axis=0), -1, costs.argmin(axis=0))
    )

    if (unsettled := np.flatnonzero(~settled & piles.at_end.any(axis=1))).size:
        parts = first.reading.part(unsettled), samples.rows(unsettled), piles.rows(unsettled)
        some, candidate = _pile_as_class(*parts, settings)
        some = unsettled[some]
        found.append((some, candidate))
        wins = candidate.maxima.converged & (candidate.separated() | (choice[some] < 0))
        choice[some[wins]] = len(found) - 1
        if settings.equal_sigma:  # a class with the others' sigma was no spike to begin with
            choice[some[wins & first.separated()[some]]] = -1
    chosen = (each.part(np.flatnonzero(choice[some] == i)) for i, (some, each) in enumerate(found))
    return [each for each in chosen if each.reading.rows.size]
