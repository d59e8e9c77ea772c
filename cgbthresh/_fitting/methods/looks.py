"""One look at the samples: the best model of their cells, and whether they show its classes."""

from typing import NamedTuple

import numpy as np

from ... import _backend
from ..._math.criteria import LEAST_SEPARATION, separation
from ..._math.transforms import Scale, forward, inverse
from ..._types import Array, Histogram
from ..data.cells import Cells, Ranked, pooled
from ..data.histogram import condensed
from .contest import Winner, contest, cuts_of

_PILE_SIGMAS = 8  # from a pile to the edge of its cell; the cut then falls in the gap between them
_FARTHEST_PILE = 1e6  # spans of the cells; a fill value of 1e308 would overflow
# Where the shape is read, with the means at 0 and 1: twice as fine as `shows_classes` needs.
_GRID = np.linspace(-1, 2, 73) + 1e-3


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
    distinct: Array
    fits: Array

    def rows(self, index: Array) -> "Answer":
        return Answer(*(array[index] for array in self))

    def put(self, index: Array, other: "Answer") -> None:
        for own, theirs in zip(self, other, strict=True):
            own[index] = theirs

    @property
    def scale(self) -> Scale:
        """As columns."""
        return Scale(self.kind[:, None], self.cofactor[:, None])

    def cuts(self) -> Array:
        """As a column, in the data's units."""
        return inverse(self.scale, cuts_of(np.stack([self.n, self.mu, self.sigma], 1))[:, None])

    def separated(self) -> Array:
        apart = separation(self.mu, self.sigma, self.step) > LEAST_SEPARATION
        return np.asarray(self.found & self.converged & self.distinct & apart)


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
    some = piled.any(axis=1)
    return winner._replace(
        found=winner.found & (models[:, 2] > 0).all(axis=1),
        models=models,
        equal_sigma=winner.equal_sigma & ~some,
        converged=winner.converged | some,
        information=winner.information * (free[:, None] & free[..., None]),
    )


def _outline(data: Ranked, cells: Cells, scale: Scale, places: Array, means: Array) -> Histogram:
    """The samples on the scale: in even runs around the means, and in their cells further out."""
    grid = inverse(scale, means[:, :1] + np.diff(means) * _GRID)
    covered = (cells.edges > grid[:, :1]) & (cells.edges < grid[:, -1:])
    marks = np.sort(np.hstack([grid, np.where(covered, grid[:, :1], cells.edges)]), axis=1)
    first, stop = cells.inner[:, :1], cells.inner[:, 1:]
    bounds = np.hstack([first, np.clip(data.n_values(marks), first, stop), stop])
    ends = forward(scale, data.value(bounds[:, :-1])), forward(scale, data.value(bounds[:, 1:] - 1))
    values = np.hstack([places[:, :1], ends[0] / 2 + ends[1] / 2, places[:, 1:]])
    weights = np.diff(data.before(bounds), axis=1, prepend=0, append=data.total)
    return condensed((values - means[:, :1]) / np.diff(means), weights, 1)


def _log_widths(data: Ranked, cells: Cells) -> Array:
    """What turns the masses of the cells into densities. Samples at a limit keep their mass."""
    last = data.lengths[:, None] - 1
    outermost = data.value(np.hstack([0 * last, last]))
    innermost, ends = data.value(cells.inner - [1, 0]), cells.edges[:, [0, -1]]
    reach = np.where(data.censored, 1, abs(outermost - ends) + abs(innermost - ends))
    widths = np.hstack([reach[:, :1], np.diff(cells.edges), reach[:, 1:]])
    return np.asarray((cells.counts * np.log(widths)).sum(axis=1, where=widths > 0))


def look(data: Ranked, tail: Array, threads: int | None) -> Answer:
    """With `tail` samples at each end known only to lie beyond the rest."""
    cells = pooled(data, tail)
    winner = contest(cells, threads)
    scale = Scale(winner.kind[:, None], winner.cofactor[:, None])
    places = _open_places(data, cells, scale)
    winner = _with_piles(winner, forward(scale, cells.edges[:, [0, -1]]), places)
    prior, mu, sigma = winner.models.swapaxes(0, 1)

    means = np.where(winner.found[:, None], np.clip(mu, places[:, :1], places[:, 1:]), places)
    outline, ones = _outline(data, cells, scale, places, means), np.ones(len(mu))
    shown = _backend.active.shows_classes(outline, ones, np.outer(ones, [0.0, 1.0]), threads)
    # The edge of an open cell of several values is ours, and no reason to cut there.
    pools = np.hstack([cells.inner[:, :1] > 1, cells.inner[:, 1:] < data.lengths[:, None] - 1])
    return Answer(
        *winner[:4],
        prior * data.total,
        mu,
        sigma,
        0 * ones,
        winner.log_masses - _log_widths(data, cells),
        winner.converged,
        winner.information,
        shown & ~(winner.piled & pools).any(axis=1),
        winner.fits,
    )
