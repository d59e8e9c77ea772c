"""The cut between two known classes of any shape. src/fitting/cutpoint.c is the same."""

from typing import Any, NamedTuple

import numpy as np

from .._types import Aim, Array, Request, Status
from .balance import balance
from .binomial import wilson
from .gaussian_pair import fit_pair
from .invalid import InvalidProblem, check_total
from .least_loss import least_loss
from .ranking import LARGEST, Cut, Ranking, count_auc, rank

N_FIGURES = 12  # the threshold, sensitivity, specificity and AUC, each with its interval's ends
# Pairs on the rarer side, in effective samples, from which DeLong's symmetric interval holds.
_ENOUGH_FOR_DELONG = 15
# Samples' worth of the greatest variance, which keeps a few wrong pairs from seeming precise.
_DOUBT = 0.5


class TwoSamples(NamedTuple):
    x: Array
    weights: Array
    codes: Array
    targets: Array  # rows of a rate and a cost
    norms: Array | None  # of survey weights, each class's root sum of squares


class Found(NamedTuple):
    figures: Array  # a row for each target
    n: Array  # the negatives and the positives
    is_above: bool


def _auc_figure(ranking: Ranking, area: Any, variance: float, critical: float) -> list[Any]:
    """With DeLong's interval. Near 0 or 1, or of few samples, it is Wilson's for that variance."""
    fewest = ranking.n.min()
    size = (area * (1 - area) * fewest + _DOUBT) / (variance * fewest + _DOUBT / fewest)
    if not size * min(area, 1 - area) >= _ENOUGH_FOR_DELONG:
        return [area, *wilson(area, size, critical)]
    reach = critical * np.sqrt(variance)
    return [area, max(area - reach, 0), min(area + reach, 1)]


def _rate_figure(cut: Cut, c: int, n: Any, request: Request) -> list[Any]:
    """The interval holds Wilson's for the count and for what new samples should give."""
    counted = 1 - cut.counted[c]
    # No new sample lies beyond an infinite cut.
    expected = counted if np.isinf(cut.cut) else 1 - cut.expected[c]
    lower, upper = wilson(np.sort([counted, expected]), n, request.critical)
    return [counted if request.is_counted else expected, lower[0], upper[1]]


def _threshold_figure(ranking: Ranking, cut: Cut) -> list[Any]:
    ends = ranking.levels[[cut.first, cut.last + 1]]
    lower, upper = np.where(abs(ends) == LARGEST, ends * np.inf, ends)
    return [cut.cut, min(lower, cut.cut), max(upper, cut.cut)]


def find_cutpoint(request: Request, problem: TwoSamples) -> Found:
    members = [problem.codes == code for code in (1 - request.positive, request.positive)]
    ranking = rank(problem.x, problem.weights, members)
    for c, total in enumerate(ranking.totals):
        check_total(total, c)
    if problem.norms is not None:  # Kish's effective sizes
        roots = ranking.totals / problem.norms
        sizes = np.where((roots > 0) & (roots < np.inf), roots**2, ranking.totals)
        classes = (each._replace(n=n) for each, n in zip(ranking.classes, sizes, strict=True))
        ranking = ranking._replace(classes=tuple(classes))
    if len(ranking.levels[1:-1]) < 2:
        raise InvalidProblem(Status.CONSTANT)

    n, (areas, variance) = ranking.n, count_auc(ranking)
    positive = int(request.direction > 0 if request.direction else areas[0] >= 0.5)
    ranking = ranking if positive else ranking.swapped()
    auc = _auc_figure(ranking, areas[1 - positive], variance, request.critical)
    seeks_loss = request.aim < Aim.EER
    gaussians = fit_pair(ranking) if seeks_loss and not request.is_counted else None

    figures = np.empty((len(problem.targets), N_FIGURES))
    for row, target in zip(figures, problem.targets, strict=True):
        if seeks_loss:
            cut = least_loss(ranking, gaussians, positive, request, target)
        else:
            cut = balance(ranking, positive, request, target[0])
        rates = (_rate_figure(cut, c, ranking.n[c], request) for c in (positive, 1 - positive))
        row[:] = np.ravel([_threshold_figure(ranking, cut), *rates, auc])
    return Found(figures, n, bool(positive))
