"""How far unlabelled samples lie from a mixture. src/fitting/misfit.c is the same."""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from .figures import masses
from .observed import TIE, Observed

# The gap of true Gaussians, times the root of the number of samples: the usual one if they were
# fitted to those, and a rare one if they are known, since it then varies far more.
CHANCE_GAP, CHANCE_GAP_IF_KNOWN = 0.5, 1.4
# Marks are even in the log-odds of the share below them, so that the tails, where rare classes lie,
# get many. None is a half, as samples are.
_MARKS = [1 / (1 + math.exp(-0.25 * (number + 0.5))) for number in range(-32, 32)]
_NOISE = 2.5  # standard errors of a share that may be chance
_MOST_GAP = 0.2  # beyond that, over the share of the class that lies there
_GAPS_IN_MARGIN = 1.9  # since a wrong share can hide some of its gap
_PLAIN_GAP = 0.01  # beyond chance, from which the classes have other shapes
_MOSTLY = 0.5  # a cell of outliers has under this share of other samples
_UNEXPLAINED = 0.01  # the chance of a sample that owes nothing to the model


class CountedCells(NamedTuple):
    edges: Array  # one more than the counts, and infinite at both ends
    counts: Array


class Misfit(NamedTuple):
    gap: float  # the greatest between the counted and the expected share below an edge
    overlap: float  # the share of the samples that the mixture would misclassify
    fits: bool  # whether no gap is large for the class that lies there

    def margin(self, chance: float) -> float:
        """By how much it may have moved a share, if so much of its gap is chance. Classes of other
        shapes could also share out the samples between them in any other way."""
        excess = float(np.fmax(self.gap - chance, 0))
        return _GAPS_IN_MARGIN * excess + self.overlap * min(excess / _PLAIN_GAP, 1)


def cells_by_rank(samples: Observed) -> CountedCells:
    """They are the same on every scale."""
    x, weights, lower, upper = samples[:4]
    before = np.r_[0, weights.cumsum()]
    marks = before[-1] * np.array(_MARKS)
    holders = before[1:-1].searchsorted(marks)
    # The value that holds a mark gets a cell of its own if it is a tie, and else goes to the side
    # on which its middle lies.
    is_tie, goes_above = weights[holders] >= TIE, before[holders] + weights[holders] / 2 > marks
    starts = np.unique(np.r_[holders[is_tie | goes_above], holders[is_tie | ~goes_above] + 1])
    starts = starts[(starts > 0) & (starts < len(x))]
    is_range = lower < upper
    edges = np.where(is_range[starts], lower[starts], x[starts - 1] / 2 + x[starts] / 2)
    edges = np.where(is_range[starts - 1], upper[starts - 1], edges)
    # The range of a tie may reach past a lone neighbour.
    edges = np.r_[-np.inf, np.fmax.accumulate(edges), np.inf]
    return CountedCells(edges, np.diff(before[np.r_[0, starts, len(x)]]))


def _shares(cells: CountedCells, model: Array) -> Array:
    """Of each class in each cell. `model` has the weights, the means and the sigmas."""
    weights, mu, sigma = model[..., None]
    found = masses(np.zeros_like(cells.edges), cells.edges, mu, sigma)
    return np.asarray(np.fmax(weights / weights.sum() * found, 0))


def misfit_of(cells: CountedCells, model: Array, of_classes: float = 0) -> Misfit:
    """`of_classes` is the standard error of a share that classes from other samples bring."""
    shares, total = _shares(cells, model), cells.counts.sum()
    priors = np.where(shares.any(axis=0), model[0][shares.argmax(axis=0)] / model[0].sum(), 0)
    counted, expected = (cells.counts / total).cumsum()[:-1], shares.sum(axis=0).cumsum()[:-1]
    gaps, means = abs(counted - expected), (counted + expected) / 2
    excess = gaps - _MOST_GAP * np.maximum(priors[:-1], priors[1:]) - _NOISE * of_classes
    is_large = (excess > 0) & (excess**2 * total > _NOISE**2 * means * (1 - means))
    return Misfit(gaps.max(initial=0), max(1 - shares.max(axis=0).sum(), 0), not is_large.any())


def score_of(samples: Observed, model: Array, outliers: float) -> float:
    """The log-likelihood of the cells by rank, which needs no Jacobian. The outliers in a cell cost
    no more than one parameter does, or a scale would gain by bending a class round a fill value."""
    cells, total = cells_by_rank(samples), samples.weights.sum()
    ratios = _shares(cells, model).sum(axis=0) * (total - outliers) / cells.counts
    terms = cells.counts * np.log((1 - _UNEXPLAINED) * ratios + _UNEXPLAINED)
    are_outliers = (
        (cells.counts * (1 - ratios) < outliers + 1) & (ratios < _MOSTLY) & (outliers > 0)
    )
    terms = np.where(are_outliers, np.fmax(terms, -np.log(total)), terms)
    return float(terms.sum(where=cells.counts > 0))
