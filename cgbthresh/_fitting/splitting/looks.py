"""One look at the samples: the best model of their cells, and whether they show its classes."""

from typing import NamedTuple

import numpy as np

from ..._math.criteria import LEAST_SEPARATION, separation
from ..._math.transforms import Scale, forward, inverse
from ..._types import Array
from . import valleys
from .cells import Cells, Ranked, pooled
from .contest import Winner, contest, cuts_of

STRAYS = 0.02  # the most at each end that may be strays, not a class
_PILE_SIGMAS = 8  # from a pile to the edge of its cell; the cut then falls in the gap between them
_FARTHEST_PILE = 1e6  # spans of the cells; a fill value of 1e308 would overflow
DISPUTE = 0.1  # of the smaller class: two cuts with more samples between them differ
_DIP = 0.95  # the most that a dip holds, as a share of its lower rim; less deep ones are ripples


class Answer(NamedTuple):
    """A model for each problem, with sizes in samples. It is valid where `found`."""

    found: Array
    kind: Array
    cofactor: Array
    equal_sigma: Array
    n: Array
    mu: Array
    sigma: Array
    step: Array
    log_likelihood: Array
    converged: Array
    information: Array
    separated: Array
    depth: Array  # of the samples' deepest dip between the means; 1 if they have none
    fits: Array
    is_one_class: Array  # one Gaussian fits as well as any two

    def rows(self, index: Array) -> "Answer":
        return Answer(*(array[index] for array in self))

    def adopt(self, rows: Array, other: "Answer", wanted: Array) -> None:
        """In place, from another that has only these rows."""
        if wanted.any():
            for own, theirs in zip(self, other, strict=True):
                own[rows[wanted]] = theirs[wanted]

    @property
    def scale(self) -> Scale:
        """As columns."""
        return Scale(self.kind[:, None], self.cofactor[:, None])

    @property
    def dips(self) -> Array:
        return np.asarray(self.depth < _DIP)

    @property
    def is_rare(self) -> Array:
        """Whether a class is so small that it could be strays."""
        return np.asarray(self.n.min(axis=1) < STRAYS * self.n.sum(axis=1))

    def cuts(self) -> Array:
        """As a column, in the data's units."""
        return inverse(self.scale, cuts_of(np.stack([self.n, self.mu, self.sigma], 1))[:, None])

    def disputed(self, other: "Answer", data: Ranked) -> Array:
        """The samples between the two cuts, over those of the other's smaller class."""
        below = data.before(data.n_values(np.hstack([self.cuts(), other.cuts()])))
        return np.asarray(abs(np.diff(below)[:, 0]) / other.n.min(axis=1))

    def parts(self, other: "Answer") -> Array:
        """Whether the cut lies between the means of the other's classes."""
        means, cuts = inverse(other.scale, other.mu), self.cuts()[:, 0]
        return np.asarray(self.found & (means[:, 0] < cuts) & (cuts < means[:, 1]))


def _open_places(data: Ranked, cells: Cells, scale: Scale) -> Array:
    """Where on the scale each open cell stands: at its innermost value."""
    ends, values = cells.edges[:, [0, -1]], data.value(cells.inner - [1, 0])
    places, edges = forward(scale, values), forward(scale, ends)
    # Logs have no place for 0. Half the edge is the middle of the range that a count of 0 has.
    places = np.where(np.isfinite(places), places, forward(scale, ends / 2))
    reach = _FARTHEST_PILE * np.diff(edges)
    return np.asarray(np.clip(places, edges - reach, edges + reach))


def _with_piles(winner: Winner, edges: Array, places: Array) -> Winner:
    """A class wholly in an open cell has no maximum of its own, and becomes a narrow one there."""
    piled, models = winner.piled, winner.models.copy()
    models[:, 1] = np.where(piled, places, models[:, 1])
    models[:, 2] = np.where(piled, abs(edges - places) / _PILE_SIGMAS, models[:, 2])
    free = ~(piled[..., None] & [False, True, True]).reshape(-1, 6)
    some, cuts = piled.any(axis=1), cuts_of(models)
    return winner._replace(
        found=winner.found & (places[:, 0] <= cuts) & (cuts < places[:, 1]),
        models=models,
        equal_sigma=winner.equal_sigma & ~some,
        converged=winner.converged | some,
        information=winner.information * (free[:, None] & free[..., None]),
    )


