"""Samples in Dask arrays, and passes over them that gather only summaries."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np

from ..._inputs.arrays import as_operand
from ..._inputs.dask import as_dask_array, broadcastable
from ..._inputs.faults import Fault
from ..._inputs.pairing import Paired
from ..._inputs.validity import fault
from ..._types import Array, Axis, Shape
from ..data.samples import Batch, Combine, Layout, Rows, Samples, Task, gathered

_FAN_IN = 8
_MOST_TO_RECHUNK = 1 << 16  # samples in a problem


def added(parts: list[Rows]) -> Rows:
    return [sum(fields[1:], fields[0]) for fields in zip(*parts, strict=True)]


def tree(pieces: list[Any], combine: Callable[[list[Any]], Any]) -> Any:
    """Delayed pieces as one, combined in a fixed order."""
    while len(pieces) > 1:
        groups = (pieces[i : i + _FAN_IN] for i in range(0, len(pieces), _FAN_IN))
        pieces = [dask.delayed(combine)(group) for group in groups]
    return pieces[0]


def _on_chunk(task: Task, axes: Axis, given: dict[str, Any], rows: Rows) -> Any:
    if next(iter(given.values())).ndim == 1 and any(array.size != 1 for array in given.values()):
        # A number was given one axis like the rest, but only a 1-D argument must have every sample.
        given = {name: a.reshape(()) if a.size == 1 else a for name, a in given.items()}
    problems = Samples(Paired(given, axes), refuse=False)
    rows = [np.require(array, None, ["C", "A"]) for array in rows]  # they may arrive unaligned
    return task(problems, *rows), problems.invalid, problems.complaint


def combine_chunks(combine: Combine, parts: list[Any]) -> Any:
    results, invalid, complaints = zip(*parts, strict=True)
    return (
        combine(list(results)),
        np.any(invalid, axis=0),
        min(filter(None, complaints), default=None),
    )


def _first_bad_weight(chunk: Any, corner: Shape) -> Fault | None:
    """With its index in the whole array."""
    found = fault("weights", as_operand("weights", chunk), "weight")
    if found is None:
        return None
    (element,) = found.elements
    index = tuple(start + i for start, i in zip(corner, element.index, strict=True))
    return found._replace(elements=(element._replace(index=index),))


class DaskSamples(Batch):
    is_lazy = True

    def __init__(self, given: Paired, refuse: bool) -> None:
        arrays = {name: as_dask_array(name, value) for name, value in given.arguments.items()}
        layout = Layout({n: array.shape for n, array in arrays.items()}, given.axis)
        super().__init__(given, layout, refuse, arrays)
        axes = tuple(range(len(layout.shape)))
        self._weights = arrays.get("weights")  # in its own shape, for the index in an error
        shaped = (broadcastable(a).reshape(layout.shapes[n]) for n, a in arrays.items())
        pairs = [item for array in shaped for item in (array, axes)]
        self._chunks, unified = da.unify_chunks(*pairs)
        self._arrays = dict(zip(arrays, unified, strict=True))

    def make_whole(self) -> bool:
        """Put each problem in one chunk if it is short, and return whether each now is."""
        if any(len(self._chunks[a]) > 1 for a in self.layout.axes):
            if self.n_samples > _MOST_TO_RECHUNK:
                return False
            whole = {a: -1 if a in self.layout.axes else "auto" for a in self._chunks}
            model = da.empty(self.layout.shape, chunks=tuple(v for _, v in sorted(whole.items())))
            self._chunks = dict(enumerate(model.chunks))
            self._arrays = {
                name: array.rechunk({a: c for a, c in self._chunks.items() if array.shape[a] > 1})
                for name, array in self._arrays.items()
            }
        return True

    def _refuse_bad_weights(self, weights: Any) -> None:
        """Raise for the first, as a fit in memory does. A pass does not know where its chunk is."""
        starts = [np.cumsum([0, *sizes]) for sizes in weights.chunks]
        blocks, pending = weights.to_delayed(), []
        for block in np.ndindex(weights.numblocks):
            corner = tuple(int(start[i]) for start, i in zip(starts, block, strict=True))
            pending.append(dask.delayed(_first_bad_weight)(blocks[block], corner))
        if found := min(filter(None, dask.compute(*pending)), default=None):
            position = np.ravel_multi_index(found.elements[0].index, weights.shape)
            place = np.unravel_index(position, self.layout.shapes["weights"])
            batch_place = [place[a] for a in self.layout.order[: len(self.batch)]]
            raise self.error(int(np.ravel_multi_index(batch_place, self.batch)), found)

    def reduce(self, task: Task, combine: Combine | None = None, rows: Rows = ()) -> list[Array]:
        """One pass. `task` gets a chunk's Samples and its share of `rows`; `combine` gets the
        results of chunks that hold the same problems, and is not needed if they are whole."""
        layout = self.layout
        batch_axes = layout.order[: len(self.batch)]
        blocks = {name: array.to_delayed() for name, array in self._arrays.items()}
        numbers = np.arange(len(self.invalid)).reshape(self.batch)
        bounds = [np.cumsum([0, *self._chunks[a]]) for a in batch_axes]
        owners, pending = [], []
        for outer in np.ndindex(*(len(self._chunks[a]) for a in batch_axes)):
            box = tuple(slice(b[i], b[i + 1]) for b, i in zip(bounds, outer, strict=True))
            owners.append(np.ravel(numbers[box]))
            share, pieces = dask.delayed([array[owners[-1]] for array in rows]), []
            for inner in np.ndindex(*(len(self._chunks[a]) for a in layout.axes)):
                index = np.array(outer + inner, int)[np.argsort(layout.order)]
                given = {
                    n: b[tuple(np.minimum(index, np.array(b.shape) - 1))] for n, b in blocks.items()
                }
                pieces.append(dask.delayed(_on_chunk)(task, layout.axes, given, share))
            pending.append(tree(pieces, partial(combine_chunks, combine)))  # type: ignore[arg-type]

        done = dask.compute(*pending)
        if self.refuse and self._weights is not None and any(part[2] for part in done):
            self._refuse_bad_weights(self._weights)
        for own, (_, invalid, complaint) in zip(owners, done, strict=True):
            self.adopt(own, invalid, complaint)
        return gathered(owners, [part[0] for part in done])
