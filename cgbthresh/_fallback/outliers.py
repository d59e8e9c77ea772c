"""Gaps beyond which samples may be outliers. src/fitting/outliers.c is the same."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .histograms import Points
from .point_masses import MOST_OUTLIERS

_CHANCE_OF_LOSS = 1e-3  # that any sample of a Gaussian lies out of its reach
_GAP_RATIO = 1.5  # of a gap to the span of the samples inside it:
_INNER_WEIGHT = 10  # so many,
_LEAST_STEPS, _MOST_STEPS = 2, 10  # and with so many steps between them,
_VALUES_FOR_STEP = 20  # as far as there are values for those
_LEAST_GAP = 0.02  # of the distance between the quartiles of the values
_REMOTE_GAP = 30  # of the same
_LEAST_TOTAL = 10  # samples, among which one can be an outlier
_LEAST_FREEDOM = 4  # with less, a class would explain nearly any value
_MOST_GAPS = 4  # at each end


class Gap(NamedTuple):
    end: int
    depth: int  # the values beyond it
    beyond: float  # their weight
    half_width: float
    is_compact: bool  # whether the middle half of those values span less than it does
    is_remote: bool  # whether it is many times as wide as the data


def reach_of(count: float) -> float:
    """The sigmas within which a Gaussian has all of so many samples, but for a slight chance."""
    return float(np.sqrt(2 * np.log(max(count, 1) / _CHANCE_OF_LOSS)))


def student_reach(reach: float, freedom: Array) -> Array:
    """The same for sigmas that have only so many degrees of freedom."""
    ratio = reach * reach / np.fmax(freedom, _LEAST_FREEDOM)
    return reach * np.where(ratio > 0, np.sqrt(np.expm1(ratio) / ratio), 1)


def is_unexplained(mu: Array, sigma: Array, reach: Array, lower: Any, upper: Any) -> Array:
    """Whether all of each range lies beyond the reach of every class."""
    distances = np.fmax(np.subtract.outer(lower, mu), -np.subtract.outer(upper, mu))
    return np.asarray((distances > reach * sigma).all(axis=-1))


def _gaps_at(data: Points, end: int) -> list[Gap]:
    """The innermost."""
    values, weights = data.take(slice(None, None, -1 if end else 1))
    halves, up_to, total = values / 2, weights.cumsum(), data.weights.sum()
    count, quarter = len(values), len(values) // 4
    n_steps = min(max(count // _VALUES_FOR_STEP, _LEAST_STEPS), _MOST_STEPS)
    depths = np.arange(1, count - n_steps)
    depths = depths[(up_to[depths - 1] <= MOST_OUTLIERS * total) & (total >= _LEAST_TOTAL)]
    inner = up_to.searchsorted(up_to[depths - 1] + min(_INNER_WEIGHT, total / 4), "right")
    inner = inner.clip(depths + n_steps, count - 1)
    widths = abs(halves[depths] - halves[depths - 1])
    is_wide = widths / _GAP_RATIO > abs(halves[inner] - halves[depths])
    spread = abs(halves[-1 - quarter] - halves[quarter])
    is_wide &= widths > _LEAST_GAP * spread
    are_compact = abs(halves[depths // 4] - halves[depths - 1 - depths // 4]) < widths
    columns = depths, up_to[depths - 1], widths, are_compact, widths / _REMOTE_GAP > spread
    found = (each[is_wide].tolist() for each in columns)
    return [Gap(end, *fields) for fields in zip(*found, strict=True)][-_MOST_GAPS:]


def find_gaps(data: Points) -> list[Gap]:
    """Those that are much wider than the samples inside them lie apart, the widest first."""
    return sorted(_gaps_at(data, 0) + _gaps_at(data, 1), key=lambda gap: -gap.half_width)


def log_shares(outliers: float, total: float) -> float:
    """What outliers add to a log-likelihood: only their share."""
    if not outliers > 0:
        return 0
    share = outliers / total
    return float(
        outliers * (math.log(outliers) - math.log(total)) + (total - outliers) * np.log1p(-share)
    )
