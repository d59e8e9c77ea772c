"""Passes over Ragged samples that need no sort."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._math import transforms
from .._math.instrument import Instrument
from .._math.moments import N_MOMENTS, WEIGHT
from .._types import Array, Operand, Ragged
from .densities import log_slope

_BLOCK = 1 << 14  # samples
_LEAST_WIDTH = 4 * np.finfo(float).tiny  # of a bin


class Moments(NamedTuple):
    last: Array  # the last sample; the mean is relative to it, so a large offset costs no digits
    weight: Array
    mean: Array
    squares: Array  # of the deviations from the mean
    step: Array  # the smallest difference but 0 between successive samples


STEP = Moments._fields.index("step")
_SQUARES = Moments._fields.index("squares")


class Tallies(NamedTuple):
    """What an instrument adds to the moments of the samples within its limits. Parts add up."""

    below: Array  # the weight at or beyond the low limit
    above: Array
    log_slope: Array  # summed over the other samples; NaN if one is outside the scale's domain


def read(samples: Ragged, operand: Operand, positions: Any) -> Array:
    """The elements at these positions of the samples' C order, with NaN for the missing."""
    shape = samples.x.values.shape
    return operand.map(lambda array: np.broadcast_to(array, shape).flat[positions]).floats()


def _blocks(samples: Ragged) -> Iterator[tuple[Array, slice]]:
    """A few samples at a time, so that temporaries stay small: their problems and positions."""
    offsets = samples.offsets
    for start in range(offsets[0], offsets[-1], _BLOCK):
        stop = min(start + _BLOCK, offsets[-1])
        yield offsets.searchsorted(np.arange(start, stop), "right") - 1, slice(start, stop)


def _finite_blocks(samples: Ragged) -> Iterator[tuple[Array, Array]]:
    for problems, positions in _blocks(samples):
        x = read(samples, samples.x, positions)
        yield problems[np.isfinite(x)], x[np.isfinite(x)]


def labelled_blocks(samples: Ragged) -> Iterator[tuple[Array, Array, Array, Array]]:
    """The problems, values, classes and weights of those that have a class and a weight."""
    assert samples.codes is not None
    operands = samples.x, Operand(samples.codes), samples.weights or Operand(np.ones(()))
    for problems, positions in _blocks(samples):
        x, classes, weights = (read(samples, each, positions) for each in operands)
        counts = (weights > 0) & (classes >= 0)
        yield problems[counts], x[counts], classes[counts].astype(np.intp), weights[counts]


def _moments_of(x: Array, weights: Array, starts: Array, lengths: Array) -> Moments:
    """Of each run of samples."""
    last, total = x[starts + lengths - 1], np.add.reduceat(weights, starts)
    offsets, jumps = x - last.repeat(lengths), abs(np.diff(x, prepend=0))
    mean = np.add.reduceat(weights * offsets, starts) / total
    squares = np.add.reduceat(weights * (offsets - mean.repeat(lengths)) ** 2, starts)
    jumps[starts] = 0
    step = np.minimum.reduceat(np.where(jumps > 0, jumps, np.inf), starts)
    return Moments(last, total, mean, squares, step)


def merge(a: Moments, b: Moments) -> Moments:
    """The update of Chan, Golub and LeVeque."""
    with np.errstate(all="ignore"):
        last, weight = np.where(b.weight > 0, b.last, a.last), a.weight + b.weight
        jump = last - a.last
        gap = jump + (b.mean - a.mean)
        pull = gap * (a.weight / np.where(weight > 0, weight, 1))
        step = np.where((a.weight > 0) & (jump != 0), abs(jump), np.inf)
        squares = a.squares + b.squares + pull * gap * b.weight
        return Moments(last, weight, b.mean - pull, squares, np.min([step, a.step, b.step], axis=0))


def merge_sums(sums: Sequence[Array]) -> Array:
    """Of the results of `class_moments` for parts of the same problems."""
    parts = np.array(sums)
    while len(parts) > 1:
        even = len(parts) // 2 * 2
        a, b = (np.moveaxis(parts[start:even:2], 2, 0) for start in (0, 1))
        with np.errstate(all="ignore"):
            tallies = a[N_MOMENTS:] + b[N_MOMENTS:]
        fields = *merge(Moments(*a[:N_MOMENTS]), Moments(*b[:N_MOMENTS])), *tallies
        parts = np.concatenate([np.stack(fields, axis=2), parts[even:]])
    return np.asarray(parts[0])


