"""The grid of levels to which samples were rounded. src/fitting/rounding.c is the same."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._math import transforms
from .._math.transforms import LINEAR, LOG, Scale
from .._types import Array
from .histograms import Points

LEAST_ROUNDED = 30  # samples that can show a grid
_LEAST_TIES = 3  # samples on a level, on average
_MOST_SLACK = 0.12  # which 0.06, 0.12, 0.25 need, to be doubling dilutions
_LEAST_SLACK = 1e-9
COARSE = 0.5  # a step, in sigmas
_FACTOR_SLACK = 0.03
_LEAST_SINGLE = 3  # gaps of one step that show a grid, unless they are half of all
_LEAST_GEOMETRIC = 4  # levels; fewer may be counts such as 1, 2 and 4


def on_scale(scale: Scale, x: Any) -> Array:
    """NaN outside the scale's domain."""
    return np.where(transforms.is_outside(scale, x), np.nan, transforms.forward(scale, x))


class Rounding(NamedTuple):
    """Numbers, or arrays that give each model its own. src/fitting/rounding.h describes them."""

    step: Any = 0.0
    origin: Any = 0.0
    slack: Any = 0.0
    is_geometric: Any = 0.0
    tie_width: Any = 0.0

    def position_of(self, x: Any) -> Array:
        """In steps from the origin. A geometric grid has all that is not positive below it."""
        places = np.where(self.is_geometric, np.log(np.maximum(x, 0)), x)
        return np.asarray((places - self.origin) / self.step)

    def value_at(self, position: Any) -> Array:
        place = self.origin + position * self.step
        return np.asarray(np.where(self.is_geometric, np.exp(place), place))

    def edge_for(self, x: Any, end: int) -> Array:
        """Between two levels: it parts the readings as "at most x" does, or for `end` 1 as "at
        least x" does. Without a grid it is x."""
        position = self.position_of(x)
        edge = (
            np.ceil(position - self.slack) - 0.5 if end else np.floor(position + self.slack) + 0.5
        )
        return np.where(np.isfinite(position), self.value_at(edge), x)

    def is_even_on(self, scale: Scale) -> bool:
        return bool(scale.kind == (LOG if self.is_geometric else LINEAR))

    def step_on_scale(self, scale: Scale, place: float) -> float:
        if self.is_even_on(scale):
            return float(self.step)
        position = self.position_of(transforms.inverse(scale, place))
        steps = np.diff(on_scale(scale, self.value_at(position + np.arange(-1, 2))))
        return float(np.fmax(np.fmin(*steps), 0))  # one may lie outside the scale's domain

    def is_coarse(self, scale: Scale, mu: Array, sigma: Array, least_steps: float = 0) -> bool:
        """Whether a step exceeds half the sigma of a class that is at least so many steps wide."""
        if not self.step:
            return False
        steps = np.array([self.step_on_scale(scale, each) for each in mu])
        return bool(((steps > COARSE * sigma) & (sigma >= least_steps * steps)).any())

    def with_ties(self, scale: Scale, mu: Array, sigma: Array) -> "Rounding":
        """With its `tie_width` for these classes."""
        share = 1 / (1 + sigma[1] / sigma[0])
        between = (1 - share) * mu[0] + share * mu[1]
        return self._replace(tie_width=self.step and self.step_on_scale(scale, between))

    def slack_of(self, data: Points) -> float:
        """The greatest distance of a value from its level."""
        positions = self.position_of(data.values)
        return float(np.fmin(abs(positions - positions.round()), np.inf).max(initial=0))

    def holds(self, data: Points, low: float, high: float) -> bool:
        """Whether the samples within the limits lie on it."""
        within = _without_ends(_within(data, low, high))
        return bool(self.step) and self.slack_of(within) <= _MOST_SLACK


COUNTS = Rounding(1.0)


def _within(data: Points, low: float, high: float) -> Points:
    return data.take((low < data.values) & (data.values < high))


def _without_ends(data: Points) -> Points:
    """An end may be a code off the grid, such as 0 for "below 10"."""
    return data.take(slice(1, -1)) if len(data.values) >= _LEAST_GEOMETRIC else data


def _is_dilution(factor: float) -> bool:
    """Any few counts are near some geometric grid, but dilutions have only certain factors."""
    ratios = np.array([factor / np.fmax(np.rint(factor), 2), factor**2 / 2, factor**2 / 10])
    return bool((abs(ratios - 1) < _FACTOR_SLACK).any())


def _grid_through(data: Points, is_geometric: bool) -> tuple[Rounding, float]:
    """And how many steps the values span, or infinity without a grid."""
    places = np.log(data.values) if is_geometric else data.values
    # The heaviest neighbours surely have no level between them.
    gaps, heaviest = np.diff(places), np.minimum(data.weights[:-1], data.weights[1:]).argmax()
    steps = gaps / gaps[heaviest]
    if not (abs(steps - steps.round()) <= 2 * _MOST_SLACK).all():
        return Rounding(), math.inf
    count = steps.round().sum()
    grid = Rounding((places[-1] - places[0]) / count, places[0], 0, float(is_geometric))
    is_shown = int((steps.round() == 1).sum()) >= min(_LEAST_SINGLE, len(steps) / 2)
    is_shown = is_shown and (not is_geometric or _is_dilution(np.exp(grid.step)))
    if not (is_shown and (slack := grid.slack_of(data)) <= _MOST_SLACK):
        return Rounding(), math.inf
    is_exact = not is_geometric and not slack and grid.step == grid.step.round()
    # Other levels may lie further off.
    return grid._replace(slack=0 if is_exact else 2 * slack + _LEAST_SLACK), count


def find_rounding(data: Points, total: float, low: float, high: float) -> Rounding:
    """The grid that the samples within the limits show. `total` is the size of the sample."""
    within = _within(data, low, high)
    if len(within.values) < 2 or total < max(LEAST_ROUNDED, _LEAST_TIES * len(data.values)):
        return Rounding()
    # Any two values lie on some grid, so the ends go only if more are left.
    for levels in [within, _without_ends(within)][: 1 + (len(within.values) > _LEAST_GEOMETRIC)]:
        even, even_steps = _grid_through(levels, False)
        positive = levels.take(slice(int(levels.values[0] <= 0), None))
        if len(positive.values) >= _LEAST_GEOMETRIC and positive.values[0] > 0:
            # Doubling dilutions are also multiples of the least, so the fewer steps win.
            geometric, steps = _grid_through(positive, True)
            if steps < even_steps - 1:
                return geometric
        if even.step:
            return even
    return Rounding()
