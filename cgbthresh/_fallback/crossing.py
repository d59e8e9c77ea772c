"""Two Gaussians around a split: on which scale they suit the samples best, and whether they fit.

They are fitted to the counts of a few cells with open ends. That treats ties, counts and limits
alike, and compares across scales with no Jacobian. src/fitting/crossing.c is the same.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .._math.criteria import bic, n_parameters
from .._math.transforms import ASINH, LOG, SQRT, Scale, forward
from .._types import Array
from . import newton
from .candidates import holding
from .classes import cuts_in_units
from .densities import LOG_ROOT_TAU
from .histograms import Points, Ranges, ends_of_bins, middle_of_gap
from .misfit import CountedCells, misfit_of
from .neighbours import cuts_and_classes
from .newton import Constraints

# Where the cells of a side end: a Gaussian's shares below every half sigma, from -3.5 to 3.5.
_MARKS = [math.erfc(-half_sigmas / math.sqrt(8)) / 2 for half_sigmas in range(-7, 8)]
_LEAST_CELL = 1.5  # samples
_LEAST_CELLS = 3  # of each side; fewer do not determine a class
_LEAST_SPAN = 1e-3  # of the edges over their size: a curve over less is straight, but loses digits
_FROM_ZERO = 0.05  # the least cofactor, over the greatest value, where the edges begin at 0
_MOST_STEPS = 40
_FIT_SCORE = 3  # standard deviations of chi-square within which a model fits
_MOST_TESTED = 1e5  # samples; more would reject what is Gaussian for every purpose
_CLOSE_BIC = 6  # a greater difference is strong evidence
_CHANCE_GAP = 0.15  # less than a mixture's: the test of fit passes only those that hide theirs
_TUKEY_POWER, _TUKEY_FACTOR = 0.14, 4.91  # his lambda distribution is then nearly the Gaussian


class TwoClasses(NamedTuple):
    """On their scale, and with sizes in samples."""

    scale: Scale
    equal_sigma: bool
    n: Array
    mu: Array
    sigma: Array
    information: Array
    log_likelihood: float  # in the data's units
    rivals: Any = (0, 0)  # how far below and above its cut lie those of models that fit as well
    margin: float = 0  # as in a Mixture, and with the shares of those models

    def cut(self) -> float:
        """Where they cross, in the data's units."""
        cuts, _ = cuts_and_classes((self.mu[None], self.sigma[None], self.n[None], np.ones((1, 2))))
        return float(cuts_in_units(Scale(*(np.array([part]) for part in self.scale)), cuts)[0, 0])


class Cells(NamedTuple):
    """The first and the last are open, and the edges lie between them."""

    edges: Array
    counts: Array
    outer: Array  # the middle value of each open cell
    n_lower: int  # the cells below the split


class _Trial(NamedTuple):
    classes: TwoClasses
    bic: float
    fits: bool


def _cells_of_side(weights: Array) -> tuple[list[int], list[float]]:
    """The number of the last value of each, and its count."""
    up_to, lasts, passed = weights.cumsum(), [], [0.0]
    holders = holding(up_to, np.multiply(_MARKS, up_to[-1]))
    # None ends on the last value, so that a ceiling gets a cell, as a floor does.
    for last in np.minimum(holders, max(len(weights) - 2, 0)).tolist():
        if min(up_to[last] - passed[-1], up_to[-1] - up_to[last]) >= _LEAST_CELL:
            lasts.append(last)
            passed.append(up_to[last])
    return [*lasts, len(weights) - 1], np.diff([*passed, up_to[-1]]).tolist()


