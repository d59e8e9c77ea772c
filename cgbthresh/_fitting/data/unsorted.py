"""The pooled histogram of a long problem, in one pass and with no sort.

A scattered subsample finds the bulk of the data. Even bins over it gather the moments from which
pooling.py makes its two points, and the few samples beyond it are kept as they are. A bin that
holds only one value gives that value, so quantised data lose nothing. Where the bins turn out too
coarse for the data, there is no result, and the caller sorts.
"""

import math

import numpy as np

from ... import _backend
from ..._blocks import boxes, piece
from ..._math.instrument import Instrument, Pooling
from ..._math.transforms import LINEAR, LOG, Scale, forward, inverse, is_outside
from ..._types import Array, Histogram, Operand
from .pooling import MOST_POINTS, in_order, pooled, two_points

LEAST_TO_POOL = 1 << 17  # samples; fewer are sorted as fast
_SUBSAMPLE, _LEAST_SUBSAMPLE, _N_BINS = 1 << 13, 1 << 10, 1 << 11
_SLAB = 1 << 23  # samples between two looks for Ctrl-C
_TAIL, _MOST_RANK, _SPARE_RANKS = 1000, 8, 24  # samples to keep at each end; ranks of the subsample
# Bins resolve the data if none that mixes values holds more than this share, or stands out from its
# neighbours by more than this part of its count and so many standard errors.
_MOST_SHARE, _MOST_BEND, _CHANCE = 1 / 64, 0.1, 6
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples fall in step with no period of the data
_SCATTER = np.sort(np.arange(_SUBSAMPLE) * _GOLDEN % 1)


def _subsample(x: Operand, limits: tuple[float, float]) -> Array:
    index = np.unravel_index((_SCATTER * x.values.size).astype(np.intp), x.values.shape)
    values = x.map(lambda array: array[index]).floats().clip(*limits)
    return np.sort(values[np.isfinite(values)])


def _fullest_bin(t: Array) -> float:
    """About the largest share of the rising `t` in one bin, if they are smooth."""
    step = int(len(t) * _MOST_SHARE)
    return float((t[-1] - t[0]) / _N_BINS / (t[step:] - t[:-step]).min() * _MOST_SHARE)


def _plan(values: Array, size: int, scale: Scale, limits: tuple[float, float]) -> Pooling | None:
    """From the sorted subsample, whose ends may be piles."""
    inner = values[(values > values[:1]) & (values < values[-1:])] if len(values) else values
    if len(inner) < _LEAST_SUBSAMPLE:
        return None
    rank = min(_MOST_RANK, _TAIL * _SUBSAMPLE // size)
    bulk = inner[rank : len(inner) - rank]
    if is_outside(scale, bulk[[0, -1]]).any():
        return None
    if scale.kind == LINEAR and bulk[0] > 0 and _fullest_bin(bulk) > _MOST_SHARE / 4:
        scale = Scale(LOG) if _fullest_bin(np.log(bulk)) < _fullest_bin(bulk) else scale
    origin, end = forward(scale, bulk[[0, -1]])
    width, room = (end - origin) / _N_BINS, (2 * rank + _SPARE_RANKS) * size // _SUBSAMPLE
    if not np.finfo(float).tiny < width < np.inf:
        return None
    piles = values[0], values[-1]
    return Pooling(scale, limits, piles, bulk[0], bulk[-1], origin, width, _N_BINS, room)


def _resolves(counts: Array, mixed: Array) -> bool:
    bend = abs(np.diff(counts, 2))
    bound = _MOST_BEND * counts[1:-1] + _CHANCE * np.sqrt(6 * (counts[1:-1] + _CHANCE))
    too_full = mixed & (counts > _MOST_SHARE * counts.sum())
    return not (too_full.any() or (mixed[1:-1] & (bend > bound)).any())


def _points(bins: Array, plan: Pooling) -> tuple[Array, Array]:
    filled = np.flatnonzero(bins[0])
    counts, first, second, third, least, greatest = bins[:, filled]
    mean, second, third = first / counts, second / counts, third / counts
    variance = np.maximum(second - mean * mean, 0)
    nodes, shares = two_points(mean, variance, third - mean * (3 * variance + mean * mean))
    values = inverse(plan.scale, plan.origin + (filled + nodes) * plan.width)
    weights = np.where(least < greatest, counts * shares, counts * [[1], [0]])
    return values.clip(least, greatest).T.ravel(), weights.T.ravel()


def _are_whole(x: Operand, limits: tuple[float, float]) -> bool:
    for box in boxes(x.values.shape):
        values = piece(x, x.values.shape, box).floats()
        if ((values > limits[0]) & (values < limits[1]) & (values != values.round())).any():
            return False
    return True


@np.errstate(all="ignore")
def _of_problem(
    x: Operand, scale: Scale, limits: tuple[float, float], threads: int | None
) -> tuple[Array, Array] | None:
    shape = x.values.shape
    plan = _plan(_subsample(x, limits), x.values.size, scale, limits)
    if plan is None:
        return None
    bins, piles, tails = None, np.zeros(2), list[Array]()
    for box in boxes(shape, _SLAB):
        own, at_piles, beyond = _backend.active.pool(piece(x, shape, box), plan, threads)
        if beyond is None:
            return None
        if bins is not None:
            own[:4] += bins[:4]
            own[4:] = np.minimum(own[4], bins[4]), np.maximum(own[5], bins[5])
        bins, piles, tails = own, piles + at_piles, [*tails, beyond]
    if bins is None or not _resolves(bins[0], bins[4] < bins[5]):
        return None
    (values, weights), beyond = _points(bins, plan), np.sort(np.concatenate(tails))
    return np.r_[values, plan.piles, beyond], np.r_[weights, piles, np.ones(len(beyond))]


def unsorted_histogram(
    x: Operand, n_batch: int, instrument: Instrument | None, threads: int | None
) -> tuple[Histogram, Array | None] | None:
    """Clipped to the limits. With a transform, also which rows are whole numbers."""
    scale, rows, whole = instrument.scale if instrument else Scale(), [], []
    for i, index in enumerate(np.ndindex(x.values.shape[:n_batch])):
        own = piece(x, x.values.shape, index)
        limits = (instrument.low[i], instrument.high[i]) if instrument else (-np.inf, np.inf)
        if (found := _of_problem(own, scale, limits, threads)) is None:
            return None
        rows.append(found)
        whole.append(scale.kind != LINEAR and _are_whole(own, limits))
    values, weights = np.zeros((2, len(rows), max(len(row[0]) for row in rows)))
    for i, row in enumerate(rows):
        values[i, : len(row[0])], weights[i, : len(row[0])] = row
    data = in_order(values, weights)
    if data.lengths.max() > MOST_POINTS:
        data = pooled(data, MOST_POINTS, scale)
    return data, None if scale.kind == LINEAR else np.array(whole)
