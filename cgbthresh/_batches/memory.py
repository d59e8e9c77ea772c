"""Dense, grouped and sparse samples in memory, each as blocks of Ragged samples."""

import math
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from .. import _backend
from .._blocks import boxes
from .._inputs.arrays import as_operand
from .._inputs.factorize import Factors
from .._inputs.pairing import Paired
from .._inputs.sparse import Entries, entries_of
from .._math.moments import totals_of
from .._math.runs import even_offsets, offsets_of, spans
from .._types import Array, Operand, Ragged, Results
from .batch import BLOCK_ELEMENTS, Batch, Rows, Task


class InMemory(Batch):
    def blocks(self, task: Task) -> Iterator[tuple[slice, Ragged]]:
        """At least one."""
        raise NotImplementedError

    def whole(self) -> Ragged:
        """All the samples as one block."""
        raise NotImplementedError

    def results(self, task: Task) -> Iterator[tuple[Rows, Results]]:
        for rows, samples in self.blocks(task):
            known = task.known if rows.stop - rows.start == self.count else task.of(rows).known
            yield rows, task.finish(task.summarise(samples, True, *known), *known)

    def _ragged(self, operands: Mapping[str, Operand], offsets: Array, n_batch: int = 0) -> Ragged:
        codes = operands["y"].values if "y" in operands else None
        return Ragged(operands[self.name], operands.get("weights"), codes, offsets, n_batch)


