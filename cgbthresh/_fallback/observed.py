"""From a problem to its samples on their scale, with counts and censored samples as ranges."""

from typing import Any, NamedTuple

import numpy as np

from .._math.transforms import LINEAR, LOG, LOGIT, SQRT, Scale
from .._types import LONG_PROBLEM, SKETCH_SIZE, Array, Status
from .cells import pooled
from .densities import log_slope
from .histograms import Points, Ranges, ends_of_bins, histogram_of
from .invalid import InvalidProblem, check_total
from .rounding import COUNTS, Rounding, find_rounding, on_scale

TIE = 1.5  # samples on one value; weights need not be whole
LEAST_WIDTH = 1e-3  # in standard deviations of the data; a narrower range counts as a point
# A smaller gap lies within one level. It is relative to the quartiles, and to their distance.
_ROUNDING, _NEGLIGIBLE = 1e-13, 5e-10
_TRIMMED_TAIL = 0.005
_NOMINAL_ZERO = 0.25  # stands for a count of 0 on the log scale: the middle of its range
_LEAST_LOG_WIDTH = -12  # of a count's range; below it, the slope has more digits than the width


class Problem(NamedTuple):
    data: Points  # in the data's units
    scale: Scale
    low: float
    high: float
    are_whole: bool
    edges: Array | None = None  # of the bins, if the samples are known only to lie in those
    controls: tuple[Points, ...] = ()  # of each class, or of none
    rounding: Rounding = Rounding()  # by which each sample stands for an interval

    @property
    def takes_counts(self) -> bool:
        """Whole numbers on a curved scale are counts, however fine their step."""
        return self.are_whole and self.scale.kind not in (LINEAR, LOGIT)

    def default_rounding(self) -> Rounding:
        return COUNTS if self.takes_counts else Rounding()

    def own_rounding(self) -> Rounding:
        """The grid of its samples. Those of a histogram have their bins instead."""
        if self.edges is not None:
            return Rounding()
        return find_rounding(self.data, self.data.weights.sum(), self.low, self.high)

    def place_of(self, x: Array) -> Array:
        """Where samples lie on the scale. Logs have no place for a count of 0, and its stand-in
        must stay below the samples at the upper limit."""
        if self.takes_counts and self.scale.kind == LOG:
            x = np.where(x == 0, min(_NOMINAL_ZERO, self.high / 2), x)
        return on_scale(self.scale, x)


class Evidence(NamedTuple):
    """What the likelihood is summed over."""

    points: Points
    ranges: Ranges
    constant: float  # turns the mass of each finite range into its mean density

    @property
    def total(self) -> float:
        return float(self.points.weights.sum() + self.ranges.weights.sum())


class Observed(NamedTuple):
    """Samples on their scale, each known as a point or only to lie in a range."""

    values: Array  # one within each range stands for it
    weights: Array
    lower: Array  # equal to `upper` for a point; an infinite end makes the samples censored
    upper: Array
    log_slopes: Array  # what a log-density gains in the data's units
    rounding: Rounding
    controls: tuple["Observed | None", ...] = ()  # of each class, or of none

    @property
    def points(self) -> Points:
        return Points(self.values, self.weights)

    @property
    def is_tie(self) -> Array:
        return self.weights >= TIE

    @property
    def is_censored(self) -> Array:
        return np.asarray(np.isinf(self.lower) | np.isinf(self.upper))

    def take(self, index: Any) -> "Observed":
        """A copy, unless `index` is a slice."""
        return Observed._make(a[index] if isinstance(a, np.ndarray) else a for a in self)

    def in_units(self, shift: float, scale: float) -> "Observed":
        values, lower, upper = (np.array([self.values, self.lower, self.upper]) - shift) / scale
        return self._replace(values=values, lower=lower, upper=upper)

    def censor(self, i: Any, end: int, edge: Any) -> None:
        """Make value i stand for all beyond `edge`: below it at end 0, and above it at end 1."""
        self.lower[i], self.upper[i] = (edge, np.inf) if end else (-np.inf, edge)
        self.log_slopes[i] = 0

    def has_enough(self, n_classes: int) -> bool:
        least_weight = 2 * n_classes - 0.5
        return len(self.values) >= max(n_classes, 2) and self.weights.sum() >= least_weight

    def evidence(self, least_width: float = LEAST_WIDTH) -> Evidence:
        """A range no wider than `least_width` counts as a point, which is cheaper and as good."""
        widths = self.upper - self.lower
        is_wide = widths > least_width
        ranges = Ranges(self.lower[is_wide], self.upper[is_wide], self.weights[is_wide])
        constant = -(self.weights * np.log(widths)).sum(where=is_wide & (widths < np.inf))
        return Evidence(self.points.take(~is_wide), ranges, constant)


def _trimmed(problem: Problem, data: Points) -> Points:
    """Without what lies more than one central span beyond that span, on the scale."""
    # The quantiles round inwards, so that even in a small sample an outlier is not one of them.
    last = len(data.values) - 1
    tail = np.ceil(_TRIMMED_TAIL * (data.weights.sum() - 1)) + 0.5
    low = min(data.weights.cumsum().searchsorted(tail, "right"), last)
    high = max(last - data.weights[::-1].cumsum().searchsorted(tail), 0)
    if high < low:
        return data
    places = problem.place_of(data.values)
    span = places[high] - places[low]
    is_kept = (places >= places[low] - span) & (places <= places[high] + span)
    is_kept[low : high + 1] = True  # however the scale has rounded
    return data.take(is_kept)


