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
from ..._inputs.labels import AxisLabels
from ..._inputs.pairing import Paired
from ..._inputs.validity import breaks, fault
from ..._models.names import names_of
from ..._types import Array, Axis, Operand, Shape

# Arrays with a row for each problem.
Rows = Sequence[Array]
# From some problems' Samples and their share of any Rows, to results for those problems.
Task = Callable[..., Rows]
# From the results of parts that hold the same problems, to theirs.
Combine = Callable[[list[Any]], Rows]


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

    def arrange(self, name: str, array: Array) -> Array:
        """A view with the shape batch + samples."""
        return np.broadcast_to(array.reshape(self.shapes[name]), self.shape).transpose(self.order)


class Batch:
    """The problems of one call, in C order, and which of them are invalid."""

    dtype: np.dtype[Any]  # of the samples
    may_have_fractions: bool  # whether the type of the weights allows them

    def __init__(self, given: Paired, layout: Layout, refuse: bool) -> None:
        self.name, self.layout, self.refuse = next(iter(given.arguments)), layout, refuse
        self.batch, self.n_samples = layout.batch, math.prod(layout.samples)
        self.sizes: int | Array = self.n_samples  # of each problem
        self.invalid = np.zeros(math.prod(self.batch), bool)
        self.complaint: tuple[int, str] | None = None  # the first problem rejected, and why
        labels = given.labels if len(given.labels) == len(layout.shape) else ()
        self.names = names_of(
            [labels[a] if labels else AxisLabels() for a in layout.order[: len(self.batch)]],
            self.batch,
            of_columns=given.is_table and layout.axes == (0,) and len(self.batch) == 1,
        )

    def reduce(self, task: Task, combine: Combine | None = None, rows: Rows = ()) -> list[Array]:
        """One pass over the samples. `combine` is not needed if the problems are whole."""
        raise NotImplementedError

    def make_whole(self) -> bool:
        """Give each problem to one task if memory allows, and return whether it does."""
        return True

    def threads_for_task(self, threads: int | None) -> int | None:
        return threads

    def describe(self, problem: int) -> str:
        if self.names and self.names[0].of_columns and (keys := self.names[0].keys) is not None:
            return f"column {keys.tolist()[problem]!r} of {self.name}"
        if not self.batch:
            return self.name
        if self.layout.axes == (0,) and len(self.batch) == 1:
            return f"column {problem} of {self.name}"
        index = iter(np.unravel_index(problem, self.batch))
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


class Samples(Batch):
    """Samples in memory, as views of shape batch + samples."""

    def __init__(self, given: Paired, refuse: bool) -> None:
        """The arguments are the samples, perhaps the codes `y`, and perhaps weights."""
        operands = {name: as_operand(name, value) for name, value in given.arguments.items()}
        layout = Layout({name: o.values.shape for name, o in operands.items()}, given.axis)
        super().__init__(given, layout, refuse)
        arranged = {name: o.map(partial(layout.arrange, name)) for name, o in operands.items()}
        self.x = arranged.pop(self.name)
        self.dtype = self.x.values.dtype
        self.codes = arranged.pop("y").values if "y" in arranged else None
        self.weights = next(iter(arranged.values()), None)
        self.may_have_fractions = bool(self.weights and self.weights.values.dtype.kind == "f")
        for name in arranged:
            self._check_weights(name, operands[name])

    def _check_weights(self, name: str, weights: Operand) -> None:
        if found := fault(name, weights, "weight"):
            bad = breaks("weight", weights)
            if self.refuse:  # name the problem that holds the weight that is named
                bad.flat[bad.argmax() + 1 :] = False
            reason = found if self.refuse else "a weight is negative or infinite"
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