class Dense(InMemory):
    """The blocks are views of the caller's arrays."""

    _whole: Ragged | None = None

    def __init__(self, given: Paired, refuse: bool) -> None:
        operands = {name: as_operand(name, value) for name, value in given.arguments.items()}
        super().__init__(given, refuse, {name: o.values for name, o in operands.items()})
        if not self.layout.is_arranged:
            operands = {n: o.map(partial(self.layout.arrange, n)) for n, o in operands.items()}
        self._operands = operands

    def _block(self, operands: Mapping[str, Operand]) -> Ragged:
        shape = operands[self.name].values.shape
        n_batch = len(shape) - len(self.layout.axes)
        offsets = even_offsets(math.prod(shape[:n_batch]), self.layout.n_samples)
        return self._ragged(operands, offsets, n_batch=n_batch)

    def whole(self) -> Ragged:
        self._whole = self._whole or self._block(self._operands)
        return self._whole

    def copied(self) -> dict[str, Array]:
        """The samples and any weights as new tables with a row for each problem."""
        shape = self.count, self.layout.n_samples
        return {
            name: (own.values if own.mask is None else own.floats()).copy().reshape(shape)
            for name, own in zip(("x", "weights"), self._operands.values(), strict=False)
        }

    def blocks(self, task: Task) -> Iterator[tuple[slice, Ragged]]:
        size = max(0 if task.is_streamed else self.layout.n_samples, task.least_size)
        most = max(1, BLOCK_ELEMENTS // size)
        if self.count <= most:
            yield slice(0, self.count), self.whole()
            return
        start = 0
        for box in boxes(self.shape, most):
            views = {n: o.map(lambda a, box=box: a[box]) for n, o in self._operands.items()}  # type: ignore[misc]
            block = self._block(views)
            yield slice(start, start := start + len(block.offsets) - 1), block


class Gathered(InMemory):
    """The blocks are copies, in which the samples of each problem have been brought together."""

    _lengths: Array  # of each problem in a block

    def _gather(self, rows: slice, lengths: Array) -> Ragged:
        raise NotImplementedError

    def whole(self) -> Ragged:
        return self._gather(slice(0, self.count), self._lengths)

    def blocks(self, task: Task) -> Iterator[tuple[slice, Ragged]]:
        return self._blocks(task, self._lengths)

    def _blocks(self, task: Task, lengths: Array) -> Iterator[tuple[slice, Ragged]]:
        for rows in spans(np.maximum(lengths, task.least_size), BLOCK_ELEMENTS):
            yield rows, self._gather(rows, lengths[rows])


class Grouped(Gathered):
    """Each group has a problem for each column, which are what the batch would be without them."""

    _kept: list[tuple[slice, Ragged]] | None = None

    def __init__(self, given: Paired, refuse: bool, groups: Factors | None = None) -> None:
        operands = {name: as_operand(name, value) for name, value in given.arguments.items()}
        super().__init__(given, refuse, {name: o.values for name, o in operands.items()}, groups)
        _, sizes, codes = self.groups
        self._tables = {n: o.map(partial(self.layout.as_table, n)) for n, o in operands.items()}
        self._starts = offsets_of(sizes)
        self._order = _backend.active.order_by_code(codes, self._starts)
        self._lengths = np.repeat(sizes, self.n_columns)

    def blocks(self, task: Task) -> Iterator[tuple[slice, Ragged]]:
        """Those of one column take no more room than their order, and so are gathered once."""
        if task.may_skip:
            return self._blocks(task, self._lengths * (task.known[-1] > 0))
        if self.n_columns > 1 or not task.is_repeated:
            return super().blocks(task)
        self._kept = self._kept or list(super().blocks(task))
        return iter(self._kept)

    def _gather(self, rows: slice, lengths: Array) -> Ragged:
        groups, columns = np.divmod(np.arange(rows.start, rows.stop), self.n_columns)
        runs = self._order, self._starts[groups], offsets_of(lengths)

        def taken(table: Array) -> Array:
            return _backend.active.take_runs(table, columns % len(table), *runs, self.threads)

        return self._ragged({n: table.map(taken) for n, table in self._tables.items()}, runs[2])


def by_code(codes: Array, n_groups: int) -> tuple[Array, Array]:
    """The positions of the samples of each group in turn, and where each group's begin."""
    offsets = offsets_of(np.bincount(codes + 1, minlength=n_groups + 1)[1:])
    return _backend.active.order_by_code(codes, offsets), offsets


def _by_group(entries: Entries, codes: Array, n_groups: int) -> Entries:
    """With a problem for each group and, within it, for each problem that there was."""
    n_columns, own = len(entries.starts) - 1, codes[entries.samples].astype(np.intp)
    order, _ = by_code(own, n_groups)
    problems = own * n_columns + np.repeat(np.arange(n_columns), np.diff(entries.starts))
    counts = np.bincount(problems[order], minlength=n_groups * n_columns)
    return Entries(entries.values[order], entries.samples[order], offsets_of(counts))


class Sparse(Gathered):
    """A problem has its stored entries and, for each class, one zero that weighs as the absent."""

    def __init__(self, given: Paired, refuse: bool) -> None:
        (name, matrix), *others = given.arguments.items()
        operands = {other: as_operand(other, value) for other, value in others}
        arrays = {name: matrix} | {other: operand.values for other, operand in operands.items()}
        super().__init__(given, refuse, arrays)
        self._entries, n_samples = entries_of(name, matrix, self.layout.axes), self.layout.n_samples
        if given.keys:
            self._entries = _by_group(self._entries, self.groups.codes, self.shape[0])

        self._vectors = {n: self._vector(n, operand) for n, operand in operands.items()}
        self._totals = np.full((2, 1, 1), float(n_samples))
        if given.keys or operands:
            nothing = np.zeros(n_samples, np.int32)
            codes, n_groups = (self.groups.codes, self.shape[0]) if given.keys else (nothing, 1)
            classes = self._vectors.get("y", nothing)
            weights = self._vectors.get("weights", np.ones(n_samples))
            self._totals = totals_of(
                codes, classes, weights, (n_groups, classes.max(initial=0) + 1)
            )
        self._lengths = np.diff(self._entries.starts) + self._totals.shape[2]

    def _vector(self, name: str, operand: Operand) -> Array:
        """With a value for each sample."""
        table = operand.map(partial(self.layout.as_table, name))
        if len(table.values) != 1 or self.layout.shape != self.layout.shapes[self.name]:
            raise ValueError(
                f"{name} has shape {operand.values.shape}, but beside a sparse {self.name} it must "
                "have one value for each sample, which all problems share"
            )
        return np.asarray((table.values if name == "y" else table.floats())[0])

    def _gather(self, rows: slice, _: Array) -> Ragged:
        starts = self._entries.starts[rows.start : rows.stop + 1]
        entries = slice(starts[0], starts[-1])
        own = {name: v[self._entries.samples[entries]] for name, v in self._vectors.items()}
        x, offsets = Operand(self._entries.values[entries]), starts - starts[0]
        stored = Ragged(
            x, Operand(own["weights"]) if "weights" in own else None, own.get("y"), offsets
        )
        groups = np.arange(rows.start, rows.stop) // self.n_columns
        return _backend.active.with_zeros(stored, self._totals.take(groups, 1))
