"""What lies between Gaussian classes and their samples: a scale, limits, and perhaps bins."""

from typing import Any, NamedTuple

from .._types import Array
from .transforms import Scale


class Instrument(NamedTuple):
    scale: Scale
    low: Array  # for each problem, in the data's units; infinite where there is no limit
    high: Array
    edges: Array | None = None  # of a histogram's bins, in one row or in one for each problem

    def rows(self, index: Any) -> "Instrument":
        edges = self.edges
        if edges is not None:
            edges = edges if len(edges) == 1 else edges[index]
        return Instrument(self.scale, self.low[index], self.high[index], edges)