def cells_of(data: Points, n_lower: int, bins: Array | None) -> Cells | None:
    """For a split after so many values. None if there are too few to fit.

    `bins` are the edges of a histogram, if the samples came as one.
    """
    lower, upper = (_cells_of_side(side) for side in np.split(data.weights, [n_lower]))
    if min(len(lower[0]), len(upper[0])) < _LEAST_CELLS:
        return None
    x, lasts = data.values, np.r_[lower[0], n_lower + np.array(upper[0])]
    edges = middle_of_gap(bins, x[lasts[:-1]], x[lasts[:-1] + 1])
    # An open cell reaches to the samples within, so that how far out its own lie has no say.
    first, last = lasts[0] + 1, lasts[-2]
    start, stop = ends_of_bins(bins, x[first])[0], ends_of_bins(bins, x[last])[1]
    if bins is None:
        start -= x[first + 1] / 2 - x[first] / 2
        stop += x[last] / 2 - x[last - 1] / 2
    edges[0], edges[-1] = max(edges[0], start), min(edges[-1], stop)
    outer = x[[lasts[0] // 2, (lasts[-2] + lasts[-1] + 2) // 2]]
    return Cells(edges, np.r_[lower[1], upper[1]], outer, len(lower[0]))


def _scales(low: float, high: float) -> list[Scale]:
    """Linear, root and log, or their like for edges that are not all positive.

    No cofactor is below the reach of the shorter side of 0: that would split a class there.
    """
    near, far = sorted([abs(low), abs(high)])
    if not high - low > _LEAST_SPAN * far:
        return [Scale()]
    if low > 0:
        return [Scale(), Scale(SQRT), Scale(LOG)]
    near = near or _FROM_ZERO * far
    return [Scale(), Scale(ASINH, math.sqrt(near) * math.sqrt(far)), Scale(ASINH, near)]


def _start(cells: Cells, edges: Array) -> Array:
    """The line through each side's probability plot, which a floor or a ceiling does not bend."""
    sides, inner_edges = [], (edges[: cells.n_lower - 1], edges[cells.n_lower :])
    for counts, x in zip(np.split(cells.counts, [cells.n_lower]), inner_edges, strict=True):
        weights, below = counts[:-1], counts[:-1].cumsum() / counts.sum()
        z = _TUKEY_FACTOR * (below**_TUKEY_POWER - (1 - below) ** _TUKEY_POWER)
        mean_z, mean_x = ((weights * each).sum() / weights.sum() for each in (z, x))
        slope = (weights * (z - mean_z) * (x - mean_x)).sum() / (weights * (z - mean_z) ** 2).sum()
        sides.append([counts.sum() / cells.counts.sum(), mean_x - slope * mean_z, slope])
    return np.array(sides).T


def _trials(cells: Cells, scale: Scale) -> list[_Trial]:
    """With free sigmas and, if those fit, with equal ones."""
    counts, total, edges = cells.counts, cells.counts.sum(), forward(scale, cells.edges)
    shift, half_span = edges[cells.n_lower - 1], edges[-1] / 2 - edges[0] / 2
    edges = (edges / 2 - shift / 2) / half_span
    ranges = Ranges(np.r_[-np.inf, edges], np.r_[edges, np.inf], counts)
    floor = np.diff(edges).min() / 4  # such a class fits in any cell
    if not floor > 0:
        return []
    saturated = (counts * np.log(counts / total)).sum()
    model, trials = _start(cells, edges), []
    for equal_sigma in False, True:
        if equal_sigma:
            model[2] = np.sqrt((model[0] * model[2] ** 2).sum())
        model[2] = np.maximum(model[2], floor)
        constraints = Constraints(floor, 0.5, equal_sigma, _MOST_STEPS)
        found = newton.maximise(Points(counts[:0], counts[:0]), ranges, model[None], constraints)
        log_likelihood, converged, information = (each[0] for each in found)
        log_likelihood -= total * LOG_ROOT_TAU
        deviance = 2 * (saturated - log_likelihood)
        count = int(n_parameters(2, equal_sigma))
        freedom = len(counts) - 1 - count
        limit = (freedom + _FIT_SCORE * math.sqrt(2 * freedom)) * max(total / _MOST_TESTED, 1)
        mu, sigma = 2 * (shift / 2 + half_span * model[1]), 2 * (half_span * model[2])
        classes = TwoClasses(
            scale, equal_sigma, total * model[0], mu, sigma, information, log_likelihood
        )
        is_close = not freedom or deviance < limit
        fits = (
            converged
            and freedom
            and is_close
            and np.isfinite([mu, sigma]).all()
            and sigma.min() > 0
        )
        # A curve can stand in for a second sigma, so it counts as one more parameter too.
        criterion = float(bic(log_likelihood, count + bool(scale.kind), total))
        trials.append(_Trial(classes, criterion, bool(fits)))
        if not is_close:
            break
    return trials


def _crosses_between(classes: TwoClasses, low: float, high: float) -> bool:
    """Whether the upper class takes over between two values, and between the means."""
    (lower, upper), ends = classes.mu, forward(classes.scale, np.array([low, high]))
    scores = (ends.clip(lower, upper)[:, None] - classes.mu) / classes.sigma
    heights = np.log(classes.n) - np.log(classes.sigma) - scores**2 / 2
    return bool(lower < upper and heights[0, 0] > heights[0, 1] and heights[1, 1] > heights[1, 0])


def _log_widths(cells: Cells, limits: tuple[float, float]) -> float:
    """What turns the masses of the cells into densities. Samples at a limit keep their mass."""
    first, last = cells.outer
    halves = np.r_[cells.edges[0] - first, np.diff(cells.edges / 2), last - cells.edges[-1]]
    logs = np.log(halves.clip(0, np.finfo(float).max)) + math.log(2)
    logs[[0, -1]] = np.where([first <= limits[0], last >= limits[1]], 0, logs[[0, -1]])
    return float((cells.counts * logs).sum(where=halves > 0))


def _with_rivals(cells: Cells, best: _Trial, trials: list[_Trial]) -> TwoClasses:
    """With what the choice of the model, and its misfit, leave open of the cut and the shares. The
    sigmas may differ by too little to show, so the intervals are those of free sigmas, on each
    scale that fits about as well as the best."""
    own, total = best.classes, cells.counts.sum()
    scales = [t.classes.scale for t in trials if t.fits and t.bic < best.bic + _CLOSE_BIC]
    free = (t.classes for t in trials if t.fits and not t.classes.equal_sigma)
    rivals = [each for each in free if each.scale in scales]
    like_own = [each for each in rivals if each.scale == own.scale]
    cuts = np.array([each.cut() for each in (own, *rivals)])
    places = np.where(np.isinf(cuts), cuts, forward(own.scale, cuts))
    distances = np.fmax.reduce((places[1:] - places[0])[:, None] * [-1, 1], initial=-np.inf)
    counted = CountedCells(np.r_[-np.inf, forward(own.scale, cells.edges), np.inf], cells.counts)
    misfit = misfit_of(counted, np.array([own.n, own.mu, own.sigma]))
    of_rivals = max(abs(each.n[0] - own.n[0]) for each in (own, *rivals)) / total
    return own._replace(
        information=[*like_own, own][0].information,
        rivals=np.where(bool(like_own) & (distances > -np.inf), distances, distances.clip(0)),
        margin=of_rivals + misfit.margin(_CHANCE_GAP / np.sqrt(total)),
    )


def fit_crossing(
    cells: Cells, ends: tuple[float, float], limits: tuple[float, float]
) -> tuple[Scale, TwoClasses | None]:
    """The scale that suits best, and the best Gaussians, if they fit and cross in this range."""
    trials = [t for scale in _scales(*cells.edges[[0, -1]]) for t in _trials(cells, scale)]
    trials = sorted((trial for trial in trials if trial.bic < np.inf), key=lambda trial: trial.bic)
    scale = trials[0].classes.scale if trials else Scale()
    best = next((trial for trial in trials if trial.fits), None)
    if best is None or not _crosses_between(best.classes, *ends):
        return scale, None
    log_likelihood = best.classes.log_likelihood - _log_widths(cells, limits)
    return scale, _with_rivals(cells, best, trials)._replace(log_likelihood=log_likelihood)
