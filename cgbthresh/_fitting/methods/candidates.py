"""A mixture fitted to one reading of the samples, its verdict, and its results."""

from typing import NamedTuple

import numpy as np

from ... import _backend
from ..._math.criteria import LEAST_SEPARATION, bic, n_parameters, normal_log_likelihood, separation
from ..._types import Array
from ..data.histogram import Summary
from ..data.observed import Observed
from ..data.piles import TIE, Strays
from .search import LEAST_WIDTH, Maxima, best_maxima, one_class

MAX_MIXTURE_CLASSES = 32
WRAPPED = 0.8  # a class rests on a value that holds this share of it


class Settings(NamedTuple):
    n_classes: int
    equal_sigma: bool
    trim: bool
    threads: int | None


class Reading(NamedTuple):
    """Some problems' samples, ready for any number of classes."""

    rows: Array  # of the batch
    observed: Observed  # standardised
    summary: Summary
    has_size: Array
    strays: Strays | None = None

    def part(self, index: Array) -> "Reading":
        strays = self.strays and Strays(*(array[index] for array in self.strays))
        return Reading(
            self.rows[index],
            self.observed.rows(index),
            self.summary.rows(index),
            self.has_size[index],
            strays,
        )

    def fits(self, n_classes: int) -> Array:
        """Whether there are samples enough."""
        summary, lengths = self.summary, self.observed.data.lengths
        enough = summary.total >= (2 * n_classes - 0.5) * summary.unit
        return np.asarray((lengths >= max(n_classes, 2)) & enough & (summary.total < np.inf))

    def log_likelihood(self, standardised: Array) -> Array:
        """Of all samples in the data's units. Each stray value has its own share of them."""
        total, scale = self.summary.total, self.summary.scale
        # One class, in standardised units and less the constant, scores -total / 2.
        result = normal_log_likelihood(total, scale) + (standardised + total / 2)
        if self.observed.lower is not None:  # the mass of an open range has no unit
            result += self.observed.open_ends()[1].sum(axis=1) * np.log(scale)
        if self.observed.log_slopes is not None:
            result += np.einsum("ij,ij->i", self.observed.data.weights, self.observed.log_slopes)
        if self.strays is not None:
            parts = np.column_stack([total, self.strays.weights])
            shares = np.where(parts > 0, parts / parts.sum(axis=1, keepdims=True), 1)
            result += (parts * np.log(shares)).sum(axis=1)
            # Which samples of a level are the strays is not known, so their chances add up.
            pair = np.array([self.strays.weights, self.strays.beneath])
            logs = np.log(np.divide(pair, pair.sum(axis=0), np.ones_like(pair), where=pair > 0))
            result -= (pair * logs).sum(axis=(0, 2))
        return result

    def widths(self) -> Array:
        """Of the values' ranges, and 0 for those that the likelihood takes as points."""
        lower, upper = self.observed.ends()
        return np.where(upper - lower > LEAST_WIDTH, upper - lower, 0)

    def to_masses(self, width: Array | float) -> Array:
        """What a log-likelihood gains if it is of masses: of ranges, and of `width` about points.

        Only then does it compare with that of a reading with other ranges or strays.
        """
        observed, scale = self.observed, self.summary.scale[:, None]
        lower, upper = observed.ends()
        with np.errstate(all="ignore"):
            logs = np.log(upper - lower) + np.log(scale)
            logs = np.where(upper > lower, logs, np.log(np.reshape(width, (-1, 1))))
        logs[np.isinf(logs)] = 0
        if observed.log_slopes is not None:
            logs -= observed.log_slopes
        return np.asarray(np.einsum("ij,ij->i", observed.data.weights, logs))

    def bic(self, standardised: Array, n_free: Array | int) -> Array:
        """Shares count as their nominal sample, so that fits can be ranked."""
        unit, total = np.where(self.has_size, 1, self.summary.unit), self.summary.total
        if self.strays is not None:
            total, n_free = total + self.strays.weights.sum(axis=1), n_free + self.strays.lengths
        return bic(self.log_likelihood(standardised) / unit, n_free, total / unit)


