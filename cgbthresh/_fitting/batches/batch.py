"""The problems of one call: their names, which are invalid, and passes over their samples."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._inputs.faults import Fault
from ..._inputs.keys import titles_of
from ..._inputs.labels import AxisLabels
from ..._inputs.pairing import Paired
from ..._models.names import names_of, with_groups
from ..._types import Array, Results
from .layout import Layout

BAD_WEIGHT = "a weight is negative or infinite"
BLOCK_ELEMENTS = 1 << 19

Rows: TypeAlias = slice | Array  # the numbers of some problems


class Task(NamedTuple):
    """What one pass over the samples computes, wherever they are kept.

    Each function also gets what is `known` of its own problems, as further arguments.
    """

    summarise: Callable[..., Any]  # Ragged samples, and whether they are all that the problems have
    merge: Callable[..., Any]  # a list of summaries of the same problems
    finish: Callable[..., Results]  # a summary
    known: tuple[Any, ...] = ()  # each is None, or has a row for each problem
    least_size: int | None = 1  # that a problem counts for in a block; None if it takes no memory

    def of(self, rows: Rows) -> "Task":
        """For only these problems."""
        known = (
            each[rows] if isinstance(each, np.ndarray) else each and each.rows(rows)
            for each in self.known
        )
        return self._replace(known=tuple(known))


class Batch:
    """The problems are numbered in C order. Any groups are the first axis."""

    is_lazy = False
    is_split = False  # whether a problem may have samples in several chunks
    edges: Array | None = None  # of the bins, if the samples came as a histogram

    def __init__(
        self,
        given: Paired,
        layout: Layout,
        refuse: bool,
        arrays: Mapping[str, Any],
        groups: Array | None = None,
    ) -> None:
        """`arrays` have the dtypes of the arguments: the samples, perhaps `y`, perhaps weights."""
        self.name, self.layout, self.refuse = next(iter(given.arguments)), layout, refuse
        self.dtype: np.dtype[Any] = arrays[self.name].dtype
        self.weights_name = next((name for name in arrays if name not in (self.name, "y")), None)
        self.has_float_weights = False
        if self.weights_name:
            self.has_float_weights = arrays[self.weights_name].dtype.kind not in "biu"
        self.shape, self.n_columns = layout.batch, math.prod(layout.batch)
        self.n_samples: int | Array = layout.n_samples  # of each problem
        labels = given.labels if len(given.labels) == len(layout.shape) else ()
        self.names = names_of(
            [labels[a] if labels else AxisLabels() for a in layout.order[: len(self.shape)]],
            self.shape,
            of_columns=given.is_table and layout.axes == (0,) and len(self.shape) == 1,
        )
        self.groups, self.columns = groups, next((n.keys for n in self.names if n.of_columns), None)
        if groups is not None:
            if not len(groups):
                raise ValueError("by has no groups: it is empty, or each sample lacks a key")
            self.shape = len(groups), *self.shape
            self.names = with_groups(groups, titles_of(given.keys), self.names, self.shape)
        self.count = math.prod(self.shape)
        self.invalid = np.zeros(self.count, bool)

    def results(self, task: Task) -> Iterator[tuple[Rows, Results]]:
        """Of some problems at a time, and at least once."""
        raise NotImplementedError

    def make_whole(self) -> None:
        """Bring each problem's samples together, if that is better than to merge summaries."""

    def compute(self, task: Task, watch: Callable[[Rows, Results], None] | None = None) -> Results:
        """In one pass. `watch` sees the results as they come."""
        gathered: Results = {}
        for rows, results in self.results(task):
            if watch:
                watch(rows, results)
            if len(next(iter(results.values()))) == self.count:
                gathered = results
                continue
            for name, array in results.items():
                if name not in gathered:
                    gathered[name] = np.empty((self.count, *array.shape[1:]), array.dtype)
                gathered[name][rows] = array
        return gathered

    def threads_for_task(self, threads: int | None) -> int | None:
        """Dask's workers already fill the cores."""
        return threads or (1 if self.is_lazy else None)

    def describe(self, problem: int) -> str:
        if self.groups is None:
            return self._describe_samples(problem)
        group, problem = divmod(problem, self.n_columns)
        return f"group {self.groups.tolist()[group]!r} of {self._describe_samples(problem)}"

    def _describe_samples(self, problem: int) -> str:
        if self.columns is not None:
            return f"column {self.columns.tolist()[problem]!r} of {self.name}"
        if not self.layout.batch:
            return self.name
        if self.layout.axes == (0,) and len(self.layout.batch) == 1:
            return f"column {problem} of {self.name}"
        index = iter(np.unravel_index(problem, self.layout.batch))
        ndim = len(self.layout.shape)
        place = [":" if a in self.layout.axes else str(next(index)) for a in range(ndim)]
        return f"{self.name}[{', '.join(place)}]"

    def error(self, problem: int, reason: str | Fault) -> ValueError:
        fault = reason if isinstance(reason, Fault) else Fault((), reason)
        return fault.error(f"cannot fit {self.describe(problem)}: ")

    def reject(self, bad: Array, reason: Callable[[int], str], rows: Rows = slice(None)) -> None:
        """Mark those of `rows` that are not 0 in `bad`, or raise the first one's `reason`."""
        if not np.count_nonzero(bad):
            return
        if self.refuse:
            first = int(bad.nonzero()[0][0])
            raise self.error(int(np.arange(self.count)[rows][first]), reason(first))
        self.invalid[rows] |= bad != 0

    def refuse_weight(self, found: Fault, shape: tuple[int, ...]) -> ValueError:
        """Names the first problem that has the weight, whose index is in an array of this shape."""
        assert self.weights_name
        position = np.ravel_multi_index(found.elements[0].index, shape)
        place = np.unravel_index(position, self.layout.shapes[self.weights_name])
        in_batch = [place[a] for a in self.layout.order[: len(self.shape)]]
        return self.error(int(np.ravel_multi_index(in_batch, self.shape)), found)