@np.errstate(all="ignore")
def in_samples(sums: Array, units: Array) -> Array:
    """As if the weights of each class had been divided by its unit."""
    sums = sums.copy()
    sums[:, [WEIGHT, _SQUARES, *range(N_MOMENTS, sums.shape[1])]] /= units[:, None]
    return sums


def observed(x: Array, instrument: Instrument) -> tuple[Array, Tallies]:
    """The samples on their scale, or NaN where censored, and what each adds to the Tallies."""
    scale, low, high, _ = instrument
    within = (low < x) & (x < high)
    inside = np.where(within & ~transforms.is_outside(scale, x), x, np.nan)
    return transforms.forward(scale, inside), Tallies(
        below=(x <= low) & (low > -np.inf),
        above=(x >= high) & (high < np.inf),
        log_slope=np.where(within, log_slope(scale, inside), 0),
    )


@np.errstate(all="ignore")
def class_moments(
    samples: Ragged, n_classes: int, instrument: Instrument | None, threads: int | None
) -> Array:
    """The Moments of the samples, in the shape (problems, fields, classes).

    With an instrument they are of the uncensored samples on its scale, and the Tallies follow.
    """
    n_fields = N_MOMENTS + (0 if instrument is None else len(Tallies._fields))
    n_problems = len(samples.offsets) - 1
    sums = np.zeros((n_fields, n_problems * n_classes))  # a cell for each class of each problem
    moments, tallies = sums[:N_MOMENTS], sums[N_MOMENTS:]
    moments[STEP] = np.inf
    for problems, x, classes, weights in labelled_blocks(samples):
        cells = problems * n_classes + classes
        if instrument is not None:
            x, terms = observed(x, instrument.rows(problems))
            for tally, term in zip(tallies, terms, strict=True):
                np.add.at(tally, cells, weights * term)
        order = np.flatnonzero(np.isfinite(x))
        order = order[cells[order].argsort(kind="stable")]
        own, starts, lengths = np.unique(cells[order], return_index=True, return_counts=True)
        block = _moments_of(x[order], weights[order], starts, lengths)
        moments[:, own] = merge(Moments(*moments[:, own]), block)
    return sums.reshape(n_fields, n_problems, n_classes).swapaxes(0, 1)


def extents(samples: Ragged, threads: int | None) -> Array:
    """The least and the greatest finite sample of each problem; inf and -inf if there is none."""
    lows = np.full(len(samples.offsets) - 1, np.inf)
    highs = -lows
    for problems, x in _finite_blocks(samples):
        np.minimum.at(lows, problems, x)
        np.maximum.at(highs, problems, x)
    return np.column_stack([lows, highs])


@np.errstate(all="ignore")
def even_bins(
    samples: Ragged, extents: Array, n_bins: int, threads: int | None
) -> tuple[Array, Array]:
    """The centres of bins that span each problem's extent, and their counts of finite samples."""
    lows, highs = np.nan_to_num(extents.T, posinf=0, neginf=0)
    widths = np.maximum((highs / 2 - lows / 2) / n_bins * 2, _LEAST_WIDTH)
    widths = np.where(highs > lows, widths, 1)
    half_edges = np.arange(n_bins + 1) * (widths[:, None] / 2) + lows[:, None] / 2
    half_edges = half_edges.clip(max=np.finfo(float).max / 2)  # the last may round beyond it
    counts = np.zeros((len(lows), n_bins))
    for problems, x in _finite_blocks(samples):
        x, low, width = x / 2, lows[problems] / 2, widths[problems] / 2  # halves cannot overflow
        bins = np.clip((x - low) / width, 0, n_bins - 1).astype(np.intp)
        bins -= x < bins * width + low  # rounding can miss by one, and the edges decide
        bins += (bins < n_bins - 1) & (x >= (bins + 1) * width + low)
        np.add.at(counts.ravel(), problems * n_bins + bins, 1.0)
    return half_edges[:, :-1] + half_edges[:, 1:], counts