def _log_widths(data: Ranked, cells: Cells) -> Array:
    """What turns the masses of the cells into densities. Samples at a limit keep their mass."""
    last = data.lengths[:, None] - 1
    outermost = data.value(np.hstack([0 * last, last]))
    innermost, ends = data.value(cells.inner - [1, 0]), cells.edges[:, [0, -1]]
    reach = np.minimum(abs(outermost - ends) + abs(innermost - ends), np.finfo(float).max)
    reach[data.censored] = 1
    widths = np.hstack([reach[:, :1], np.diff(cells.edges), reach[:, 1:]])
    return np.asarray((cells.counts * np.log(widths)).sum(axis=1, where=widths > 0))


def _judged(data: Ranked, cells: Cells, winner: Winner, threads: int | None) -> Answer:
    scale = Scale(winner.kind[:, None], winner.cofactor[:, None])
    places, edges = _open_places(data, cells, scale), forward(scale, cells.edges[:, [0, -1]])
    winner = _with_piles(winner, edges, places)
    prior, mu, sigma = winner.models.swapaxes(0, 1)
    is_beyond, step = mu * [1, -1] < edges * [1, -1], np.zeros(len(mu))
    means = np.where(winner.found[:, None] & ~is_beyond, mu, places)
    view = valleys.View(data, cells, scale, edges, places, means)

    depth = valleys.depth(view)
    shown = depth < valleys.VALLEY
    if not shown.all():  # a shoulder will do, unless a heavy tail could have made it
        may_be_tail = (depth >= _DIP) & ~winner.fits & (prior.min(axis=1) <= STRAYS)
        shown |= valleys.shows_classes(view, threads) & ~may_be_tail
    if (rows := np.flatnonzero(winner.piled.any(axis=1))).size:
        shown[rows] = valleys.stand_apart(data.rows(rows), winner.piled[rows])
        depth[rows] = ~shown[rows]
    # An open cell of several values is of our own making, and a single value may be clipping.
    sound = ~(is_beyond & (cells.pools | ~winner.halves_misfit[:, None])).any(axis=1)
    sound &= winner.found & winner.beats_one_class
    apart = separation(mu, sigma, step) > LEAST_SEPARATION
    return Answer(
        found=winner.found,
        kind=winner.kind,
        cofactor=winner.cofactor,
        equal_sigma=winner.equal_sigma,
        n=prior * data.total,
        mu=mu,
        sigma=sigma,
        step=step,
        log_likelihood=winner.log_likelihood - _log_widths(data, cells),
        converged=winner.converged,
        information=winner.information,
        separated=sound & shown & apart & winner.converged,
        depth=np.where(sound, depth, 1),
        fits=winner.fits,
        is_one_class=winner.fits & ~winner.beats_one_class,
    )


def look(data: Ranked, tail: Array, threads: int | None, rare: bool = False) -> Answer:
    """With `tail` samples at each end known only to lie beyond the rest."""
    cells = pooled(data, tail)
    best, best_equal = contest(cells, rare, threads)
    answer = _judged(data, cells, best, threads)

    # A free sigma may follow a tail, and leave its mean far from the peak. Equal ones find peaks.
    is_settled = answer.separated & answer.dips & answer.fits
    if (rows := np.flatnonzero(best_equal.found & ~best.equal_sigma & ~is_settled)).size:
        own, samples = answer.rows(rows), data.rows(rows)
        other = _judged(samples, cells.rows(rows), best_equal.rows(rows), threads)
        is_off = own.disputed(other, samples) > other.depth + DISPUTE
        misses_valley = is_off & ~own.fits & (other.depth < valleys.VALLEY)
        agrees = own.parts(other) & own.converged & ~misses_valley
        answer.separated[rows] |= agrees & other.separated
        answer.depth[rows] = np.minimum(own.depth, np.where(agrees, other.depth, 1))
        better = misses_valley | (other.dips & ~own.dips) | ~(own.separated | own.fits)
        answer.adopt(rows, other, ~agrees & other.separated & better)
    return answer
