"""find_threshold for one problem: the scorer picks the split, and Gaussians place the cut if they
fit. src/fitting/find_threshold.c is the same."""

from typing import NamedTuple

import numpy as np

from .._math.criteria import separation
from .._math.transforms import ASINH, Scale, is_outside
from .._types import Array, Status
from .context import Related
from .controls import check_order
from .crossing import TwoClasses, cells_of, fit_crossing
from .histograms import Points, middle_of_gap, number_of_median
from .invalid import InvalidProblem, check_total
from .observed import Problem
from .pool import Pool, as_scored, pool_of
from .rounding import Rounding
from .sides import described, without_outliers
from .splits import SEPARATED, Split, allowed_by, best_split

_NEGLIGIBLE = 1e-12  # of a control's weight in the model, which is that of the samples alone
_EMPTY_SIDE = 0.5  # samples that a side without any counts for; a class of none could not cross
_MARGIN = 1e-6  # of a gap, which keeps a cut off the ends of its range
_LEAST_WEIGHT = 1e-100  # in samples: as good as none, but no share of it underflows
_LEAST_TOTAL = 0.5  # samples
_TOSS_UP = 0.5  # the most chance of two classes, where the data cannot show them
_LARGEST = np.finfo(float).max


class Found(NamedTuple):
    """The arrays of one model of a Fit, and its scale."""

    thresholds: float
    kind: int
    cofactor: float
    equal_sigma: bool
    n: Array
    mu: Array
    sigma: Array
    information: Array
    log_likelihood: float
    rounding: Rounding
    rivals: Array
    margin: float
    n_outliers: float
    converged: bool
    gaussian: bool
    separation: float
    separated: bool
    confidence: float


class _Placed(NamedTuple):
    cut: float
    model: TwoClasses
    n_outliers: float = 0
    gaussian: bool = False
    rounding: Rounding = Rounding()


def _beyond(values: Array, weights: Array, end: int, bound: float) -> float:
    """A place for a class beyond the values and the bound, as far out again as those reach."""
    top, median = len(values) - 1, number_of_median(weights)
    last = max(values[top], bound) if end else min(values[0], bound)
    middle = values[min(median, top - 1) if end else min(max(median, 1), top)]
    return float(np.clip(last + (last - middle), -_LARGEST, _LARGEST))


def _two_sides(pool: Pool, n_lower: int, within: Array) -> tuple[Points, int]:
    """The samples, with something on each side of the split, and how many values lie below it."""
    if not pool.controls.any() and 0 < n_lower < len(pool.values):
        return Points(pool.values, pool.samples), n_lower
    values, weights = pool.values, pool.samples + _NEGLIGIBLE * pool.controls.sum(axis=0)
    if n_lower == len(values):
        values = np.r_[values, _beyond(values, weights, 1, within[0])]
        weights = np.r_[weights, _NEGLIGIBLE]
    elif n_lower == 0:
        values = np.r_[_beyond(values, weights, 0, within[1]), values]
        weights, n_lower = np.r_[_NEGLIGIBLE, weights], 1
    for side in np.split(weights, [n_lower]):
        side *= _EMPTY_SIDE / side.sum() if side.sum() < _NEGLIGIBLE**0.5 else 1
    return Points(values, weights), n_lower


def _cut_in_gap(bins: Array | None, below: float, above: float, within: Array) -> float:
    low, high = max(below, within[0]), min(above, within[1])
    margin = _MARGIN * high - _MARGIN * low
    cut = float(np.clip(middle_of_gap(bins, below, above), low + margin, high - margin))
    return cut if cut < above else low  # between neighbouring floats it may round up


