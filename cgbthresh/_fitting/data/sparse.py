"""A sparse matrix as problems of its stored entries, and one zero that counts for the absent."""

import math
from functools import partial

import numpy as np

from ..._inputs.arrays import as_operand
from ..._inputs.pairing import Paired
from ..._inputs.sparse import Entries, entries_of
from ..._inputs.validity import breaks
from ..._types import Array, Operand
from .groups import groups_along
from .ragged import Ragged, padded, runs, stable_order
from .samples import BAD_WEIGHT, Layout


def _by_group(entries: Entries, codes: Array, n_groups: int) -> Entries:
    """With a problem for each group and, within it, for each problem that there was."""
    n_columns, own = len(entries.starts) - 1, codes[entries.samples].astype(np.intp)
    order = stable_order(own, n_groups)[np.count_nonzero(own < 0) :]
    problems = own * n_columns + np.repeat(np.arange(n_columns), np.diff(entries.starts))
    counts = np.bincount(problems[order], minlength=n_groups * n_columns)
    return Entries(entries.values[order], entries.samples[order], np.r_[0, counts.cumsum()])


def _totals(rows: Array, classes: Array, weights: Array, shape: tuple[int, int]) -> Array:
    """Of the samples that count, for each row and class: their number, and their weight."""
    counts = (rows >= 0) & (classes >= 0) & (weights > 0)
    cells = rows[counts].astype(np.intp) * shape[1] + classes[counts]
    sums = [np.bincount(cells, own, math.prod(shape)) for own in (None, weights[counts])]
    return np.reshape(sums, (2, *shape))


class SparseSamples(Ragged):
    def __init__(self, given: Paired, refuse: bool) -> None:
        (name, matrix), *others = given.arguments.items()
        operands = {other: as_operand(other, value) for other, value in others}
        arrays = {name: matrix} | {other: operand.values for other, operand in operands.items()}
        layout = Layout({n: array.shape for n, array in arrays.items()}, given.axis)
        groups = groups_along(given, layout) if given.keys else None
        super().__init__(given, layout, refuse, arrays, None if groups is None else groups.keys)
        self._entries = entries_of(name, matrix, layout.axes)
        if groups is not None:
            self._entries = _by_group(self._entries, groups.codes, len(groups.keys))
        self._n_columns = math.prod(layout.batch)

        # These have a value for each sample.
        self._along = {n: self._vector(n, operand) for n, operand in operands.items()}
        self._totals = np.full((2, 1, 1), float(self.n_samples))
        if groups is not None or operands:
            codes = np.zeros(self.n_samples, np.int32) if groups is None else groups.codes
            self._count(codes, 1 if groups is None else len(groups.keys))
        self.sizes = np.diff(self._entries.starts) + self._totals.shape[2]

    def _vector(self, name: str, operand: Operand) -> Array:
        layout = self.layout
        table = operand.map(partial(layout.as_table, name))
        if len(table.values) != 1 or layout.shape != layout.shapes[self.name]:
            raise ValueError(
                f"{name} has shape {operand.values.shape}, but beside a sparse {self.name} it must "
                "have one value for each sample, which all problems share"
            )
        return np.asarray((table.values if name == "y" else table.floats())[0])

    def _count(self, groups: Array, n_groups: int) -> None:
        classes = self._along.get("y", np.zeros(self.n_samples, np.int32))
        weights = self._along.get("weights", np.ones(self.n_samples))
        spoilt = np.isin(np.arange(n_groups), groups[breaks("weight", Operand(weights))])
        self.reject(np.repeat(spoilt, self._n_columns), lambda _: BAD_WEIGHT)
        self._totals = _totals(groups, classes, weights, (n_groups, classes.max(initial=0) + 1))

    def _tables(self, problems: Array) -> dict[str, Array]:
        """Each class has its own zero, after the stored entries."""
        entries, n_classes = self._entries, self._totals.shape[2]
        lengths = self.sizes[problems] - n_classes
        filled, places = runs(entries.starts[problems], lengths)
        stored = {self.name: Operand(entries.values[places]).floats()}
        stored |= {name: values[entries.samples[places]] for name, values in self._along.items()}
        weights = stored.setdefault("weights", np.ones(len(places)))
        shape = len(problems), n_classes
        present = np.array([lengths[:, None]] * 2)
        if self._along:
            rows = np.repeat(np.arange(len(problems)), lengths)
            present = _totals(rows, stored.get("y", np.zeros_like(rows)), weights, shape)
        with np.errstate(invalid="ignore"):
            n_absent, absent = self._totals[:, problems // self._n_columns] - present
        # Where none is absent, the difference of the weights is only their rounding.
        zeros: dict[str, Array] = {
            self.name: np.zeros(1),
            "y": np.arange(n_classes, dtype=np.int32),
            "weights": np.where((n_absent > 0) & (absent > 0), absent, 0),
        }
        return {
            name: np.hstack([table, np.broadcast_to(zeros[name], shape)])
            for name, table in padded(filled, stored).items()
        }