class Candidate(NamedTuple):
    reading: Reading
    maxima: Maxima
    beats_one_class: Array
    distinct: Array  # it does, and the shape of the data shows each class
    pile: Array | None = None  # the weight, mean and sigma of one more class, on the scale

    def part(self, index: Array) -> "Candidate":
        maxima = Maxima(*(array[index] for array in self.maxima))
        verdicts = self.beats_one_class[index], self.distinct[index]
        pile = None if self.pile is None else self.pile[index]
        return Candidate(self.reading.part(index), maxima, *verdicts, pile)

    def classes(self) -> Array:
        """Weights, means and sigmas on the scale, in the shape (problems, 3, K); a pile is last."""
        summary, (prior, mu, sigma) = self.reading.summary, self.maxima.models.swapaxes(0, 1)
        shift, scale, total = summary.shift[:, None], summary.scale[:, None], summary.total[:, None]
        sigma = np.maximum(scale * sigma, np.finfo(float).smallest_subnormal)
        found = np.stack([total * prior, shift + scale * mu, sigma], axis=1)
        return found if self.pile is None else np.dstack([found, self.pile])

    def step(self) -> Array:
        return np.asarray(self.reading.summary.scale * self.reading.summary.step)

    def apart(self) -> Array:
        """Whether the model has distinct classes, whatever the shape of the data says."""
        _, mu, sigma = self.classes().swapaxes(0, 1)
        order = mu.argsort(axis=1)
        mu, sigma = (np.take_along_axis(array, order, 1) for array in (mu, sigma))
        apart = separation(mu, sigma, self.step()) > LEAST_SEPARATION
        return np.asarray(self.maxima.converged & self.beats_one_class & apart)

    def separated(self) -> Array:
        return np.asarray(self.apart() & self.distinct)


def fitted(reading: Reading, settings: Settings) -> Candidate:
    n_classes, equal_sigma, _, threads = settings
    observed, summary = reading.observed, reading.summary
    rival = one_class(observed, summary, threads)
    if n_classes == 1:
        return Candidate(reading, rival, *np.ones((2, len(reading.rows)), bool))
    maxima = best_maxima(observed, summary, n_classes, equal_sigma, threads)
    unit = np.where(reading.has_size, 1, summary.unit)
    gain = (maxima.log_likelihood - rival.log_likelihood) / unit
    beats = bic(gain, n_parameters(n_classes, equal_sigma) - 2, summary.total / unit) < 0
    means = np.ascontiguousarray(maxima.models[:, 1])
    shown = _backend.active.shows_classes(observed.data, observed.unit, means, threads)
    return Candidate(reading, maxima, beats, beats & shown)


def shares_held(candidate: Candidate, places: tuple[Array, Array], threads: int | None) -> Array:
    """How much of each class's weight, and of its variance, the values at these places hold.

    The shape is (2, places, K).
    """
    observed, models = candidate.reading.observed, candidate.maxima.models[places[0]]
    values, weights, *rest = (a[places][:, None] for a in (*observed.data[:2], *observed.ends()))
    count, n_classes = len(models), models.shape[2]
    data = observed.data._replace(values=values, weights=weights, lengths=np.ones(count, np.intp))
    points, ranges, _ = Observed(data, observed.unit[places[0]], *rest).evidence(LEAST_WIDTH)
    sums = _backend.active.mixture_sums(points, ranges, np.arange(count), models, threads)
    held, _, excess = sums[:, 1 : 1 + 5 * n_classes].reshape(count, n_classes, 5).T[:3]
    with np.errstate(all="ignore"):
        weight = models[:, 0] * candidate.reading.summary.total[places[0], None]
        return np.asarray(np.array([held.T, (held + excess).T]) / weight)


def wraps(
    candidate: Candidate, eligible: Array, threads: int | None, share: float = WRAPPED
) -> Array:
    """Whether one of the eligible values holds this share of each class: shape (problems, K)."""
    reading, prior = candidate.reading, candidate.maxima.models[:, 0]
    least = np.maximum(
        share * reading.summary.total * prior.min(axis=1), TIE * reading.summary.unit
    )
    row, column = np.nonzero(eligible & (reading.observed.data.weights >= least[:, None]))
    found = np.zeros(prior.shape, bool)
    if row.size:
        np.logical_or.at(found, row, shares_held(candidate, (row, column), threads)[0] > share)
    return found
