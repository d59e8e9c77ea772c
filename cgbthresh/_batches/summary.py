"""What is kept of problems whose samples have gone, and the batch that it makes."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._inputs.axes import Axis
from .._inputs.pairing import Paired
from .._math.runs import spans
from .._types import Array, Results, Shape, Sketches
from .batch import BLOCK_ELEMENTS, Batch, Rows, Task
from .memory import Dense
from .sketches import merged, sketches_of, taken, total_weights

_MOST_WAITING = 1 << 18  # samples or values, unless the sketch itself has more
_LEAST_PART = 1 << 9  # that a part counts for, which bounds their number

# Samples that have not been sketched yet are "x" and any "weights", with a row for each problem.
_Part: TypeAlias = Sketches | dict[str, Array]


class Summary(NamedTuple):
    """A merger costs as much as all that it joins, so parts wait until they are worth one."""

    parts: tuple[_Part, ...]
    shape: Shape
    axes: tuple[Axis, ...]
    dtype: np.dtype[Any]  # of the samples
    edges: Array | None  # of a histogram, in one row or in one for each problem
    norms: Array | None  # of survey weights, as a Batch gives them
    has_size: bool
    n_waiting: int = 0  # in the parts after the first

    def sketches(self, threads: int | None = None) -> Sketches:
        """Of all the parts. They stay as they are, so that a look changes no later result."""
        found = [part for part in self.parts if isinstance(part, Sketches)]
        for names in ["x"], ["x", "weights"]:
            if own := [part for part in self.parts if type(part) is dict and list(part) == names]:
                joined = {name: np.concatenate([part[name] for part in own], 1) for name in names}
                samples = Dense(Paired(joined, 1), False)
                samples.threads = threads
                found.append(sketches_of(samples))
        return merged(found, threads) if len(found) > 1 else found[0]

    def in_order(self, rows: Array) -> "Summary":
        """With these problems of its own, in this order."""
        flat, edges, norms = rows.ravel(), self.edges, self.norms
        return self._replace(
            parts=(taken(self.sketches(), flat),),
            n_waiting=0,
            edges=edges if edges is None or len(edges) == 1 else edges[flat],
            norms=None if norms is None else norms[flat],
        )

    def plus(self, other: "Summary") -> "Summary":
        """Of the same problems."""
        norms = self.norms
        if norms is not None:
            with np.errstate(over="ignore"):
                norms = np.hypot(norms, other.norms)  # type: ignore[arg-type]
        both = Summary(
            self.parts + other.parts,
            self.shape,
            self.axes,
            np.promote_types(self.dtype, other.dtype),
            self.edges,
            norms,
            self.has_size and other.has_size,
            self.n_waiting + other.n_waiting + max(_size(other.parts[0]), _LEAST_PART),
        )
        is_due = both.n_waiting > _MOST_WAITING and both.n_waiting > _size(self.parts[0])
        return both._replace(parts=(both.sketches(),), n_waiting=0) if is_due else both


def _size(part: _Part) -> int:
    return (part.values if isinstance(part, Sketches) else part["x"]).size


def summary_of(problems: Batch) -> Summary:
    is_small = problems.count * problems.layout.n_samples <= _MOST_WAITING
    part = problems.copied() if is_small and isinstance(problems, Dense) else sketches_of(problems)
    norms = problems.norms(lambda batch: total_weights(sketches_of(batch)))
    own = problems.shape, problems.axes, problems.dtype, problems.edges
    return Summary((part,), *own, norms, problems.has_size)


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
        if (summary := sketch._summary) is None:
            raise ValueError(f"{name} is an empty Sketch: add samples to it first")
        self.summary: Summary = summary
        no_samples = np.empty((*summary.shape, 0), summary.dtype)
        super().__init__(given._replace(axis=-1), refuse, {name: no_samples})
        self.axes, self.edges, self.has_size = summary.axes, summary.edges, summary.has_size

    def results(self, task: Task) -> Iterator[tuple[Rows, Results]]:
        sketches, may_be_counts = self.summary.sketches(self.threads), self._has_whole_bins()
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
