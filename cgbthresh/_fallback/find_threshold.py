"""find_threshold for one problem: the scorer picks the split, and Gaussians place the cut if they
fit. src/fitting/find_threshold.c is the same."""

from typing import NamedTuple

import numpy as np

from .._math.criteria import separation
from .._math.transforms import ASINH, Scale, is_outside
from .._types import Array, Status
from .controls import check_order
from .crossing import TwoClasses, cells_of, fit_crossing
from .histograms import Points, ends_of_bins, histogram_of, middle_of_gap, number_of_median
from .invalid import InvalidProblem, check_total
from .observed import Problem
from .rounding import Rounding
from .sides import described, without_outliers
from .splits import SEPARATED, TOSS_UP, Split, allowed_by, best_split
from .support import Pool, pool_of

_NEGLIGIBLE = 1e-12  # of a control's weight in the model, which is that of the samples alone
_EMPTY_SIDE = 0.5  # samples that a side without any counts for; a class of none could not cross
_MARGIN = 1e-6  # of a gap, which keeps a cut off the ends of its range
_LEAST_WEIGHT = 1e-100  # in samples: as good as none, but no share of it underflows
_MOST_PIECES = 32  # of one bin
_LEAST_TOTAL = 0.5  # samples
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


def _spread_over_bins(problem: Problem) -> Points:
    """Each bin in pieces about as wide as the narrowest. The middles of wider bins would lie
    further apart, which the scorer takes for a valley."""
    (x, weights), (starts, stops) = problem.data, ends_of_bins(problem.edges, problem.data.values)
    widths = stops - starts
    is_spread = (widths < np.inf) & (problem.low < x) & (x < problem.high)
    pieces = np.where(is_spread, np.fmin(widths / widths.min() + 0.5, _MOST_PIECES), 1).astype(int)
    owners = np.arange(len(x)).repeat(pieces)
    places = (np.arange(len(owners)) - (pieces.cumsum() - pieces)[owners] + 0.5) / pieces[owners]
    values = np.where(pieces[owners] > 1, starts[owners] + places * widths[owners], x[owners])
    return histogram_of(values, (weights / pieces)[owners])


def _split_of_bins(problem: Problem, pool: Pool, within: Array) -> Split:
    """A bin goes to the side on which its middle lies."""
    pieces = pool_of(problem._replace(data=_spread_over_bins(problem)))
    split = best_split(pieces, within)
    n_lower = pool.values.searchsorted(np.r_[pieces.values, np.inf][split.n_lower])
    return split._replace(n_lower=int(np.clip(n_lower, *allowed_by(within, pool.values))))


def _beyond(values: Array, weights: Array, end: int, bound: float) -> float:
    """A place for a class beyond the values and the bound, as far out again as those reach."""
    top, median = len(values) - 1, number_of_median(weights)
    last = max(values[top], bound) if end else min(values[0], bound)
    middle = values[min(median, top - 1) if end else min(max(median, 1), top)]
    return float(np.clip(last + (last - middle), -_LARGEST, _LARGEST))


def _two_sides(pool: Pool, n_lower: int, within: Array) -> tuple[Points, int]:
    """The samples, with something on each side of the split, and how many values lie below it."""
    if not pool.has_controls.any() and 0 < n_lower < len(pool.values):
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
    if gaussians is not None:
        fitted = gaussians.scale, gaussians.mu, gaussians.sigma
        if not grid.is_coarse(*fitted):
            grid = problem._replace(scale=gaussians.scale).default_rounding()
        cut = np.clip(gaussians.cut(), *ends)
        return _Placed(cut, gaussians, outliers, True, grid.with_ties(*fitted))
    if is_outside(scale, sides.values).any():
        scale = Scale(ASINH, cells.edges[0])  # which is like a logarithm beyond that
    return _Placed(cut, described(sides, cut, scale), outliers)


def _found(problem: Problem, placed: _Placed, two: float, good: float) -> Found:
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
        separated=two >= SEPARATED,
        confidence=min(two, good),
    )


def find_threshold(problem: Problem, within: Array, may_be_counts: bool) -> Found:
    check_total(total := problem.data.weights.sum())
    if total < _LEAST_TOTAL:
        raise InvalidProblem(Status.TOO_FEW)
    check_order(problem.controls)
    floored = np.maximum(problem.data.weights, _LEAST_WEIGHT)
    problem = problem._replace(data=Points(problem.data.values, floored))
    pool = pool_of(problem)
    values = pool.values
    if len(values) == 1 and within[0] <= values[0] <= within[1]:
        placed = _Placed(values[0], described(problem.data, values[0], Scale()))
        return _found(problem, placed, 0, 0)

    has_bins = problem.edges is not None
    split = _split_of_bins(problem, pool, within) if has_bins else best_split(pool, within)
    two = split.two
    # One class of rare counts has only 0 and 1 too, and no shape could tell it from two.
    if may_be_counts and problem.are_whole and values[-1] - values[0] == 1:
        two = min(two, TOSS_UP)
    return _found(problem, _placed(problem, pool, split, within), two, split.good)
