"""From samples in any order to their histogram, which is pooled if it is long."""

from typing import Any, NamedTuple

import numpy as np

from .._math.instrument import Instrument
from .._math.transforms import Scale
from .._types import POOLED_ROOM, Array, Parts, Ragged, Sketches
from .cells import merged, pooled
from .histograms import Points, histogram_of
from .samples import read

_RUN = 1 << 12  # the parts of a problem take so many samples in turn, as in src/fitting/sketch.c
_RUNS_TO_SORT = 4  # at once, which keeps the memory small


class _Part(NamedTuple):
    """The fields are those of Sketches, for one problem."""

    points: Points
    n_samples: float
    step: float
    are_whole: bool
    has_fractions: bool
    is_pooled: bool


def _least_gap(points: Points) -> float:
    return float(np.diff(points.values).min(initial=np.inf))


def _sorted(samples: Ragged, positions: Any, low: float, high: float) -> _Part:
    """Of the samples that are finite and have weight. Those beyond a limit are put at it."""
    x, weights = read(samples, samples.x, positions).clip(low, high), None
    counts = np.isfinite(x)
    if samples.weights is not None:
        weights = read(samples, samples.weights, positions)
        counts &= weights > 0
        weights = weights[counts]
    points = histogram_of(x[counts], weights)
    within = points.values[(low < points.values) & (points.values < high)]
    are_whole = bool((within == within.round()).all())
    has_fractions = weights is not None and bool((weights != weights.round()).any())
    return _Part(points, counts.sum(), _least_gap(points), are_whole, has_fractions, False)


def _bounded(part: _Part, scale: Scale, size: int) -> _Part:
    """Pooling costs time and digits, so it waits until the values are several times too many."""
    if len(part.points.values) <= POOLED_ROOM * size:
        return part
    return part._replace(points=pooled(part.points, scale, size), is_pooled=True)


def _joined(a: _Part, b: _Part) -> _Part:
    points, is_pooled = merged(a.points, b.points), a.is_pooled or b.is_pooled
    return _Part(
        points,
        a.n_samples + b.n_samples,
        min(a.step, b.step) if is_pooled else _least_gap(points),
        a.are_whole and b.are_whole,
        a.has_fractions or b.has_fractions,
        is_pooled,
    )


def _sketch_of_part(
    samples: Ragged,
    instrument: Instrument | None,
    problem: int,
    number: int,
    out_of: int,
    size: int,
) -> _Part:
    start, stop = samples.offsets[problem : problem + 2]
    scale, limits = Scale(), (-np.inf, np.inf)
    if instrument is not None:
        scale, limits = instrument.scale, (instrument.low[problem], instrument.high[problem])
    if not size:
        return _sorted(samples, slice(start, stop), *limits)

    def of_runs(starts: Array) -> _Part:
        if len(starts) <= _RUNS_TO_SORT:
            positions = (starts[:, None] + np.arange(min(_RUN, stop - start))).ravel()
            return _bounded(_sorted(samples, positions[positions < stop], *limits), scale, size)
        # Each half takes runs from all over, so that it is like the whole even if samples drift.
        return _bounded(_joined(of_runs(starts[0::2]), of_runs(starts[1::2])), scale, size)

    return of_runs(np.arange(start + number * _RUN, stop, out_of * _RUN))


@np.errstate(all="ignore")
def sketch(
    samples: Ragged, instrument: Instrument | None, parts: Parts | None, threads: int | None
) -> Sketches:
    """Of each of the parts or, if there are none, of each problem in full."""
    whole = ((problem, 0, 1, 0) for problem in range(len(samples.offsets) - 1))
    wanted = whole if parts is None else zip(*parts, strict=True)
    found = [_sketch_of_part(samples, instrument, *part) for part in wanted]
    return Sketches(
        values=np.concatenate([np.empty(0), *(part.points.values for part in found)]),
        weights=np.concatenate([np.empty(0), *(part.points.weights for part in found)]),
        lengths=np.array([len(part.points.values) for part in found], np.intp),
        n_samples=np.array([part.n_samples for part in found], np.float64),
        step=np.array([part.step for part in found], np.float64),
        are_whole=np.array([part.are_whole for part in found], bool),
        has_fractions=np.array([part.has_fractions for part in found], bool),
        is_pooled=np.array([part.is_pooled for part in found], bool),
    )
