"""Passes over raw samples. An operand's first `n_batch` axes are problems, and the rest samples."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from .._blocks import ELEMENTS, boxes, piece
from .._math import transforms
from .._math.instrument import Instrument, Pooling
from .._math.moments import Moments, merge
from .._types import Array, Operand


def _tiles(operands: Sequence[Operand], n_batch: int) -> Iterator[tuple[slice, list[Array]]]:
    """Some problems, and a 2-D block of their samples from each operand."""
    shape = operands[0].values.shape
    batch, samples, first = shape[:n_batch], shape[n_batch:], 0
    if 0 in shape:
        return
    for outer in boxes(batch, max(1, ELEMENTS // math.prod(samples))):
        rows = [piece(operand, shape, outer) for operand in operands]
        kept = rows[0].values.shape[: rows[0].values.ndim - len(samples)]
        for inner in boxes(samples):
            box = (slice(None),) * len(kept) + inner
            blocks = (piece(row, kept + samples, box).floats() for row in rows)
            yield (
                slice(first, first + math.prod(kept)),
                [np.ascontiguousarray(block.reshape(math.prod(kept), -1)) for block in blocks],
            )
        first += math.prod(kept)


def _block_moments(x: Array, weights: Array) -> Moments:
    latest = np.maximum.accumulate(np.where(weights > 0, np.arange(x.shape[1]), -1), axis=1)
    held = np.where(latest < 0, np.nan, np.take_along_axis(x, latest, 1))
    jumps = abs(np.diff(held, axis=1))
    last, weight = np.nan_to_num(held[:, -1]), weights.sum(axis=1)
    offsets = np.where(weights > 0, x - last[:, None], 0)
    mean = (weights * offsets).sum(axis=1) / np.where(weight > 0, weight, 1)
    squares = (weights * (offsets - mean[:, None]) ** 2).sum(axis=1)
    return Moments(last, weight, mean, squares, jumps.min(axis=1, where=jumps > 0, initial=np.inf))


def _observe(x: Array, instrument: Instrument) -> tuple[Array, Array]:
    """The samples on their scale, or NaN where censored, and what each adds to the Tallies."""
    scale, low, high = instrument.scale, instrument.low[:, None], instrument.high[:, None]
    within = (low < x) & (x < high)
    inside = np.where(within & ~transforms.is_outside(scale, x), x, np.nan)
    slopes = np.where(within, transforms.log_slope(scale, inside), 0)
    terms = (x <= low) & (low > -np.inf), (x >= high) & (high < np.inf), slopes
    return transforms.forward(scale, inside), np.array(terms)


def class_moments(
    x: Operand,
    weights: Operand | None,
    codes: Array,
    n_batch: int,
    n_classes: int,
    instrument: Instrument | None,
    threads: int | None,
) -> Array:
    """The Moments of parts of the samples, in the shape (parts, 5, problems, classes).

    With an instrument they are of the uncensored samples on its scale, and the Tallies follow.
    """
    result = np.zeros((5 if instrument is None else 8, math.prod(codes.shape[:n_batch]), n_classes))
    moments, tallies = result[:5], result[5:]
    moments[-1] = np.inf
    operands = [x, Operand(codes), weights or Operand(np.ones(()))]
    with np.errstate(all="ignore"):
        for rows, (values, classes, counts) in _tiles(operands, n_batch):
            terms = np.empty((0, *values.shape))
            if instrument is not None:
                values, terms = _observe(values, instrument.rows(rows))
            for c in np.unique(classes[(counts > 0) & (classes >= 0)]).astype(int):
                own = (counts > 0) & (classes == c)
                block = _block_moments(values, np.where(own & np.isfinite(values), counts, 0))
                moments[:, rows, c] = merge(Moments(*moments[:, rows, c]), block)
                tallies[:, rows, c] += (terms * counts).sum(axis=2, where=own)
    return result[None]


def extents(x: Operand, n_batch: int, threads: int | None) -> tuple[Array, Array]:
    """The least and the greatest finite sample of each problem; inf and -inf if there is none."""
    lows = np.full(math.prod(x.values.shape[:n_batch]), np.inf)
    highs = -lows
    for rows, (values,) in _tiles([x], n_batch):
        finite = np.isfinite(values)
        lows[rows] = np.minimum(lows[rows], values.min(axis=1, where=finite, initial=np.inf))
        highs[rows] = np.maximum(highs[rows], values.max(axis=1, where=finite, initial=-np.inf))
    return lows, highs


def bin_counts(
    x: Operand, n_batch: int, lows: Array, widths: Array, n_bins: int, threads: int | None
) -> Array:
    """Counts of the finite samples. Bin i starts at low + i width; the last takes all above."""
    counts = np.zeros((len(lows), n_bins))
    for rows, (block,) in _tiles([x], n_batch):
        problems = np.nonzero(np.isfinite(block))[0]
        values, low, width = block[np.isfinite(block)], lows[rows][problems], widths[rows][problems]
        bins = np.clip((values - low) / width, 0, n_bins - 1).astype(np.intp)
        if x.values.dtype.kind == "f":  # rounding can miss by one, and the edges decide
            bins -= values < bins * width + low
            bins += (bins < n_bins - 1) & (values >= (bins + 1) * width + low)
        flat = np.bincount(problems * n_bins + bins, minlength=len(block) * n_bins)
        counts[rows] += flat.reshape(-1, n_bins)
    return counts


def pool(x: Operand, plan: Pooling, threads: int | None) -> tuple[Array, Array, Array | None]:
    """Of one problem: six fields for each bin, the counts at the two piles, and the other samples
    beyond the bins, or None if they are too many. src/fitting/fitting.h names the fields."""
    bins, piles, tails = np.zeros((6, plan.n_bins)), np.zeros(2), []
    bins[4], bins[5] = np.inf, -np.inf
    for _, (block,) in _tiles([x], 0):
        binned = (block >= plan.low) & (block <= plan.high)
        values, rest = block[binned], block[~binned].clip(*plan.limits)
        place = (transforms.forward(plan.scale, values) - plan.origin) / plan.width
        index = np.minimum(place, plan.n_bins - 1).astype(np.intp)
        for power in range(4):
            bins[power] += np.bincount(index, (place - index) ** power, plan.n_bins)
        np.minimum.at(bins[4], index, values)
        np.maximum.at(bins[5], index, values)
        at_piles = rest[:, None] == plan.piles
        piles += at_piles.sum(axis=0)
        tails.append(rest[np.isfinite(rest) & ~at_piles.any(axis=1)])
        if sum(map(len, tails)) > plan.most_in_tails:
            return bins, piles, None
    return bins, piles, np.concatenate(tails)
