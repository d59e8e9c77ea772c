"""Flat arrays that hold one run of elements after another."""

from collections.abc import Iterator

import numpy as np

from .._types import Array


def offsets_of(lengths: Array) -> Array:
    """Where each run starts, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.intp)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def even_offsets(count: int, length: int) -> Array:
    """Of so many runs of this length."""
    return np.arange(0, count * length + 1, length) if length else np.zeros(count + 1, np.intp)


def positions_in(starts: Array, lengths: Array) -> Array:
    """Of all the elements of runs that lie at these starts."""
    offsets = offsets_of(lengths)
    positions: Array = np.repeat(starts - offsets[:-1], lengths)
    positions += np.arange(offsets[-1])
    return positions


def reduce_runs(ufunc: np.ufunc, array: Array, lengths: Array, empty: float) -> Array:
    result = np.full(len(lengths), empty, array.dtype)
    with np.errstate(over="ignore"):
        result[lengths > 0] = ufunc.reduceat(array, offsets_of(lengths)[:-1][lengths > 0])
    return result


def spans(lengths: Array, elements: int) -> Iterator[slice]:
    """Runs that hold at most so many elements together, or one that holds more; at least once."""
    offsets, start = offsets_of(lengths), 0
    while True:
        stop = int(offsets.searchsorted(offsets[start] + elements, "right")) - 1
        yield slice(start, start := min(max(stop, start + 1), len(lengths)))
        if start == len(lengths):
            return
