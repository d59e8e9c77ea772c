"""What lies between Gaussian classes and their samples: a scale, limits, and perhaps bins."""

import math
from typing import Any, NamedTuple

from .._types import Array
from .transforms import Scale


class Instrument(NamedTuple):
    scale: Scale
    low: Array  # for each problem, in the data's units; infinite where there is no limit
    high: Array
    edges: Array | None = None  # of a histogram's bins, in one row or in one for each problem

    @property
    def has_limits(self) -> bool:
        return bool((self.low > -math.inf).any() or (self.high < math.inf).any())

    def rows(self, index: Any) -> "Instrument":
        edges = self.edges
        if edges is not None:
            edges = edges if len(edges) == 1 else edges[index]
        return Instrument(self.scale, self.low[index], self.high[index], edges)