def _with_near_ties_merged(problem: Problem, data: Points) -> Points:
    """Levels that arithmetic has split by a few roundings become one value again."""
    x = data.values
    if not (data.weights >= TIE).any():
        return data
    low, high = x[len(x) // 4], x[len(x) * 3 // 4]
    noise = min(_ROUNDING * max(abs(low), abs(high)), 2 * _NEGLIGIBLE * (high / 2 - low / 2))
    if problem.scale.kind != LINEAR:  # a curved scale may tell the least values apart
        noise = np.minimum(noise, _ROUNDING * abs(x[1:]))
    opens = np.r_[True, ~(np.diff(x) < noise)]
    return histogram_of(x[opens][opens.cumsum() - 1], data.weights)


def _make_bins(problem: Problem, x: Array, samples: Observed) -> None:
    """Each value stands for its bin. One that reaches the end of the scale is censored, and so is
    one whose middle lies at or beyond a limit."""
    starts, stops = ends = np.array(ends_of_bins(problem.edges, x))
    lower, upper = samples.lower[:], samples.upper[:] = on_scale(problem.scale, ends)
    log_ratios = np.log((upper - lower) / (stops - starts))
    np.copyto(samples.log_slopes, log_ratios, where=np.log(upper - lower) > _LEAST_LOG_WIDTH)
    middles = starts / 2 + stops / 2
    if x[0] <= problem.low:
        samples.censor(0, 0, lower[0] if middles[0] > x[0] and stops[0] < np.inf else upper[0])
    elif not np.isfinite(lower[0]) or (problem.scale.kind == SQRT and not lower[0]):
        samples.censor(0, 0, upper[0])
    if x[-1] >= problem.high:
        samples.censor(-1, 1, upper[-1] if -np.inf < middles[-1] < x[-1] else lower[-1])
    elif not np.isfinite(upper[-1]):
        samples.censor(-1, 1, lower[-1])


def put_on_scale(problem: Problem, data: Points) -> Observed:
    (x, weights), scale, grid = data, problem.scale, problem.rounding
    places = problem.place_of(x)
    samples = Observed(places, weights, places.copy(), places.copy(), log_slope(scale, x), grid)
    if problem.edges is not None:
        _make_bins(problem, x, samples)
        return samples
    if grid.step:  # each stands for the range that rounds to it
        # The points of a sketch lie between exact levels, and must stay there.
        levels = grid.position_of(x).round() if grid.slack else grid.position_of(x)
        starts, stops = ends = grid.value_at(levels + np.c_[[-0.5, 0.5]])
        lower, upper = samples.lower[:], samples.upper[:] = on_scale(scale, ends)
        log_widths = np.log(upper - lower)
        ratios = log_widths - np.log(stops - starts)
        np.copyto(samples.log_slopes, ratios, where=log_widths > _LEAST_LOG_WIDTH)
    reaches_out = np.isnan([samples.lower[0], samples.upper[-1]]) & bool(grid.step)
    if grid.is_geometric and x[0] <= 0 and len(x) > 1:  # it stands for all below the next reading
        samples.censor(0, 0, samples.lower[1])
    elif x[0] <= problem.low or reaches_out[0] or (x[0] == 0 and problem.takes_counts):
        samples.censor(0, 0, on_scale(scale, grid.edge_for(x[0], 0)))
    if x[-1] >= problem.high or reaches_out[1]:
        samples.censor(-1, 1, on_scale(scale, grid.edge_for(x[-1], 1)))
    return samples


def _check_spread(problem: Problem, x: Array) -> None:
    if not len(x):
        raise InvalidProblem(Status.NO_SAMPLES)
    if ((x <= problem.low) | (x >= problem.high)).all():
        raise InvalidProblem(Status.ALL_CENSORED)
    if len(x) == 1:
        raise InvalidProblem(Status.CONSTANT)


def check_domain(problem: Problem, data: Points, status: Status) -> None:
    for outermost in data.values[[0, -1]]:
        if np.isnan(problem.place_of(outermost)):
            raise InvalidProblem(status, outermost)


def observe(
    problem: Problem, n_classes: int, trim: bool = False
) -> tuple[Problem, Observed, float]:
    """For a mixture of so many classes: the problem with the samples that count, those on their
    scale, and the weight that `trim` has left out."""
    data, trimmed = problem.data, 0.0
    _check_spread(problem, data.values)
    check_domain(problem, data, Status.OUTSIDE_DOMAIN)
    check_total(data.weights.sum())
    if trim:
        data, x = _trimmed(problem, data), data.values
        trimmed = problem.data.weights[(x < data.values[0]) | (x > data.values[-1])].sum()
    if len(data.values) > LONG_PROBLEM:
        data = pooled(data, problem.scale, SKETCH_SIZE)
    data = _with_near_ties_merged(problem, data)
    _check_spread(problem, data.values)
    problem = problem._replace(data=data, rounding=problem.default_rounding())
    samples = put_on_scale(problem, data)
    if not samples.has_enough(n_classes):
        raise InvalidProblem(Status.TOO_FEW)
    return problem, samples, trimmed
