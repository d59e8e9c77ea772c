"""A batch of fitting problems: how the arrays line up, and how a bad problem is named."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..._blocks import boxes, piece
from ..._inputs.arrays import as_operand, broadcast_shape
from ..._inputs.axes import sample_axes
from ..._inputs.faults import Fault
from ..._inputs.keys import titles_of
from ..._inputs.labels import AxisLabels
from ..._inputs.pairing import Paired
from ..._inputs.validity import breaks, fault
from ..._models.names import names_of, with_groups
from ..._types import Array, Axis, Operand, Shape

BAD_WEIGHT = "a weight is negative or infinite"

# Arrays with a row for each problem.
Rows = Sequence[Array]
# From some problems' Samples and their share of any Rows, to results for those problems.
Task = Callable[..., Rows]
# From the results of parts that hold the same problems, to theirs.
Combine = Callable[[list[Any]], Rows]


def _joined(parts: Rows) -> Array:
    """Tables that are narrower than the widest are padded with 0, as a Histogram's rows are."""
    if parts[0].ndim == 2 and len(widths := {part.shape[1] for part in parts}) > 1:
        parts = [np.pad(part, [(0, 0), (0, max(widths) - part.shape[1])]) for part in parts]
    return np.concatenate(parts)


def gathered(owners: Sequence[Array], results: Sequence[Rows]) -> list[Array]:
    """In the order of the batch, from the results for the problems with each of these numbers."""
    order = np.argsort(np.concatenate(owners))
    return [_joined(parts)[order] for parts in zip(*results, strict=True)]


class Layout:
    """Which axes of the arguments hold samples, and which the batch."""

    def __init__(self, shapes: Mapping[str, Shape], axis: Axis) -> None:
        ndim = max(map(len, shapes.values()))
        self.axes = sample_axes(axis, ndim)
        if ndim and not self.axes:
            raise ValueError("axis is empty, and must name the axes that hold samples")
        self.order = [a for a in range(ndim) if a not in self.axes] + list(self.axes)
        whole = {name: shape for name, shape in shapes.items() if len(shape) == ndim}
        lengths = [max(shape[a] for shape in whole.values()) for a in range(ndim)]
        along = tuple(length if a in self.axes else 1 for a, length in enumerate(lengths))
        self.shapes = {}  # of each argument, with all the axes
        for name, shape in shapes.items():
            if len(shape) == 1 and shape[0] != math.prod(along):
                other = next(n for n, s in whole.items() if s != shape)
                raise ValueError(
                    f"{name} has {shape[0]} samples, but {other}, of shape {whole[other]}, has "
                    f"{math.prod(whole[other][a] for a in self.axes)} along axis={axis}"
                )
            self.shapes[name] = along if len(shape) == 1 else (1,) * (ndim - len(shape)) + shape
        self.shape = broadcast_shape(self.shapes)
        self.batch = tuple(self.shape[a] for a in self.order[: ndim - len(self.axes)])
        self.samples = tuple(self.shape[a] for a in self.axes)
        self.along = tuple(n if a in self.axes else 1 for a, n in enumerate(self.shape))

    def as_table(self, name: str, array: Any) -> Any:
        """With a row of samples for each problem, or one that all share; lazy for a lazy array."""
        own = self.shapes[name]
        is_shared = all(own[a] == 1 for a in self.order[: len(self.batch)])
        array = np.broadcast_to(array.reshape(own), self.along if is_shared else self.shape)
        shape = 1 if is_shared else math.prod(self.batch), math.prod(self.samples)
        return array.transpose(self.order).reshape(shape)

    def arrange(self, name: str, array: Array) -> Array:
        """A view with the shape batch + samples."""
        return np.broadcast_to(array.reshape(self.shapes[name]), self.shape).transpose(self.order)


