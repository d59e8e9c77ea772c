"""From samples in any order to their histogram, which is pooled if it is long."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from .._math.instrument import Instrument
from .._math.transforms import Scale
from .._types import LONG_PROBLEM, POOLED_ROOM, Array, Pooling, Ragged, Sketches
from .cells import merged, pooled
from .histograms import Points, histogram_of
from .samples import read

_RUN = 1 << 12  # samples that lie together
_RUNS_TO_SORT = 4  # at once, which keeps the memory small


class _Part(NamedTuple):
    """The fields are those of Sketches, for one problem."""

    points: Points
    step: float
    are_whole: bool
    is_pooled: bool


def _least_gap(points: Points) -> float:
    return float(np.diff(points.values).min(initial=np.inf))


def _sorted(x: Array, weights: Array | None, low: float, high: float) -> _Part:
    """Of the samples that are finite and have weight. Those beyond a limit are put at it."""
    x = x.clip(low, high)
    counts = np.isfinite(x) if weights is None else np.isfinite(x) & (weights > 0)
    points = histogram_of(x[counts], None if weights is None else weights[counts])
    within = points.values[(low < points.values) & (points.values < high)]
    return _Part(points, _least_gap(points), bool((within == within.round()).all()), False)


def _bounded(part: _Part, scale: Scale, size: int) -> _Part:
    """Pooling costs time and digits, so it waits until the values are several times too many."""
    if len(part.points.values) <= POOLED_ROOM * size:
        return part
    return part._replace(points=pooled(part.points, scale, size), is_pooled=True)


def _joined(a: _Part, b: _Part) -> _Part:
    points, is_pooled = merged(a.points, b.points), a.is_pooled or b.is_pooled
    return _Part(
        points,
        min(a.step, b.step) if is_pooled else _least_gap(points),
        a.are_whole and b.are_whole,
        is_pooled,
    )


def instrument_of(i: int, instrument: Instrument | None) -> tuple[Scale, float, float]:
    if instrument is None:
        return Scale(), -np.inf, np.inf
    return instrument.scale, instrument.low[i], instrument.high[i]


def _summarised(
    samples: Ragged, problem: int, instrument: Instrument | None, pooling: Pooling, size: int
) -> _Part:
    start, stop = samples.offsets[problem : problem + 2]
    scale, *limits = instrument_of(problem, instrument)

    def of_samples(positions: Any) -> _Part:
        weights = samples.weights and read(samples, samples.weights, positions)
        return _sorted(read(samples, samples.x, positions), weights, *limits)

    def of_runs(starts: Array) -> _Part:
        if len(starts) <= _RUNS_TO_SORT:
            positions = (starts[:, None] + np.arange(min(_RUN, stop - start))).ravel()
            part = of_samples(positions[positions < stop])
        else:  # each half takes runs from all over, so that it is like the whole if samples drift
            part = _joined(of_runs(starts[0::2]), of_runs(starts[1::2]))
        values, is_integer = part.points.values, samples.x.values.dtype.kind != "f"
        has_few_levels = is_integer and len(values) and np.ptp(values) < LONG_PROBLEM
        is_kept = pooling == Pooling.IF_LONG and has_few_levels and samples.weights is None
        return part if is_kept else _bounded(part, scale, size)

    if pooling == Pooling.NEVER or (pooling == Pooling.IF_LONG and stop - start <= LONG_PROBLEM):
        return of_samples(slice(start, stop))
    return of_runs(np.arange(start, stop, _RUN))


def _together(found: list[_Part]) -> Sketches:
    return Sketches(
        values=np.concatenate([np.empty(0), *(part.points.values for part in found)]),
        weights=np.concatenate([np.empty(0), *(part.points.weights for part in found)]),
        lengths=np.array([len(part.points.values) for part in found], np.intp),
        step=np.array([part.step for part in found], np.float64),
        are_whole=np.array([part.are_whole for part in found], bool),
        is_pooled=np.array([part.is_pooled for part in found], bool),
    )


@np.errstate(all="ignore")
def sketch(
    samples: Ragged, instrument: Instrument | None, pooling: Pooling, size: int, threads: int | None
) -> Sketches:
    """`size` is the most distinct values that are sure to stay as they are."""
    problems = range(len(samples.offsets) - 1)
    return _together([_summarised(samples, i, instrument, pooling, size) for i in problems])


@np.errstate(all="ignore")
def merge_sketches(
    parts: Sequence[Sketches], instrument: Instrument | None, size: int, threads: int | None
) -> Sketches:
    """Each part has a sketch of every problem. The instrument's limits are applied too."""
    found, stops = [], [part.lengths.cumsum() for part in parts]
    for i in range(len(parts[0].lengths)):
        scale, *limits = instrument_of(i, instrument)
        own = []
        for part, stop in zip(parts, stops, strict=True):
            points = Points(*part[:2]).take(slice(stop[i] - part.lengths[i], stop[i]))
            within = _sorted(*points, *limits)
            # Pooled points are no samples, so only the part knows the facts.
            facts = part.step[i], part.are_whole[i], True
            own.append(_Part(within.points, *facts) if part.is_pooled[i] else within)
        found.append(_bounded(reduce(_joined, own), scale, size))
    return _together(found)
