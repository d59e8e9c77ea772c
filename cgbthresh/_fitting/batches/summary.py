"""What is kept of problems whose samples have gone, and the batch that it makes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._inputs.pairing import Paired
from ..._models.names import Names
from ..._types import Array, Results, Shape, Sketches
from .batch import BLOCK_ELEMENTS, Batch, Rows, Task
from .layout import Layout
from .runs import offsets_of, spans


class Summary(NamedTuple):
    sketches: Sketches
    shape: Shape
    names: tuple[Names, ...]
    dtype: np.dtype[Any]  # of the samples
    has_float_weights: bool
    edges: Array | None = None  # of a histogram, in one row or in one for each problem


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
        layout = Layout({name: (*self.summary.shape, 0)}, -1)
        super().__init__(given, layout, refuse, {name: self.summary})
        self.names, self.edges = self.summary.names, self.summary.edges
        self.columns = next((each.keys for each in self.names if each.of_columns), None)
        self.has_float_weights = self.summary.has_float_weights

    def results(self, task: Task) -> Iterator[tuple[Rows, Results]]:
        values, weights, *facts = self.summary.sketches
        lengths = self.summary.sketches.lengths
        offsets, may_be_counts = offsets_of(lengths), self._has_whole_bins()
        for rows in spans(np.maximum(lengths, task.least_size or 1), BLOCK_ELEMENTS):
            points, known = slice(offsets[rows.start], offsets[rows.stop]), task.of(rows).known
            own = Sketches(values[points], weights[points], *(fact[rows] for fact in facts))
            own = task.merge([own], *known)  # which applies any limits
            yield rows, task.finish(own._replace(are_whole=own.are_whole & may_be_counts), *known)

    @np.errstate(over="ignore")
    def _has_whole_bins(self) -> bool:
        """Whether whole values can be counts. Those in the middle of wider bins are not."""
        return self.edges is None or bool(np.isin(np.diff(self.edges), (1, np.inf)).all())