class Batch:
    """The problems of one call, in C order, and which of them are invalid."""

    is_lazy = False

    def __init__(
        self,
        given: Paired,
        layout: Layout,
        refuse: bool,
        arrays: Mapping[str, Any],
        groups: Array | None = None,
    ) -> None:
        """`arrays` have the dtypes of the arguments. Any `groups` are a new first axis."""
        self.name, self.layout, self.refuse = next(iter(given.arguments)), layout, refuse
        self.dtype: np.dtype[Any] = arrays[self.name].dtype
        weights = [array for name, array in arrays.items() if name not in (self.name, "y")]
        self.weighted = bool(weights)
        self.may_have_fractions = any(array.dtype.kind not in "biu" for array in weights)
        self.batch, self.n_samples = layout.batch, math.prod(layout.samples)
        self.sizes: int | Array = self.n_samples  # of each problem
        labels = given.labels if len(given.labels) == len(layout.shape) else ()
        self.names = names_of(
            [labels[a] if labels else AxisLabels() for a in layout.order[: len(self.batch)]],
            self.batch,
            of_columns=given.is_table and layout.axes == (0,) and len(self.batch) == 1,
        )
        self.groups, self.columns = groups, next((n.keys for n in self.names if n.of_columns), None)
        if groups is not None:
            if not len(groups):
                raise ValueError("by has no groups: it is empty, or each sample lacks a key")
            self.batch = len(groups), *self.batch
            self.names = with_groups(groups, titles_of(given.keys), self.names, self.batch)
        self.invalid = np.zeros(math.prod(self.batch), bool)
        self.complaint: tuple[int, str] | None = None  # the first problem rejected, and why

    def reduce(self, task: Task, combine: Combine | None = None, rows: Rows = ()) -> list[Array]:
        """One pass over the samples. `combine` is not needed if the problems are whole."""
        raise NotImplementedError

    def make_whole(self) -> bool:
        """Give each problem to one task if memory allows, and return whether it does."""
        return True

    def threads_for_task(self, threads: int | None) -> int | None:
        """Dask's workers already fill the cores."""
        return threads or (1 if self.is_lazy else None)

    def describe(self, problem: int) -> str:
        if self.groups is None:
            return self._describe_samples(problem)
        group, problem = divmod(problem, math.prod(self.layout.batch))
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

    def reject(
        self, bad: Array, reason: Callable[[int], str | Fault], rows: slice = slice(0, None)
    ) -> None:
        """Mark those of `rows` that are `bad`, or raise for the first with its `reason`."""
        if self.complaint is None and bad.any():
            first = int(bad.argmax())
            if self.refuse:
                raise self.error(rows.start + first, reason(first))
            self.complaint = rows.start + first, str(reason(first))
        self.invalid[rows] |= bad

    def adopt(self, own: Array, invalid: Array, complaint: tuple[int, str] | None) -> None:
        """Reject what a part has, whose problems have the numbers `own` here."""
        if complaint:
            first = int(own[complaint[0]])
            self.reject(np.ones(1, bool), lambda _: complaint[1], slice(first, first + 1))
            self.invalid[own] |= invalid


class Samples(Batch):
    """Samples in memory, as views of shape batch + samples."""

    def __init__(self, given: Paired, refuse: bool) -> None:
        """The arguments are the samples, perhaps the codes `y`, and perhaps weights."""
        operands = {name: as_operand(name, value) for name, value in given.arguments.items()}
        layout = Layout({name: o.values.shape for name, o in operands.items()}, given.axis)
        super().__init__(given, layout, refuse, {name: o.values for name, o in operands.items()})
        arranged = {name: o.map(partial(layout.arrange, name)) for name, o in operands.items()}
        self.x = arranged.pop(self.name)
        self.codes = arranged.pop("y").values if "y" in arranged else None
        self.weights = next(iter(arranged.values()), None)
        for name in arranged:
            self._check_weights(name, operands[name])

    def _check_weights(self, name: str, weights: Operand) -> None:
        if found := fault(name, weights, "weight"):
            bad = breaks("weight", weights)
            if self.refuse:  # name the problem that holds the weight that is named
                bad.flat[bad.argmax() + 1 :] = False
            reason = found if self.refuse else BAD_WEIGHT
            over_samples = tuple(range(len(self.batch), len(self.layout.shape)))
            self.reject(self.layout.arrange(name, bad).any(over_samples).ravel(), lambda _: reason)

    def reduce(self, task: Task, combine: Combine | None = None, rows: Rows = ()) -> list[Array]:
        return list(task(self, *rows))

    def blocks(self, most: int) -> Iterator[tuple[slice, Operand, Operand | None]]:
        """Rows of at most about `most` problems, with views of their samples and weights."""
        start, shape = 0, self.x.values.shape
        for box in boxes(self.batch, max(1, most)) if self.invalid.size else ():
            x = piece(self.x, shape, box)
            count = math.prod(x.values.shape[: x.values.ndim - len(self.layout.samples)])
            yield slice(start, start + count), x, self.weights and piece(self.weights, shape, box)
            start += count
