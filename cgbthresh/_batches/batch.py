"""The problems of one call: their names, which are invalid, and passes over their samples."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._inputs.axes import UNNAMED, Axis
from .._inputs.factorize import Factors
from .._inputs.faults import NAN_HINT
from .._inputs.groups import groups_of
from .._inputs.pairing import Paired
from .._types import Array, Results
from .._warnings import warn
from .layout import layout_of

BLOCK_ELEMENTS = 1 << 19

Rows: TypeAlias = slice | Array  # the numbers of some problems


class Task(NamedTuple):
    """What one pass over the samples computes, wherever they are kept.

    Each function also gets what is `known` of its own problems, as further arguments.
    """

    summarise: Callable[..., Any]  # Ragged samples, and whether they are all that the problems have
    merge: Any  # a list of summaries of the same problems; None if those are always whole
    finish: Callable[..., Results]  # a summary
    known: tuple[Any, ...] = ()  # each is None, or has a row for each problem
    least_size: int = 1  # that a problem counts for in a block
    is_streamed: bool = False  # whether its samples are only read, and so take no memory
    is_repeated: bool = False  # whether other passes take the same blocks
    may_skip: bool = False  # whether a problem needs no samples if the last thing known of it is 0

    def of(self, rows: Rows) -> "Task":
        """For only these problems."""
        known = (
            each[rows] if isinstance(each, np.ndarray) else each and each.rows(rows)
            for each in self.known
        )
        return self._replace(known=tuple(known))


@np.errstate(over="ignore", invalid="ignore")
def added(parts: list[Array], *_: Any) -> Any:
    """The `merge` of a task that counts."""
    return np.sum(parts, axis=0)


def as_result(summary: Array, *_: Any) -> Results:
    """The `finish` of a task whose summary is what is wanted."""
    return {"summary": summary}


class Batch:
    """The problems are numbered in C order. Any groups are the first axis."""

    threads: int | None = None  # the most that a pass may use
    is_split = False  # whether a problem may have samples in several chunks
    edges: Array | None = None  # of the bins, if the samples came as a histogram
    has_size = True  # false only of a stored sketch whose weights said nothing of that
    # With survey weights: the same problems with the squares of those over the largest, and that.
    squared: "tuple[Batch, float] | None" = None

    def __init__(
        self, given: Paired, refuse: bool, arrays: Mapping[str, Any], groups: Factors | None = None
    ) -> None:
        """`arrays` have the shapes and dtypes of the arguments.

        `groups` takes the place of the keys, and some of them may then be empty.
        """
        self.name, self.refuse, self.is_pandas = next(iter(arrays)), refuse, given.is_pandas
        self.dtype: np.dtype[Any] = arrays[self.name].dtype
        shapes = {name: array.shape for name, array in arrays.items()}
        self.layout = layout = layout_of(given.axis, **shapes)
        self.shape, self.n_columns = layout.batch, layout.n_problems
        self.axes = (UNNAMED,) * len(self.shape)
        if self.shape and len(given.axes) == len(layout.shape):
            self.axes = tuple(map(Axis.kept, map(given.axes.__getitem__, layout.order), self.shape))
        if given.keys:
            is_table = any(each.kind == "column" for each in given.axes)  # its keys run along rows
            groups = groups_of(given.keys, layout.shape, layout.axes, is_table)
            groups = groups._replace(codes=np.broadcast_to(groups.codes, layout.along).ravel())
        if groups:
            self.groups = groups  # with one flat code for each sample
            if not len(groups.labels):
                raise ValueError("by has no groups: it is empty, or each sample lacks a key")
            self.shape = len(groups.labels), *self.shape
            self.axes = Axis(None, groups.labels, "group", given.titles), *self.axes
        self.count = math.prod(self.shape)
        self.invalid = np.zeros(self.count, bool)

    def results(self, task: Task) -> Iterator[tuple[Rows, Results]]:
        """Of some problems at a time, and at least once."""
        raise NotImplementedError

    def make_whole(self, at_any_size: bool = False) -> None:
        """Bring each problem's samples together, by default only if that beats merging."""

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

    def for_each(self, name: str, values: Array) -> Array:
        """A flat array of values that broadcast against the problems."""
        try:
            shape = (1,) * (values.ndim - len(self.shape)) + self.shape
            return np.broadcast_to(values, shape).ravel()
        except ValueError:
            raise ValueError(
                f"{name} has shape {values.shape}, but needs one value for each problem, and those "
                f"have shape {self.shape}"
            ) from None

    def norms(self, totals: "Callable[[Batch], Array]") -> Array | None:
        """Of survey weights, the root sum of squares, given a pass that adds weights up."""
        if not self.squared:
            return None
        with np.errstate(over="ignore", under="ignore"):
            return np.asarray(self.squared[1] * np.sqrt(totals(self.squared[0])))

    def describe(self, problem: Any) -> str:
        places = zip(self.axes, np.unravel_index(problem, self.shape), strict=True)
        text, free = "", []
        for axis, place in places:
            if axis.kind != "label" and axis.labels is not None:
                text += f"{axis.kind} {axis.labels.tolist()[place]!r} of "
            else:
                free.append(str(place))
        if not free:
            return text + self.name
        if self.layout.axes == (0,) and len(self.layout.batch) == 1:
            return f"{text}column {free[0]} of {self.name}"
        for a in self.layout.axes:
            free.insert(a, ":")
        return f"{text}{self.name}[{', '.join(free)}]"

    def warn(self, affected: Array, fault: str, category: type[Warning] = UserWarning) -> None:
        """Once, of the valid problems that are affected. `fault` follows the name of the first."""
        if np.count_nonzero(affected) and (count := (affected := affected & ~self.invalid).sum()):
            among = f" That holds of {count} of {self.count} problems." * bool(self.shape)
            warn(f"{self.describe(affected.argmax())} {fault}.{among}", category)

    def reject(self, bad: Array, reason: Callable[[int], str], rows: Rows = slice(None)) -> None:
        """Mark those of `rows` that are not 0 in `bad`, or raise the first one's `reason`."""
        if not np.count_nonzero(bad):
            return
        if self.refuse:
            first = int(bad.nonzero()[0][0])
            problem = self.describe(np.arange(self.count)[rows][first])
            raise ValueError(f"cannot fit {problem}: {reason(first)}{NAN_HINT}")
        self.invalid[rows] |= bad != 0