def _placed(problem: Problem, pool: Pool, split: Split, within: Array) -> _Placed:
    samples, n_lower = _two_sides(pool, split.n_lower, within)
    if not samples.values[n_lower - 1] < samples.values[n_lower]:  # no float lies beyond
        cut = np.clip(samples.values[n_lower], *within)
        return _Placed(cut, described(problem.data, cut, Scale()))
    kept, n_lower = without_outliers(samples, n_lower)
    cut = _cut_in_gap(problem.edges, kept.values[n_lower - 1], kept.values[n_lower], within)
    x = problem.data.values  # without controls, and the sides are without outliers too
    is_kept = (kept.values[0] <= x) & (x <= kept.values[-1])
    sides, outliers = problem.data.take(is_kept), problem.data.weights[~is_kept].sum()
    if (cells := cells_of(kept, n_lower, problem.edges)) is None:
        return _Placed(cut, described(sides, cut, Scale()), outliers)
    if (grid := problem.own_rounding()).is_geometric:
        cells = cells._replace(edges=grid.edge_for(cells.edges, 0))
    ends = max(split.as_good[0], within[0]), min(split.as_good[1], within[1])
    scale, gaussians = fit_crossing(cells, ends, (problem.low, problem.high))
    if gaussians is not None and 0 < split.n_lower < len(pool.values):
        fitted = gaussians.scale, gaussians.mu, gaussians.sigma
        if not grid.is_coarse(*fitted):
            grid = problem._replace(scale=gaussians.scale).default_rounding()
        cut = np.clip(gaussians.cut(), *ends)
        return _Placed(cut, gaussians, outliers, True, grid.with_ties(*fitted))
    if is_outside(scale, sides.values).any():
        scale = Scale(ASINH, cells.edges[0])  # which is like a logarithm beyond that
    return _Placed(cut, described(sides, cut, scale), outliers)


def _found(problem: Problem, placed: _Placed, split: Split) -> Found:
    cut, model, outliers, gaussian, rounding = placed
    return Found(
        cut,
        *model.scale,
        model.equal_sigma,
        model.n,
        model.mu,
        model.sigma,
        model.information,
        model.log_likelihood,
        rounding=rounding,
        rivals=model.rivals,
        margin=model.margin,
        n_outliers=outliers,
        converged=len(problem.data.values) > 1,
        gaussian=gaussian,
        separation=float(separation(model.mu, model.sigma, 0)),
        separated=split.two >= SEPARATED,
        confidence=min(split.two, split.good),
    )


def admitted(problem: Problem) -> Problem:
    """As the other two steps take it."""
    check_total(total := problem.data.weights.sum())
    if total < _LEAST_TOTAL:
        raise InvalidProblem(Status.TOO_FEW)
    check_order(problem.controls)
    floored = np.maximum(problem.data.weights, _LEAST_WEIGHT)
    return problem._replace(data=Points(problem.data.values, floored))


def choose_split(
    problem: Problem, within: Array, may_be_counts: bool, related: Related | None
) -> Split:
    pool = as_scored(problem)
    values = pool.values if problem.edges is None else pool_of(problem).values
    split = best_split(pool, within, related)
    # One class of rare counts has only 0 and 1 too, and no shape could tell it from two. Nor does a
    # cut beyond all the values part two.
    are_rare_counts = may_be_counts and problem.are_whole and values[-1] - values[0] == 1
    if are_rare_counts or not 0 < split.n_lower < len(pool.values):
        split = split._replace(two=min(split.two, _TOSS_UP))
    if problem.edges is None:
        return split
    # A bin goes to the side on which its middle lies.
    n_lower = values.searchsorted(np.r_[pool.values, np.inf][split.n_lower])
    return split._replace(n_lower=int(np.clip(n_lower, *allowed_by(within, values))))


def place_cut(problem: Problem, within: Array, split: Split, suggested: float) -> Found:
    """It takes a `suggested` cut that is as good as the chosen one. That may be NaN."""
    pool = pool_of(problem)
    only = pool.values[0] if len(pool.values) == 1 else np.nan
    if max(split.as_good[0], within[0]) <= suggested < min(split.as_good[1], within[1]):
        cut = suggested
    elif np.isnan(suggested) and within[0] <= only <= within[1]:
        cut = only
    else:
        return _found(problem, _placed(problem, pool, split, within), split)
    return _found(problem, _Placed(cut, described(problem.data, cut, Scale())), split)
