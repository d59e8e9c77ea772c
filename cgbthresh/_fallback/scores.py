"""A second look at labelled samples: how they lie in their classes, and whether the figures of the
Gaussians hold of them. src/fitting/scores.c and src/kernels/scores.h are the same."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._math import transforms
from .._math.instrument import Instrument
from .._math.transforms import Scale
from .._types import N_TALLIES, Array, Fitted, Models, Ragged, Results
from .figures import edges_on_scale, normal_cdf
from .neighbours import cuts_and_classes, cuts_of_fits
from .samples import labelled_blocks, observed
from .sketches import instrument_of

# A tally has bins of about an eighth of a sigma, of which the outer two are open. Then come the
# weight beyond each limit, and the second to fourth powers of the scores in the open bins.
_N_BINS, _BEYOND, _FAR = 65, 65, 67
_BINS_IN_SIGMA = 2.5 * math.pi  # irrational, so that no level of rounded samples lies on an edge
_EDGES = (np.arange(_N_BINS + 1) - _N_BINS / 2) / _BINS_IN_SIGMA  # of the bins, as if closed
_OUTER_SCORE = 4.2  # the mean of a Gaussian in an open bin

# Real classes are seldom Gaussian to within their noise, so the size of the misfit decides.
_NOISE = 2.5  # standard errors that a figure may be off by chance
_PAIRED = 0.7  # of the AUC's standard error, as both are of the same samples
_CONTINUITY = 0.5  # in samples, since a few give an AUC in large steps
_AUC_TOLERANCE = 0.03
_LEAST_TOLERANCE, _TOLERANCE_OF_RATE, _MOST_TOLERANCE = 0.015, 0.25, 0.05  # of an error rate
_TAIL = 1.25  # in sigmas: where the usual specificities begin
_TAIL_TOLERANCE = 0.05  # by which one of those may fall short
# Samples so many sigmas out are fill values, if they hold this share of the variance.
_FILL_SCORE, _FILL_SHARE = 22, 0.2
_ODDS = np.array([1, 1 / 19, 19])  # of the shares that fit_prior may meet
_MARGIN_NOISE = 0.7  # as _NOISE; fit_prior allows for the rest by itself
_LEAST_YOUDEN = 0.2
_CROWDED = 0.1  # twice the share of a Gaussian's fullest bin
_MOST_UNRESOLVED = 0.2  # of the pairs of samples, that share a bin


@np.errstate(all="ignore")
def tally_scores(
    samples: Ragged, instrument: Instrument | None, fitted: Fitted, threads: int | None
) -> Array:
    """In the shape (problems, classes, tallies)."""
    tallies = np.zeros((fitted.mu.size, N_TALLIES))
    for problems, x, classes, weights in labelled_blocks(samples):
        cells = problems * fitted.mu.shape[1] + classes
        if instrument is not None:
            x, terms = observed(x, instrument.rows(problems))
            for end, is_beyond in enumerate(terms[:2]):
                np.add.at(tallies[:, _BEYOND + end], cells[is_beyond], weights[is_beyond])
        bins = (x - fitted.mu.flat[cells]) * (_BINS_IN_SIGMA / fitted.sigma.flat[cells])
        cells, weights, bins = (each[np.isfinite(bins)] for each in (cells, weights, bins))
        places = (bins + _N_BINS / 2).clip(0, _N_BINS - 1).astype(np.intp)
        np.add.at(tallies.ravel(), cells * N_TALLIES + places, weights)
        is_far = places % (_N_BINS - 1) == 0
        powers = (bins[is_far, None] / _BINS_IN_SIGMA) ** np.arange(2, 5)
        np.add.at(tallies[:, _FAR : _FAR + 3], cells[is_far], weights[is_far, None] * powers)
    return tallies.reshape(*fitted.mu.shape, N_TALLIES)


class _Comparison(NamedTuple):
    """Of one class, with the shares below each end of each bin."""

    counted: Array
    expected: Array
    mu: float
    sigma: float
    n: float
    tails: Array
    has_fills: bool

    def shares_at(self, scores: Any) -> tuple[Array, Array]:
        """Within an open bin they fall off as over a closed one."""
        return np.interp(scores, _EDGES, self.counted), np.interp(scores, _EDGES, self.expected)

    def misfit_at(self, scores: Array, noise: float = _NOISE) -> tuple[Array, Array]:
        """By how much the two shares differ beyond their noise, and the rate on the lesser side."""
        counted, expected = self.shares_at(scores)
        rates = np.fmax(0.5 - abs((counted + expected) / 2 - 0.5), 0)
        return abs(counted - expected) - noise * np.sqrt(rates * (1 - rates) / self.n), rates

    def errors_hold(self, side: int, cuts: Array) -> bool:
        """`side` is 1 if the other class lies above, and else -1."""
        misfits, rates = self.misfit_at((cuts - self.mu) / self.sigma)
        tolerances = np.fmin(_LEAST_TOLERANCE + _TOLERANCE_OF_RATE * rates, _MOST_TOLERANCE)
        falls_short = (side * _EDGES > _TAIL) & (side * (self.expected - self.counted) > 0)
        in_tail = self.misfit_at(_EDGES[falls_short])[0]
        is_off = (misfits > tolerances).any() or (in_tail > _TAIL_TOLERANCE).any()
        return not (is_off or self.has_fills)


def _compare(model: Models, c: int, n: float, tally: Array) -> _Comparison:
    """Censored samples are spread beyond their limit as the Gaussian is."""
    mu, sigma, total = model.mu[0, c], model.sigma[0, c], tally[:_FAR].sum()

    def scores_of_edges(values: Array, end: int) -> Array:
        return np.asarray((edges_on_scale(model, values[None], end)[0] - mu) / sigma)

    scores = _EDGES[1:-1]
    if model.rounding[0, 0]:  # a bin ends where its last level does
        places = mu + sigma * scores
        values = transforms.inverse(Scale(model.kind, model.cofactor), places)
        is_below = (model.kind == transforms.SQRT) & (places < 0)
        scores = scores_of_edges(np.where(is_below, -np.inf, values), 0)
    expected, counted = np.r_[0, normal_cdf(scores), 1], np.r_[0, tally[:_N_BINS].cumsum()] / total
    for end in np.flatnonzero(tally[_BEYOND:_FAR] > 0).tolist():
        mass = normal_cdf(scores_of_edges(model.limits[0, [end]], end) * (-1 if end else 1))
        outside = np.fmax(1 - expected, 0) if end else expected
        parts = np.where(outside < mass, outside / mass, 1)
        parts[[0, -1]] = end, 1 - end
        counted += tally[_BEYOND + end] / total * (1 - parts if end else parts)

    excess, middles = np.diff(counted) - np.diff(expected), (_EDGES[:-1] + _EDGES[1:]) / 2
    excess[[0, -1]] -= tally[[0, _N_BINS - 1]] / total  # whose own samples have their exact scores
    middles[[0, -1]] = -_OUTER_SCORE, _OUTER_SCORE
    first, second, third, fourth = (excess * middles ** np.arange(1, 5)[:, None]).sum(axis=1) + (
        np.r_[0, tally[_FAR : _FAR + 3]] / total
    )
    tails = n * np.array([second, third - 3 * first, fourth - 4 * second])
    has_fills = _FILL_SHARE * total < tally[_FAR] < tally[_FAR + 2] / _FILL_SCORE**2
    return _Comparison(counted, expected, mu, sigma, n, tails, has_fills)


def _unresolved(narrow: _Comparison, wide: _Comparison) -> float:
    """The share of the pairs of samples whose order the bins of the wider class do not tell, beyond
    that of Gaussians."""
    scores = (wide.mu - narrow.mu) / narrow.sigma + wide.sigma / narrow.sigma * _EDGES
    (counted, expected), held = np.diff(narrow.shares_at(scores)), np.diff(wide.counted)
    return float((held * counted - np.diff(wide.expected) * expected)[held > _CROWDED].sum())


def _auc_holds(lower: _Comparison, upper: _Comparison) -> bool:
    """It sums over the bins of the narrower class, across each of which the other's shares are
    nearly straight."""
    own, other = (lower, upper) if lower.sigma < upper.sigma else (upper, lower)
    scores = (own.mu - other.mu) / other.sigma + own.sigma / other.sigma * _EDGES
    counted, expected = other.shares_at(np.r_[scores[1], scores[1:]])
    held = np.diff(own.counted)
    off = (held * (counted[:-1] + counted[1:])).sum() / 2
    off -= (np.diff(own.expected) * (expected[:-1] + expected[1:])).sum() / 2
    stated = normal_cdf(np.array((upper.mu - lower.mu) / np.hypot(lower.sigma, upper.sigma)))
    area = np.clip(stated + (off if own is upper else -off) / 2, 0, 1)
    inverse = (1 / lower.n + 1 / upper.n) / 2
    noise = np.sqrt(area * (1 - area) * inverse) * _PAIRED + _CONTINUITY * inverse
    is_resolved = _unresolved(own, other) <= _MOST_UNRESOLVED + noise
    return bool(abs(off) <= _AUC_TOLERANCE + noise and is_resolved)


def _cuts(lower: _Comparison, upper: _Comparison, priors: Array) -> Array:
    """For each row of priors."""
    mu, sigma = np.tile([[[lower.mu, upper.mu]], [[lower.sigma, upper.sigma]]], (1, len(priors), 1))
    return cuts_and_classes((mu, sigma, priors, np.ones_like(mu)))[0][:, 0]


def _margin_of(lower: _Comparison, upper: _Comparison) -> float:
    """By how much the misfit may move a share that is fitted with these two classes: an error rate
    that is off at its cut moves it by that, over the cut's Youden index."""
    priors = np.c_[1 / (1 + _ODDS), _ODDS / (1 + _ODDS)]
    cuts, off, below = _cuts(lower, upper, priors), 0, []
    for own, prior in zip((lower, upper), priors.T, strict=True):
        scores = (cuts - own.mu) / own.sigma
        off += prior * np.fmax(own.misfit_at(scores, _MARGIN_NOISE)[0], 0)
        below.append(own.shares_at(scores)[1])
    return float((off / np.fmax(below[0] - below[1], _LEAST_YOUDEN)).max())


