"""A batch of mixture fits, from samples in memory to results in the units of the data."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._math.instrument import Instrument
from ..._types import Array, Histogram, Operand
from ..data.histogram import sorted_histogram, within
from ..data.limits import outside_domain
from ..data.observed import Observed, observe, trimming_bounds
from ..data.piles import has_ties, merge_near_ties
from ..data.samples import Batch, Samples
from ..data.shares import Sizes, sizes_in
from ..data.unsorted import LEAST_TO_POOL, unsorted_histogram
from .candidates import Candidate, Reading, Settings, fitted
from .search import Maxima, in_order_of_mean
from .splits import integer_histogram
from .ties import refits

_BLOCK_ELEMENTS = 1 << 19
_LEAST_TO_COUNT = 1024  # integers in a problem; fewer are sorted as fast


class Block(NamedTuple):
    """Some problems' samples, clipped and trimmed, in the data's units."""

    rows: slice
    data: Histogram
    sizes: Sizes
    whole: Array | None = None  # which rows are whole numbers, if `data` is only a sketch of them


# It gives arrays with a row for each problem of the batch, and fills those of the blocks.
Method = Callable[[Batch, Iterable[Block], Instrument | None, Settings], dict[str, Array]]


def _is_worth_counting(samples: Operand, rows: slice) -> bool:
    dtype, length = samples.values.dtype, samples.values.size // (rows.stop - rows.start)
    return dtype.kind in "biu" and dtype.itemsize <= 4 and length >= _LEAST_TO_COUNT


def histograms(
    problems: Samples, instrument: Instrument | None, settings: Settings, bar: Any = None
) -> Iterator[Block]:
    """`bar` is tqdm's."""
    threads = settings.threads
    most = _BLOCK_ELEMENTS // max(problems.n_samples, 64 * settings.n_classes**2)
    for rows, samples, counts in problems.blocks(most):
        own = instrument and instrument.rows(rows)
        n_batch, whole = samples.values.ndim - len(problems.layout.samples), None
        is_long = counts is None and problems.n_samples >= LEAST_TO_POOL and not settings.trim
        if counts is None and own is None and _is_worth_counting(samples, rows):
            data = integer_histogram(samples, n_batch, threads)
        elif is_long and (found := unsorted_histogram(samples, n_batch, own, threads)):
            data, whole = found
        else:
            data = sorted_histogram(samples, counts, rows.stop - rows.start, threads, own)
        if (width := data.lengths.max(initial=1)) < data.values.shape[1] // 2:  # few levels
            data = Histogram(
                data.values[:, :width].copy(), data.weights[:, :width].copy(), data.lengths
            )
        sizes = sizes_in(data, counts is not None)
        if settings.trim:
            data = within(data, *trimming_bounds(data, sizes.unit, own, threads), threads)
        yield Block(rows, data, sizes, whole)
        if bar is not None:
            bar.update(rows.stop - rows.start)


class Prepared(NamedTuple):
    reading: Reading  # of the valid problems
    suspects: Array  # those of them that may have piles
    samples: Observed  # of the suspects, not standardised


def prepare(
    problems: Batch,
    block: Block,
    instrument: Instrument | None,
    settings: Settings,
    is_suspect: Callable[[Histogram, Array], Array] = has_ties,
) -> Prepared:
    """Reject the problems that cannot be fitted."""
    rows, data, sizes, whole = block
    suspect = is_suspect(data, sizes.unit)
    merge_near_ties(data, suspect, settings.threads)
    k, lengths = settings.n_classes, data.lengths

    def reject(bad: Array, reason: str) -> None:
        problems.reject(bad, lambda _: reason, rows)

    reject(lengths == 0, "it has no samples")
    if own := instrument and instrument.rows(rows):
        outermost = data.values[Observed(data, sizes.unit).outermost()]
        at_limits = (outermost[:, 0] <= own.low) * 1 + (outermost[:, 1] >= own.high)
        reject(at_limits >= lengths, "all its samples are at or beyond a limit")
    reject(lengths == 1, "it has no spread: its samples are constant")
    observed, faults = observe(data, sizes.unit, own, settings.threads, whole)
    if own:
        problems.reject(~np.isnan(faults), lambda p: outside_domain(own.scale, faults[p]), rows)

    samples = observed.rows(np.flatnonzero(suspect))
    summary = observed.standardise(settings.threads)
    reading = Reading(np.arange(len(lengths)) + rows.start, observed, summary, sizes.has_size)
    reject(np.isinf(summary.total), "the sum of its weights is infinite")
    reject(
        ~reading.fits(k),
        f"it has too few samples: {k} classes need {2 * k}, with {k} distinct values",
    )
    valid = ~problems.invalid[rows]
    if not valid.all():
        reading, samples = reading.part(valid), samples.rows(valid[suspect])
    return Prepared(reading, np.flatnonzero(suspect[valid]), samples)


def best_candidates(prepared: Prepared, settings: Settings) -> list[Candidate]:
    """Each problem is in one of them."""
    reading, suspects, samples = prepared
    if not reading.rows.size:
        return []
    first = fitted(reading, settings)
    if not suspects.size:
        return [first]
    others = refits(
        first if len(suspects) == len(reading.rows) else first.part(suspects), samples, settings
    )
    if not others:
        return [first]
    kept = np.flatnonzero(~np.isin(reading.rows, np.concatenate([c.reading.rows for c in others])))
    return [first.part(kept), *others] if kept.size else others


def fit_mixtures(
    problems: Batch, blocks: Iterable[Block], instrument: Instrument | None, settings: Settings
) -> dict[str, Array]:
    """The arrays of a Fit."""
    arrays = empty_results(len(problems.invalid), settings.n_classes)
    for block in blocks:
        for candidate in best_candidates(prepare(problems, block, instrument, settings), settings):
            record(arrays, candidate)
    return arrays


def empty_results(count: int, n_classes: int) -> dict[str, Array]:
    flags = "converged", "distinct", "has_size", "one_cut", "counts"
    return {
        **{name: np.empty((count, n_classes)) for name in ("mu", "sigma", "n")},
        **{name: np.empty(count) for name in ("log_likelihood", "step")},
        "information": np.empty((count, 3 * n_classes, 3 * n_classes)),
        **{name: np.zeros(count, bool) for name in flags},
    }


def record(arrays: dict[str, Array], candidate: Candidate) -> None:
    reading, found = candidate.reading, candidate.maxima._replace(models=candidate.classes())
    if candidate.pile is not None:
        information = np.pad(found.information, [(0, 0), (0, 3), (0, 3)])
        information[:, -3, -3] = information[:, -2, -2] = candidate.pile[:, 0]
        found = in_order_of_mean(Maxima(*found[:3], information))
    results = {
        **dict(zip(("n", "mu", "sigma"), found.models.swapaxes(0, 1), strict=True)),
        "log_likelihood": reading.log_likelihood(found.log_likelihood),
        "step": candidate.step(),
        "information": found.information,
        "converged": found.converged,
        "distinct": candidate.distinct,
        "has_size": reading.has_size,
    }
    if reading.observed.lower is not None:
        lower, upper = reading.observed.ends()
        results["counts"] = ((lower < upper) & np.isfinite(upper - lower)).any(axis=1)
    # The exact rule would give zeros, and what is censored or left out, to the widest class.
    if reading.strays is not None:
        results["one_cut"] = candidate.separated()
    elif reading.observed.lower is not None:
        is_censored = reading.observed.open_ends()[1].any(axis=1)
        results["one_cut"] = candidate.separated() & (is_censored | results["counts"])
    for name, values in results.items():
        arrays[name][reading.rows] = values
