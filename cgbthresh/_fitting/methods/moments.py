"""Passes over labelled samples, wherever a batch keeps them."""

from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from ... import _backend
from ..._blocks import ELEMENTS
from ..._math import transforms
from ..._math.instrument import Instrument
from ..._math.moments import Moments, Tallies, merge_all
from ..._math.transforms import LINEAR, Scale
from ..._types import Array, Histogram
from ..data.histogram import condensed, least_weights, smallest_steps, sorted_histogram
from ..data.samples import Batch, Rows, Samples
from ..data.shares import Profile, Sizes, may_be_shares, profile_of, sizes_of

_N_MOMENTS = len(Moments._fields)


def _merged(parts: Any) -> Rows:
    """The first axis holds parts, and the second the Moments and perhaps the Tallies."""
    parts = np.asarray(parts)
    with np.errstate(all="ignore"):
        return [*merge_all(parts[:, :_N_MOMENTS]), *parts[:, _N_MOMENTS:].sum(axis=0)]


def _sums(n_classes: int, scale: Scale, threads: int | None, part: Samples, *limits: Array) -> Rows:
    assert part.codes is not None
    instrument = Instrument(scale, *limits) if limits else None
    arrays = part.x, part.weights, part.codes
    return _merged(
        _backend.active.class_moments(*arrays, len(part.batch), n_classes, instrument, threads)
    )


def class_moments(
    problems: Batch, n_classes: int, instrument: Instrument | None, threads: int | None
) -> tuple[Moments, Tallies | None]:
    """With a row for each problem and a column for each class."""
    scale, *limits = instrument or (Scale(),)
    fields = problems.reduce(partial(_sums, n_classes, scale, threads), _merged, limits)
    return Moments(*fields[:_N_MOMENTS]), Tallies(*fields[_N_MOMENTS:]) if instrument else None


def _least(parts: list[Rows]) -> Rows:
    return list(np.fmin.reduce(np.asarray(parts)))


def _first_outside(scale: Scale, part: Samples, wanted: Array, low: Array, high: Array) -> Rows:
    assert part.codes is not None
    found = np.full(len(wanted), np.nan)
    for problem in np.flatnonzero(wanted):
        own = itemgetter((*np.unravel_index(problem, part.batch), ...))
        x, counts = part.x.map(own).floats(), own(part.codes) >= 0
        if part.weights is not None:
            counts &= part.weights.map(own).floats() > 0
        seen = x.clip(low[problem], high[problem])
        outside = x[counts & np.isfinite(seen) & transforms.is_outside(scale, seen)]
        found[problem] = outside[0] if outside.size else np.nan
    return [found]


def sample_outside(problems: Batch, problem: int, instrument: Instrument) -> float:
    """One that counts in the problem, and that its limits leave outside the scale's domain."""
    rows = np.arange(len(problems.invalid)) == problem, instrument.low, instrument.high
    (found,) = problems.reduce(partial(_first_outside, instrument.scale), _least, rows)
    return float(found[problem])


def _on_scale(data: Histogram, instrument: Instrument, threads: int | None) -> Histogram:
    """Of the samples within the limits."""
    low, high = instrument.low[:, None], instrument.high[:, None]
    data.weights[(data.values <= low) | (data.values >= high)] = 0
    return condensed(transforms.forward(instrument.scale, data.values), data.weights, threads)


def _steps(scale: Scale, threads: int | None, part: Samples, wanted: Array, *limits: Array) -> Rows:
    steps = np.full(len(wanted), np.inf)
    for rows, x, weights in part.blocks(ELEMENTS // max(1, part.n_samples)):
        if wanted[rows].any():
            data = sorted_histogram(x, weights, len(wanted[rows]), threads)
            if limits:
                data = _on_scale(data, Instrument(scale, *limits).rows(rows), threads)
            steps[rows] = smallest_steps(data)
    return [steps]


def quantisation_steps(
    problems: Batch, wanted: Array, instrument: Instrument | None, threads: int | None
) -> Array:
    """The least gap on the scale between the wanted problems' samples, or 0 if they have none."""
    if not wanted.any():
        return np.zeros(len(wanted))
    scale, *limits = instrument or (Scale(),)
    problems.make_whole()
    (steps,) = problems.reduce(partial(_steps, scale, threads), _least, (wanted, *limits))
    return np.where(wanted & (steps < np.inf), steps, 0)


def _are_whole(weights: Array) -> bool:
    """A mask of 0 and 1 has the small total of shares, and this spares it the sort."""
    return not (weights > np.floor(weights)).any()


def _weight_facts(threads: int | None, part: Samples, wanted: Array) -> Rows:
    """How many values there are and how many have fractions; the least weight and step."""
    facts: Array = np.zeros((4, len(wanted)))
    facts[2:] = np.inf
    for rows, x, weights in part.blocks(ELEMENTS // max(1, part.n_samples)):
        if wanted[rows].any() and weights and not _are_whole(weights.values):
            data = sorted_histogram(x, weights, len(wanted[rows]), threads)
            facts[:, rows] = (
                *profile_of(data.weights)[1:],
                least_weights(data),
                smallest_steps(data),
            )
    return list(facts)


def _merged_facts(parts: list[Rows]) -> Rows:
    facts: Array = np.asarray(parts)
    return [*facts[:, :2].sum(axis=0), *facts[:, 2:].min(axis=0)]


def class_sizes(
    problems: Batch, n: Array, moments: Moments, scale: Scale, threads: int | None
) -> Sizes:
    """The verdict takes a sort, so only the problems whose totals `n` suggest shares get one."""
    (count, n_classes), total = n.shape, n.sum(axis=1)
    sizes = Sizes(np.ones(count), np.ones(count, bool))
    if not problems.may_have_fractions:
        return sizes
    if scale.kind != LINEAR:  # the bins of a density have their width in the data's units
        moments = class_moments(problems, n_classes, None, threads)[0]
    suspect = may_be_shares(total, problems.sizes, moments.step.min(axis=1), n_classes)
    if not (suspect := suspect & ~problems.invalid).any():
        return sizes
    problems.make_whole()
    *counts, least, step = problems.reduce(
        partial(_weight_facts, threads), _merged_facts, [suspect]
    )
    unit, has_size = sizes_of(Profile(total, *counts), least, step, n_classes)
    shares = suspect & ~has_size
    return Sizes(np.where(shares, unit, 1), ~shares)
