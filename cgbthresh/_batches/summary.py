"""What is kept of problems whose samples have gone, and the batch that it makes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._inputs.axes import Axis
from .._inputs.pairing import Paired
from .._types import Array, Results, Shape, Sketches
from .batch import BLOCK_ELEMENTS, Batch, Rows, Task
from .runs import spans
from .sketches import taken


class Summary(NamedTuple):
    sketches: Sketches
    shape: Shape
    axes: tuple[Axis, ...]
    dtype: np.dtype[Any]  # of the samples
    edges: Array | None  # of a histogram, in one row or in one for each problem
    norms: Array | None  # of survey weights, as a Batch gives them
    has_size: bool


class Summarised:
    """The base of the public Sketch, by which the layers below that know one."""

    _summary: Summary | None = None  # until there are samples, whose shape it then keeps


class Sketched(Batch):
    def __init__(self, given: Paired, refuse: bool) -> None:
        (name, sketch), *others = given.arguments.items()
        extra = [*dict(others), *given.keys, *["axis"] * (given.axis is not None)]
        if extra:
            raise TypeError(
                f"{name} is a Sketch, which has its own axes and weights and keeps no single "
                f"samples, so it takes no {extra[0]}"
            )
        if sketch._summary is None:
            raise ValueError(f"{name} is an empty Sketch: add samples to it first")
        self.summary: Summary = sketch._summary
        no_samples = np.empty((*self.summary.shape, 0), self.summary.dtype)
        super().__init__(given._replace(axis=-1), refuse, {name: no_samples})
        _, _, self.axes, _, self.edges, _, self.has_size = self.summary

    def results(self, task: Task) -> Iterator[tuple[Rows, Results]]:
        sketches, may_be_counts = self.summary.sketches, self._has_whole_bins()
        for rows in spans(np.maximum(sketches.lengths, task.least_size), BLOCK_ELEMENTS):
            known = task.of(rows).known
            own = task.merge([taken(sketches, rows)], *known)  # which applies any limits
            yield rows, task.finish(own._replace(are_whole=own.are_whole & may_be_counts), *known)

    def norms(self, totals: Any) -> Array | None:
        return self.summary.norms

    @np.errstate(over="ignore")
    def _has_whole_bins(self) -> bool:
        """Whether whole values can be counts. Those in the middle of wider bins are not."""
        return self.edges is None or bool(np.isin(np.diff(self.edges), (1, np.inf)).all())
