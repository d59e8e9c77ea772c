"""Problems of unequal sizes, given to a task as blocks of like size that are padded with NaN."""

from collections.abc import Iterator, Mapping

import numpy as np

from ..._inputs.pairing import Paired
from ..._types import Array
from .samples import Batch, Combine, Rows, Samples, Task, gathered

_BLOCK_ELEMENTS = 1 << 20
_LEAST_WIDTH = 32  # shorter problems share a block, which costs more to start than to pad
_MOST_PADDING = 2  # a block's width over the size of its shortest problem


def _blocks(sizes: Array) -> Iterator[Array]:
    """The numbers of the problems in each. There is one even for no problems."""
    order = np.argsort(sizes, kind="stable")
    widths, stop = np.maximum(sizes[order], _LEAST_WIDTH), len(order)
    if not stop:
        yield order
    while stop:
        width = widths[stop - 1]
        start = widths.searchsorted(width // _MOST_PADDING)
        start = max(start, stop - max(1, _BLOCK_ELEMENTS // width))
        yield np.sort(order[start:stop])
        stop = start


def stable_order(codes: Array, count: int) -> Array:
    """Of codes from -1 to below `count`. NumPy sorts narrow integers in linear time."""
    return np.argsort(codes.astype(np.min_scalar_type(-count - 1)), kind="stable")


def runs(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Which cells of a table are filled if each row holds a run, and the positions in them."""
    steps = np.arange(lengths.max(initial=1))
    filled = steps < lengths[:, None]
    return filled, (starts[:, None] + steps)[filled]


def padded(filled: Array, columns: Mapping[str, Array]) -> dict[str, Array]:
    """Tables of samples, codes or weights. What is not filled is missing."""
    tables = {}
    for name, values in columns.items():
        tables[name] = np.full(filled.shape, np.int32(-1) if name == "y" else np.nan)
        tables[name][filled] = values
    return tables


class Ragged(Batch):
    sizes: Array

    def _tables(self, problems: Array) -> dict[str, Array]:
        """The arguments of their Samples, with a row for each."""
        raise NotImplementedError

    def reduce(self, task: Task, combine: Combine | None = None, rows: Rows = ()) -> list[Array]:
        owners, results = list(_blocks(self.sizes)), []
        for own in owners:
            part = Samples(Paired(self._tables(own), 1), refuse=False)
            results.append(task(part, *(array[own] for array in rows)))
            self.adopt(own, part.invalid, part.complaint)
        return gathered(owners, results)
