"""Samples on their scale, each known as a point or only to lie in a range."""

from typing import Any, NamedTuple

import numpy as np

from ... import _backend
from ..._math import transforms
from ..._math.instrument import Instrument
from ..._types import Array, Histogram, Ranges
from .histogram import Summary, compacted, fences, standardise

_NOMINAL_ZERO = 0.25  # stands for a count of 0 on the log scale: the middle of its range
_LEAST_LOG_WIDTH = -12  # of a count's range; below it, the slope has more digits than the width


class Evidence(NamedTuple):
    """What the likelihood is summed over."""

    points: Histogram
    ranges: Ranges | None
    constant: Array  # turns the mass of each finite range into its mean density


class Observed(NamedTuple):
    data: Histogram  # a value within each range stands for it
    unit: Array  # the weight of one sample in each row
    # These have the shape of the values. The ends are equal for a point, and None if all are.
    lower: Array | None = None
    upper: Array | None = None
    log_slopes: Array | None = None  # what a log-density gains in the data's units

    def rows(self, index: Any) -> "Observed":
        rest = (array if array is None else array[index] for array in self[2:])
        return Observed(self.data.rows(index), self.unit[index], *rest)

    def only(self, kept: Array) -> "Observed":
        """A copy with only these values."""
        *arrays, lengths = compacted(kept & (self.data.weights > 0), *self.data[:2], *self[2:])
        return Observed(Histogram(arrays[0], arrays[1], lengths), self.unit, *arrays[2:])

    def ends(self) -> tuple[Array, Array]:
        if self.lower is None or self.upper is None:
            return self.data.values, self.data.values
        return self.lower, self.upper

    def outermost(self) -> tuple[Array, Array]:
        """An index of the first and the last value of each row, with the shape (rows, 2)."""
        last = np.maximum(self.data.lengths - 1, 0)
        return np.arange(len(last))[:, None], np.stack([0 * last, last], axis=1)

    def open_ends(self) -> tuple[Array, Array]:
        """Where the ranges that are open below and above begin, or -inf and inf; their weights."""
        (lower, upper), index = self.ends(), self.outermost()
        is_open = np.isinf(upper[index] - lower[index])
        edges = np.where([True, False], upper[index], lower[index])
        return np.where(is_open, edges, [-np.inf, np.inf]), is_open * self.data.weights[index]

    def standardise(self, threads: int | None) -> Summary:
        """In place."""
        summary = standardise(self.data, threads, self.unit)
        for end in () if self.lower is None else self.ends():
            with np.errstate(all="ignore"):
                end -= summary.shift[:, None]
                end /= summary.scale[:, None]
        return summary

    def evidence(self, least_width: float) -> Evidence:
        """A narrower range counts as a point, which is cheaper and as good."""
        if self.lower is None or self.upper is None:
            return Evidence(self.data, None, np.zeros(len(self.unit)))
        real = self.data.weights > 0
        wide = real & (self.upper - self.lower > least_width)
        ranges = Ranges(*compacted(wide, self.lower, self.upper, self.data.weights))
        widths = ranges.upper - ranges.lower
        logs = np.log(widths, where=(widths > 0) & (widths < np.inf), out=np.zeros_like(widths))
        points = Histogram(*compacted(real & ~wide, *self.data[:2]))
        return Evidence(points, ranges, -(ranges.weights * logs).sum(axis=1))


def censored(data: Histogram, instrument: Instrument) -> tuple[Array, Array]:
    """Which values are at the low limit, and which at the high one, once clipped to both."""
    real = data.weights > 0
    return (
        real & (data.values <= instrument.low[:, None]),
        real & (data.values >= instrument.high[:, None]),
    )


def are_whole(data: Histogram, instrument: Instrument) -> Array:
    """Whether all of a row's values within the limits are whole numbers."""
    below, above = censored(data, instrument)
    return np.asarray(((data.values == data.values.round()) | below | above).all(axis=1))


