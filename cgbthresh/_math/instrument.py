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
