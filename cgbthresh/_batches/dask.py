"""Samples in Dask arrays. Each chunk is a batch in memory, and only summaries leave the workers."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np

from .._inputs.arrays import as_operand
from .._inputs.dask import as_dask_array, broadcastable, tree_reduce
from .._inputs.factorize import Factors
from .._inputs.pairing import Paired
from .._math.runs import spans
from .._types import LONG_PROBLEM, Array, AxisLike, Results
from .batch import Batch, Rows, Task
from .memory import Dense, Grouped, InMemory, by_code

_SHUFFLED_ELEMENTS = 1 << 22  # that one task gets, unless a single group has more
_SKETCHED_ELEMENTS = 1 << 15  # about what the summary of one group in one chunk takes
_CODES = "by"

Chunk = dict[str, Array]  # of each argument


class Part(NamedTuple):
    """Some problems, and the delayed chunks that hold their samples."""

    rows: Array
    chunks: list[Any]
    open: Callable[[Chunk], InMemory]


def _own(task: Task, part: Part) -> Task:
    """For a worker. It is a copy, since arrays may arrive unaligned."""
    return deepcopy(task.of(part.rows))


def _compute(task: Task, part: Part, chunk: Chunk) -> list[tuple[Rows, Results]]:
    return list(part.open(chunk).results(_own(task, part)))


def _summarise(task: Task, part: Part, chunk: Chunk) -> Any:
    task = _own(task, part)
    return task.summarise(part.open(chunk).whole(), False, *task.known)


def _merge(task: Task, part: Part, summaries: list[Any]) -> Any:
    return task.merge(summaries, *_own(task, part).known)


def _finish(task: Task, part: Part, summaries: list[Any]) -> list[tuple[Rows, Results]]:
    """It merges them here, since a summary may arrive unaligned."""
    task = _own(task, part)
    return [(slice(None), task.finish(task.merge(summaries, *task.known), *task.known))]


def _delayed_results(task: Any, part: Part) -> Any:
    chunks, own = part.chunks, dask.delayed(part._replace(chunks=[]), traverse=False)
    if len(chunks) == 1:
        return dask.delayed(_compute)(task, own, chunks[0])
    found = [dask.delayed(_summarise)(task, own, chunk) for chunk in chunks]
    found = tree_reduce(partial(dask.delayed(_merge), task, own), found)
    return dask.delayed(_finish)(task, own, found)


def _chunk(names: list[str], *arrays: Array) -> Chunk:
    return dict(zip(names, arrays, strict=True))


def _chunks(arrays: dict[str, Any]) -> Array:
    """Delayed, and laid out like the arrays' own, which agree or broadcast.

    They come from one array, since each of several would rerun the tasks that they share.
    """
    axes = tuple(range(next(iter(arrays.values())).ndim))
    pairs = [item for array in arrays.values() for item in (array, axes)]
    meta = np.empty((0,) * len(axes))
    both = da.blockwise(partial(_chunk, list(arrays)), axes, *pairs, align_arrays=False, meta=meta)
    return np.asarray(both.to_delayed())


def _as_arrays(given: Paired) -> dict[str, Any]:
    return {name: as_dask_array(name, value) for name, value in given.arguments.items()}


class Lazy(Batch):
    is_split = True
    threads = 1  # Dask's workers already fill the cores

    def _parts(self) -> list[Part]:
        raise NotImplementedError

    def results(self, task: Task) -> Iterator[tuple[Rows, Results]]:
        parts, shared = self._parts(), dask.delayed(task, traverse=False)
        done = dask.compute(*(_delayed_results(shared, part) for part in parts))
        for part, blocks in zip(parts, done, strict=True):
            for rows, results in blocks:
                # What comes from a worker may be unaligned or read-only.
                yield part.rows[rows], {name: array.copy() for name, array in results.items()}


def _open_dense(axes: AxisLike, chunk: Chunk) -> Dense:
    if next(iter(chunk.values())).ndim == 1 and any(array.size != 1 for array in chunk.values()):
        # A number was given one axis like the rest, but only a 1-D argument must have every sample.
        chunk = {name: a.reshape(()) if a.size == 1 else a for name, a in chunk.items()}
    return Dense(Paired(chunk, axes), refuse=False)


class LazyDense(Lazy):
    def __init__(self, given: Paired, refuse: bool) -> None:
        super().__init__(given, refuse, arrays := _as_arrays(given))
        layout = self.layout
        axes = tuple(range(len(layout.shape)))
        shaped = (broadcastable(a).reshape(layout.shapes[n]) for n, a in arrays.items())
        pairs = [item for array in shaped for item in (array, axes)]
        self._chunks, unified = da.unify_chunks(*pairs)
        self._arrays = dict(zip(arrays, unified, strict=True))
        self.is_split = any(len(self._chunks[a]) > 1 for a in layout.axes)

    def make_whole(self, at_any_size: bool = False) -> None:
        """The summaries of short problems would be as large as their samples."""
        if self.is_split and (at_any_size or self.layout.n_samples <= LONG_PROBLEM):
            self.is_split = False
            whole = tuple(-1 if a in self.layout.axes else "auto" for a in sorted(self._chunks))
            self._chunks = dict(enumerate(da.empty(self.layout.shape, chunks=whole).chunks))
            self._arrays = {
                name: array.rechunk({a: c for a, c in self._chunks.items() if array.shape[a] > 1})
                for name, array in self._arrays.items()
            }

    def _parts(self) -> list[Part]:
        layout, parts = self.layout, []
        blocks, numbers = _chunks(self._arrays).transpose(layout.order), np.arange(self.count)
        bounds = [np.cumsum([0, *self._chunks[a]]) for a in layout.order[: len(self.shape)]]
        for outer in np.ndindex(blocks.shape[: len(bounds)]):
            box = tuple(slice(b[i], b[i + 1]) for b, i in zip(bounds, outer, strict=True))
            rows, chunks = (
                np.ravel(numbers.reshape(self.shape)[box]),
                list(blocks[*outer, ...].flat),
            )
            parts.append(Part(rows, chunks, partial(_open_dense, layout.axes)))
        return parts


def _open_groups(groups: slice, chunk: Chunk) -> Grouped:
    """With all of these groups, whether or not the chunk has samples of them."""
    keys, codes = np.arange(groups.start, groups.stop), chunk[_CODES][0] - groups.start
    sizes = np.bincount(codes + 1, minlength=len(keys) + 1)[1:]
    arguments = {name: table for name, table in chunk.items() if name != _CODES}
    problems = Grouped(Paired(arguments, 1), False, Factors(keys, sizes, codes))
    problems.threads = Lazy.threads
    return problems


def _split(bounds: list[int], chunk: Chunk) -> list[Chunk]:
    """The samples of each range of groups."""
    order, offsets = by_code(chunk[_CODES][0], bounds[-1])
    tables = {n: a if n in ("y", _CODES) else as_operand(n, a).floats() for n, a in chunk.items()}
    return [
        {name: table[:, order[start:stop]] for name, table in tables.items()}
        for start, stop in pairwise(offsets[bounds])
    ]


def _joined(pieces: list[Chunk]) -> Chunk:
    return {name: np.hstack([piece[name] for piece in pieces]) for name in pieces[0]}


class LazyGrouped(Lazy):
    """A chunk holds tables with a column for each sample, and the codes of the groups."""

    def __init__(self, given: Paired, refuse: bool) -> None:
        super().__init__(given, refuse, arrays := _as_arrays(given))
        tables = {n: self.layout.as_table(n, broadcastable(array)) for n, array in arrays.items()}
        tables[_CODES] = da.asarray(self.groups.codes)[None]
        x = tables[self.name]
        lengths = (x if x.numblocks[0] == 1 else x.rechunk((-1, "auto"))).chunks[1]
        chunks = _chunks({name: table.rechunk((-1, lengths)) for name, table in tables.items()})
        self._own_parts = [self._part(slice(0, self.shape[0]), list(chunks.flat))]

    def _part(self, groups: slice, chunks: list[Any]) -> Part:
        rows = np.arange(groups.start * self.n_columns, groups.stop * self.n_columns)
        return Part(rows, chunks, partial(_open_groups, groups))

    def _parts(self) -> list[Part]:
        return self._own_parts

    def make_whole(self, at_any_size: bool = False) -> None:
        """By a shuffle, unless a group is too large and the groups are few enough to sketch."""
        chunks, elements = self._own_parts[0].chunks, self.groups.counts * self.n_columns
        is_too_large = elements.max() > max(_SHUFFLED_ELEMENTS, _SKETCHED_ELEMENTS * self.count)
        if len(chunks) == 1 or (is_too_large and not at_any_size):
            return
        ranges = list(spans(elements, _SHUFFLED_ELEMENTS))
        split = dask.delayed(partial(_split, [0, *(r.stop for r in ranges)]), nout=len(ranges))
        pieces = zip(ranges, *map(split, chunks), strict=True)
        self._own_parts = [self._part(r, [dask.delayed(_joined)(own)]) for r, *own in pieces]
