"""A summary of any number of samples in bounded memory; exact while they have few values."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..._math.instrument import Instrument
from ..._math.transforms import Scale
from ..._types import Array, Histogram
from ..data.histogram import least_weights, smallest_steps, sorted_histogram, within
from ..data.observed import are_whole
from ..data.pooling import in_order, pooled
from ..data.samples import Batch, Samples
from ..data.shares import Profile, Sizes, profile_of, sizes_of


class Sketch(NamedTuple):
    """The fields after the histogram are of the samples, as far as each chunk shows them."""

    values: Array
    weights: Array
    lengths: Array
    exact: Array
    whole: Array  # whether those within the limits are whole numbers
    step: Array
    least_weight: Array
    n_values: Array
    fractions: Array  # how many weights are not whole

    @property
    def data(self) -> Histogram:
        return Histogram(*self[:3])

    def sizes(self) -> Sizes:
        """If the samples had weights."""
        profile = Profile(profile_of(self.weights).total, self.n_values, self.fractions)
        return sizes_of(profile, self.least_weight, self.step)


def _of_histogram(data: Histogram, size: int, scale: Scale, whole: Array) -> Sketch:
    facts = smallest_steps(data), least_weights(data), *profile_of(data.weights)[1:]
    return Sketch(*pooled(data, size, scale), data.lengths <= size, whole, *facts)


def _of_chunk(
    size: int, scale: Scale, threads: int | None, problems: Samples, *ends: Array
) -> Sketch:
    instrument = Instrument(scale, *ends[:2])
    data = sorted_histogram(
        problems.x, problems.weights, len(problems.invalid), threads, instrument
    )
    if ends[2:]:
        data = within(data, ends[2], ends[3], threads)
    return _of_histogram(data, size, scale, are_whole(data, instrument))


def _merged(size: int, scale: Scale, parts: list[Sketch]) -> Sketch:
    values, weights = (np.hstack([part[field] for part in parts]) for field in (0, 1))
    exact, whole, step, least, n_values, fractions = zip(*(p[3:] for p in parts), strict=True)
    merged = _of_histogram(in_order(values, weights), size, scale, np.all(whole, axis=0))
    were_exact = np.all(exact, axis=0)  # only then are the merged points still values of the data
    of_parts = np.min(step, 0), np.min(least, 0), np.sum(n_values, 0), np.sum(fractions, 0)
    facts = (np.where(were_exact, *pair) for pair in zip(merged[5:], of_parts, strict=True))
    return Sketch(*merged.data, merged.exact & were_exact, merged.whole, *facts)


def sketch_of(
    problems: Batch,
    size: int,
    threads: int | None,
    instrument: Instrument | None = None,
    bounds: tuple[Array, ...] = (),
) -> Sketch:
    """In one pass, at most `size` points for each problem, in the data's units.

    Samples are clipped to the instrument's limits and pooled on its scale. Those beyond the
    `bounds`, which are two columns, are left out.
    """
    if instrument is None:
        instrument = Instrument(
            Scale(), *np.outer([-np.inf, np.inf], np.ones(len(problems.invalid)))
        )
    scale, ends = instrument.scale, (instrument.low, instrument.high, *bounds)
    task, merge = partial(_of_chunk, size, scale, threads), partial(_merged, size, scale)
    return Sketch(*problems.reduce(task, merge, ends))
