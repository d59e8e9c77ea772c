"""What lies between Gaussian classes and their samples: a scale, and limits."""

from typing import Any, NamedTuple

from .._types import Array
from .transforms import Scale


class Instrument(NamedTuple):
    scale: Scale
    low: Array  # for each problem, in the data's units; infinite where there is no limit
    high: Array

    def rows(self, index: Any) -> "Instrument":
        return Instrument(self.scale, self.low[index], self.high[index])


class Pooling(NamedTuple):
    """How one pass pools a problem's samples, once they are clipped to the `limits`."""

    scale: Scale
    limits: tuple[float, float]
    piles: tuple[float, float]  # two values beyond the bins that are only counted
    low: float  # the ends of the bins, in the data's units
    high: float
    origin: float  # and on the scale, the first bin's start and each one's width
    width: float
    n_bins: int
    most_in_tails: int
