"""What lies between Gaussian classes and their samples: a scale, and limits."""

import math
from typing import Any, NamedTuple

from .._types import Array
from .transforms import Scale


class Instrument(NamedTuple):
    scale: Scale
    low: Array  # for each problem, in the data's units; infinite where there is no limit
    high: Array

    @property
    def has_limits(self) -> bool:
        return bool((self.low > -math.inf).any() or (self.high < math.inf).any())

    def rows(self, index: Any) -> "Instrument":
        return Instrument(self.scale, self.low[index], self.high[index])