def observe(
    data: Histogram,
    unit: Array,
    instrument: Instrument | None,
    threads: int | None,
    whole: Array | None = None,
) -> tuple[Observed, Array]:
    """From clipped values, in their memory. Also each row's sample outside the domain, or NaN.

    `whole` says which rows are whole numbers, if `data` is only a sketch of them.
    """
    if instrument is None:
        return Observed(data, unit), np.full(len(unit), np.nan)
    scale, index = instrument.scale, Observed(data, unit).outermost()
    outermost = data.values[index]
    counts = np.zeros(len(unit), bool)
    if scale.kind not in (transforms.LINEAR, transforms.LOGIT):
        middle = data.values[np.arange(len(unit)), data.lengths // 2]
        if whole is not None:
            counts = whole
        elif ((middle == middle.round()) | (data.lengths < 3)).any():  # spares floats a pass
            counts = are_whole(data, instrument)
    is_open = outermost * [-1, 1] >= np.stack([-instrument.low, instrument.high], axis=1)
    edges = outermost.copy()  # at which the open ranges begin
    count_ends = None
    if counts.any():
        is_zero = counts & (outermost[:, 0] == 0)
        is_open[:, 0] |= is_zero
        edges[counts] = (np.floor(outermost * [1, -1]) + 0.5)[counts] * [1, -1]
        count_ends = [transforms.forward(scale, data.values[counts] + h) for h in (-0.5, 0.5)]
        if scale.kind == transforms.LOG:
            data.values[is_zero, 0] = _NOMINAL_ZERO
    is_open &= data.lengths[:, None] > 0
    outside = transforms.is_outside(scale, data.values[index]) & (data.lengths[:, None] > 0)
    faults = np.where(
        outside[:, 0], outermost[:, 0], np.where(outside[:, 1], outermost[:, 1], np.nan)
    )

    log_slopes = _backend.active.transform(data, scale, threads)
    if count_ends is None and not is_open.any():
        return Observed(data, unit, log_slopes=log_slopes), faults
    lower, upper = data.values.copy(), data.values.copy()
    if count_ends is not None:
        lower[counts], upper[counts] = np.where(data.weights[counts] > 0, count_ends, 0)
        with np.errstate(all="ignore"):  # beyond 2^53, half a count is no step at all
            of_widths = np.log(upper[counts] - lower[counts])
        wide = np.isfinite(of_widths) & (of_widths > _LEAST_LOG_WIDTH)
        log_slopes[counts] = np.where(wide, of_widths, log_slopes[counts])
    observed = Observed(data, unit, lower, upper, log_slopes)
    open_up(observed, is_open, transforms.forward(scale, edges))
    return observed, faults


def open_up(observed: Observed, is_open: Array, edges: Array) -> None:
    """Make the first and last values stand for all that is beyond `edges`, in place."""
    lower, upper = observed.ends()
    for side, (outer, inner, infinity) in enumerate(
        [(lower, upper, -np.inf), (upper, lower, np.inf)]
    ):
        rows = np.flatnonzero(is_open[:, side])
        place = rows, observed.outermost()[1][rows, side]
        outer[place], inner[place] = infinity, edges[rows, side]
        if observed.log_slopes is not None:
            observed.log_slopes[place] = 0


def trimming_bounds(
    data: Histogram,
    unit: Array,
    instrument: Instrument | None,
    threads: int | None,
    whole: Array | None = None,
) -> tuple[Array, Array]:
    """The fences on the instrument's scale, in the data's units."""
    if instrument is None:
        return fences(data, unit)
    seen = observe(data._replace(values=data.values.copy()), unit, instrument, threads, whole)[0]
    with np.errstate(invalid="ignore"):
        ends = np.hstack(fences(seen.data, unit))
    cuts_off = ends * [1, -1] > seen.data.values[seen.outermost()] * [1, -1]
    bounds = np.where(cuts_off, transforms.inverse(instrument.scale, ends), [-np.inf, np.inf])
    return bounds[:, :1], bounds[:, 1:]
