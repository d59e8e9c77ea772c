"""Samples in memory, with a problem for each group of them."""

import math
from functools import partial

import numpy as np

from ..._inputs.arrays import as_operand
from ..._inputs.keys import Groups, groups_of
from ..._inputs.pairing import Paired
from ..._types import Array, Operand
from .ragged import Ragged, padded, runs, stable_order
from .samples import Layout


def groups_along(given: Paired, layout: Layout) -> Groups:
    """With one flat code for each sample."""
    keys, sizes, codes = groups_of(given.keys, layout.shape, layout.axes, given.is_table)
    return Groups(keys, sizes, np.broadcast_to(codes, layout.along).ravel())


def _taken(operand: Operand, columns: Array, samples: Array) -> Array:
    """From a row of samples for each column, or one for all."""
    if len(operand.values) == 1:
        return operand.map(lambda array: array[0][samples]).floats()
    return operand.map(lambda array: array[columns, samples]).floats()


class GroupedSamples(Ragged):
    """The groups are the first axis of the batch, and what would be the batch are its columns."""

    def __init__(self, given: Paired, refuse: bool, groups: Groups | None = None) -> None:
        """`groups` takes the place of the keys, and some of them may then be empty."""
        operands = {name: as_operand(name, value) for name, value in given.arguments.items()}
        layout = Layout({name: o.values.shape for name, o in operands.items()}, given.axis)
        keys, sizes, codes = groups or groups_along(given, layout)
        super().__init__(given, layout, refuse, {n: o.values for n, o in operands.items()}, keys)
        self._operands = {n: o.map(partial(layout.as_table, n)) for n, o in operands.items()}
        self._order = stable_order(codes, len(keys))
        self._starts = len(codes) - sizes[::-1].cumsum()[::-1]  # those without a key come first
        self._n_columns = math.prod(layout.batch)
        self.sizes = np.repeat(sizes, self._n_columns)

    def _tables(self, problems: Array) -> dict[str, Array]:
        (groups, columns), lengths = np.divmod(problems, self._n_columns), self.sizes[problems]
        filled, places = runs(self._starts[groups], lengths)
        index = np.repeat(columns, lengths), self._order[places]
        return padded(filled, {name: _taken(o, *index) for name, o in self._operands.items()})
