"""Passes over Ragged samples that need no sort."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._blocks import ELEMENTS
from .._math import transforms
from .._math.instrument import Instrument
from .._math.moments import N_MOMENTS, STEP, Moments, Tallies, merge
from .._types import Array, Operand, Ragged


def read(samples: Ragged, operand: Operand, positions: Any) -> Array:
    """The elements at these positions of the samples' C order, with NaN for the missing."""
    shape = samples.x.values.shape
    return operand.map(lambda array: np.broadcast_to(array, shape).flat[positions]).floats()


def _blocks(samples: Ragged) -> Iterator[tuple[int, slice]]:
    """A problem, and the positions of a few of its samples, so that temporaries stay small."""
    offsets = samples.offsets.tolist()
    for problem, stop in enumerate(offsets[1:]):
        for start in range(offsets[problem], stop, ELEMENTS):
            yield problem, slice(start, min(start + ELEMENTS, stop))


def _finite_blocks(samples: Ragged) -> Iterator[tuple[int, Array]]:
    for problem, positions in _blocks(samples):
        x = read(samples, samples.x, positions)
        yield problem, x[np.isfinite(x)]


def _moments_of(x: Array, weights: Array) -> Moments:
    offsets, total, jumps = x - x[-1], weights.sum(), abs(np.diff(x))
    mean = (weights * offsets).sum() / total
    squares = (weights * (offsets - mean) ** 2).sum()
    return Moments(x[-1], total, mean, squares, jumps.min(where=jumps > 0, initial=np.inf))


def _observed(x: Array, weights: Array, instrument: Instrument) -> tuple[Array, Tallies]:
    """The samples on their scale, or NaN where censored. The instrument is of one problem."""
    scale, low, high = instrument
    within = (low < x) & (x < high)
    inside = np.where(within & ~transforms.is_outside(scale, x), x, np.nan)
    return transforms.forward(scale, inside), Tallies(
        below=weights.sum(where=(x <= low) & (low > -np.inf)),
        above=weights.sum(where=(x >= high) & (high < np.inf)),
        log_slope=(weights * transforms.log_slope(scale, inside)).sum(where=within),
    )


@np.errstate(all="ignore")
def class_moments(
    samples: Ragged, n_classes: int, instrument: Instrument | None, threads: int | None
) -> Array:
    """The Moments of parts of the samples, in the shape (parts, problems, fields, classes).

    With an instrument they are of the uncensored samples on its scale, and the Tallies follow.
    """
    assert samples.codes is not None
    n_fields = N_MOMENTS + (0 if instrument is None else len(Tallies._fields))
    sums = np.zeros((len(samples.offsets) - 1, n_fields, n_classes))
    sums[:, STEP] = np.inf
    operands = samples.x, Operand(samples.codes), samples.weights or Operand(np.ones(()))
    for problem, positions in _blocks(samples):
        values, classes, all_weights = (read(samples, each, positions) for each in operands)
        classes = np.where(all_weights > 0, classes, -1)
        for c in np.unique(classes[classes >= 0]).astype(int):
            x, weights, own = values[classes == c], all_weights[classes == c], sums[problem, :, c]
            if instrument is not None:
                x, tallies = _observed(x, weights, instrument.rows(problem))
                own[N_MOMENTS:] += tallies
            if (finite := np.isfinite(x)).any():
                block = _moments_of(x[finite], weights[finite])
                own[:N_MOMENTS] = merge(Moments(*own[:N_MOMENTS]), block)
    return sums[None]


def extents(samples: Ragged, threads: int | None) -> tuple[Array, Array]:
    """The least and the greatest finite sample of each problem; inf and -inf if there is none."""
    lows = np.full(len(samples.offsets) - 1, np.inf)
    highs = -lows
    for problem, x in _finite_blocks(samples):
        lows[problem], highs[problem] = x.min(initial=lows[problem]), x.max(initial=highs[problem])
    return lows, highs


@np.errstate(all="ignore")
def bin_counts(
    samples: Ragged, lows: Array, widths: Array, n_bins: int, threads: int | None
) -> Array:
    """Counts of the finite samples. Bin i starts at low + i width; the last takes all above."""
    counts = np.zeros((len(lows), n_bins))
    for problem, x in _finite_blocks(samples):
        x, low, width = x / 2, lows[problem] / 2, widths[problem] / 2  # halves cannot overflow
        bins = np.clip((x - low) / width, 0, n_bins - 1).astype(np.intp)
        if samples.x.values.dtype.kind == "f":  # rounding can miss by one, and the edges decide
            bins -= x < bins * width + low
            bins += (bins < n_bins - 1) & (x >= (bins + 1) * width + low)
        counts[problem] += np.bincount(bins, minlength=n_bins)
    return counts
