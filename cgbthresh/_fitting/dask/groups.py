"""Samples in Dask arrays, with a problem for each group of them."""

import math
from functools import partial
from itertools import pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np

from ..._inputs.arrays import as_operand
from ..._inputs.dask import as_dask_array, broadcastable
from ..._inputs.keys import Groups
from ..._inputs.pairing import Paired
from ..._types import Array
from ..data.groups import GroupedSamples, groups_along
from ..data.ragged import stable_order
from ..data.samples import Batch, Combine, Layout, Rows, Task, gathered
from .samples import combine_chunks, tree

_SHUFFLED_ELEMENTS = 1 << 22  # that one task gets, unless a single group has more
_SKETCHED_ELEMENTS = 1 << 15  # about what the summary of one group in one chunk takes

# The arguments of a fit as tables with a column for each sample, and the codes of the groups.
Chunk = dict[str, Array]
_CODES = "by"


def _split(bounds: Array, chunk: Chunk) -> list[Chunk]:
    """The samples of each range of groups."""
    codes = chunk[_CODES][0]
    order = stable_order(codes, int(bounds[-1]))
    tables = {n: a if n in ("y", _CODES) else as_operand(n, a).floats() for n, a in chunk.items()}
    return [
        {name: table[:, order[start:stop]] for name, table in tables.items()}
        for start, stop in pairwise(codes[order].searchsorted(bounds))
    ]


def _joined(pieces: list[Chunk]) -> Chunk:
    return {name: np.hstack([piece[name] for piece in pieces]) for name in pieces[0]}


def _on_chunk(task: Task, first: int, stop: int, chunk: Chunk, rows: Rows) -> Any:
    """For the groups from `first` to `stop`, whether or not the chunk has samples of them."""
    arguments = {name: table for name, table in chunk.items() if name != _CODES}
    codes = chunk[_CODES][0] - first
    groups = Groups(
        np.arange(first, stop), np.bincount(codes + 1, minlength=stop - first + 1)[1:], codes
    )
    problems = GroupedSamples(Paired(arguments, 1), False, groups)
    return problems.reduce(task, None, rows), problems.invalid, problems.complaint


class DaskGroups(Batch):
    """A pass sums up each chunk by group, until the groups have been made whole by a shuffle."""

    is_lazy = True

    def __init__(self, given: Paired, refuse: bool) -> None:
        arrays = {name: as_dask_array(name, value) for name, value in given.arguments.items()}
        layout = Layout({n: array.shape for n, array in arrays.items()}, given.axis)
        keys, self._counts, codes = groups_along(given, layout)
        codes = da.asarray(codes)
        super().__init__(given, layout, refuse, arrays, keys)
        self._n_columns = math.prod(layout.batch)
        self.sizes = np.repeat(self._counts, self._n_columns)

        tables = {n: layout.as_table(n, broadcastable(array)) for n, array in arrays.items()}
        tables[_CODES] = codes[None]
        x = tables[self.name]
        lengths = (x if x.numblocks[0] == 1 else x.rechunk((-1, "auto"))).chunks[1]
        pieces = (table.rechunk((-1, lengths)).to_delayed()[0] for table in tables.values())
        self._chunks = [dict(zip(tables, own, strict=True)) for own in zip(*pieces, strict=True)]
        self._ranges: list[tuple[int, int]] | None = None  # of the groups in each chunk, if whole

    def make_whole(self) -> bool:
        """It does, unless a group is too large and the groups are few enough to be summed up."""
        if self._ranges is not None:
            return True
        elements = self._counts * self._n_columns
        if elements.max() > max(_SHUFFLED_ELEMENTS, _SKETCHED_ELEMENTS * len(self.invalid)):
            return False
        owners = (elements.cumsum() - elements) // _SHUFFLED_ELEMENTS
        bounds = np.r_[np.unique(owners, return_index=True)[1], len(elements)]
        split = dask.delayed(partial(_split, bounds), nout=len(bounds) - 1)
        pieces = zip(*map(split, self._chunks), strict=True)
        self._chunks = [dask.delayed(_joined)(list(own)) for own in pieces]
        self._ranges = list(pairwise(bounds.tolist()))
        return True

    def reduce(self, task: Task, combine: Combine | None = None, rows: Rows = ()) -> list[Array]:
        ranges = self._ranges or [(0, len(self._counts))]
        chunks = [[chunk] for chunk in self._chunks] if self._ranges else [self._chunks]
        owners, pending = [], []
        for (first, stop), own in zip(ranges, chunks, strict=True):
            owners.append(np.arange(first * self._n_columns, stop * self._n_columns))
            share = dask.delayed([array[owners[-1]] for array in rows])
            pieces = [dask.delayed(_on_chunk)(task, first, stop, chunk, share) for chunk in own]
            pending.append(tree(pieces, partial(combine_chunks, combine)))  # type: ignore[arg-type]
        results, invalid, complaints = zip(*dask.compute(*pending), strict=True)
        for news in zip(owners, invalid, complaints, strict=True):
            self.adopt(*news)
        return gathered(owners, results)