def _neighbours_hold(lower: _Comparison, upper: _Comparison, prior: Array) -> bool:
    """A caller may well set other priors, so the cut for equal ones counts too."""
    cuts = _cuts(lower, upper, np.array([prior, [1, 1]]))
    errors_hold = lower.errors_hold(1, cuts) and upper.errors_hold(-1, cuts)
    return errors_hold and _auc_holds(lower, upper)


@np.errstate(all="ignore")
def check_figures(
    tallies: Array, instrument: Instrument | None, fitted: Fitted, threads: int | None
) -> Results:
    gaussian, tails = np.zeros(len(tallies), bool), np.zeros((*fitted.mu.shape, 3))
    margins = np.zeros(len(tallies))
    for i in np.flatnonzero(((fitted.sigma > 0) & (fitted.n > 0)).all(axis=1)).tolist():
        (mu, sigma, prior, n, rounding), (scale, *limits) = (
            fitted.rows([i]),
            instrument_of(i, instrument),
        )
        kind, cofactor = np.array([scale.kind]), np.array([scale.cofactor])
        model = Models(
            mu,
            sigma,
            prior,
            np.ones_like(prior),
            kind,
            cofactor,
            kind < 0,
            rounding,
            np.array([limits]),
        )
        classes = [_compare(model, c, n[0, c], tally) for c, tally in enumerate(tallies[i])]
        tails[i] = [each.tails for each in classes]
        pairs = list(pairwise(mu[0].argsort(kind="stable")))
        gaussian[i] = all(
            _neighbours_hold(classes[a], classes[b], prior[0, [a, b]]) for a, b in pairs
        )
        margins[i] = max(_margin_of(classes[a], classes[b]) for a, b in pairs)
    cuts = cuts_of_fits(fitted.mu, fitted.sigma, fitted.prior, instrument)
    return {"tails": tails, "gaussian": gaussian, "margin": margins, "thresholds": cuts}
