"""The best non-degenerate likelihood maximum: all starts on a histogram, the best on the data."""

import math
from typing import NamedTuple

import numpy as np

from ... import _backend
from ..._math import newton
from ..._math.plain import erfc
from ..._types import Array, Histogram, Ranges
from ..data.histogram import Summary, coarsened
from ..data.observed import Evidence, Observed
from .starts import starting_models

# Up to this many points times classes squared, a search is over too soon to share out or interrupt.
_MOST_FOR_ONE_THREAD = 1 << 17
# Narrower ranges count as points, in standard deviations of the data: at last, and at the start.
LEAST_WIDTH, _LEAST_COARSE_WIDTH = 1e-3, 1 / 16
_ROUNDING_OF_MASSES = 1e-12  # of a log-likelihood with ranges, whose tails cancel
_SAME_MODEL = 1e-3  # a relative difference
_LEAST_SEEN = 5  # samples that a class needs within the limits
_MOST_BACKGROUND = 0.1  # of those, beyond the next class, if its own mean is out of sight


class Maxima(NamedTuple):
    """In standardised units, with the classes in order of mean."""

    models: Array  # (problems, 3, K): priors, means and sigmas
    log_likelihood: Array  # less its constant
    converged: Array
    information: Array


def sigma_floor(step: Array) -> Array:
    """What rounding to the step alone would spread; the bound keeps fourth powers finite."""
    return np.maximum(step / math.sqrt(12), 1e-50)


def in_order_of_mean(maxima: Maxima) -> Maxima:
    """In place."""
    order = maxima.models[:, 1].argsort(axis=1, kind="stable")
    rows = np.flatnonzero((order != np.arange(order.shape[1])).any(axis=1))
    if rows.size:
        order, index = order[rows], rows[:, None, None]
        variables = (3 * order[..., None] + np.arange(3)).reshape(len(rows), -1)
        maxima.models[rows] = maxima.models[index, np.arange(3)[:, None], order[:, None]]
        maxima.information[rows] = maxima.information[
            index, variables[..., None], variables[:, None]
        ]
    return maxima


def _maximise(
    evidence: Evidence,
    rows: Array,
    models: Array,
    constraints: newton.Constraints,
    threads: int | None,
) -> Maxima:
    size, backend = 3 * models.shape[2], _backend.active
    data, ranges, constant = evidence
    found = Maxima(
        models, np.empty(len(rows)), np.empty(len(rows), bool), np.empty((len(rows), size, size))
    )
    large = data.lengths[rows] * models.shape[2] ** 2 > _MOST_FOR_ONE_THREAD
    for is_large in set(large.tolist()):
        some = np.flatnonzero(large == is_large)
        moved, own_rows = models[some], rows[some]
        if is_large:
            results = newton.maximise(
                lambda i, at, r=own_rows: backend.mixture_sums(data, ranges, r[i], at, threads),  # type: ignore[misc]
                moved,
                constraints.of(some),
            )
        else:
            results = backend.maximise(data, ranges, own_rows, moved, constraints.of(some), threads)
        for target, values in zip(found, (moved, *results), strict=True):
            target[some] = values
    found.log_likelihood[:] += constant[rows]
    return in_order_of_mean(found)


def _merit(data: Histogram, rows: Array, found: Maxima, floor: Array, total: Array) -> Array:
    """The log-likelihood, less what a class gains by resting on a floor that is too low for it.

    That happens where the steps of the data vary, as those of log counts do.
    """
    merit = np.fmax(found.log_likelihood, -np.inf)
    model, c = np.nonzero((found.models[:, 2] <= floor[:, None]) & (data.lengths[rows, None] > 0))
    if not model.size:
        return merit
    row, (prior, mu, sigma) = rows[model], found.models[model, :, c].T
    low, high = np.zeros_like(row), data.lengths[row] - 1
    while (low < high).any():  # bisect to the point that the class sits on
        middle = (low + high) // 2
        below = (data.values[row, middle] < mu - sigma) & (low < high)
        low, high = np.where(below, middle + 1, low), np.where(below, high, middle)
    around = np.clip(low[:, None] + np.arange(-3, 4), 0, data.lengths[row, None] - 1)
    gaps = np.diff(data.values[row[:, None], around], axis=1)
    local = sigma_floor(gaps.min(axis=1, where=gaps > 0, initial=1e50))
    np.subtract.at(merit, model, total[model] * prior * np.log(np.maximum(local / sigma, 1)))
    return merit


def _hides_a_class(models: Array, summary: Summary, edges: Array) -> Array:
    """Whether an outer class lies in an open range, of which the data give only the weight.

    Then nothing of it is seen, or just a flat tail that serves as a background to the others.
    """
    prior, mu, sigma = models[:, :, [0, -1]].swapaxes(0, 1)
    with np.errstate(all="ignore"):
        seen, beyond_next = (
            erfc((x - mu) / sigma * [1, -1] * math.sqrt(0.5)) / 2
            for x in (edges, models[:, 1, [1, -2]])
        )
    few = prior * seen * (summary.total / summary.unit)[:, None] < _LEAST_SEEN
    return np.asarray(((seen < 0.5) & (few | (beyond_next > _MOST_BACKGROUND * seen))).any(axis=1))


def is_sound(found: Maxima, summary: Summary, equal_sigma: bool, edges: Array | None) -> Array:
    """Converged, with no class that only wraps itself around a few samples or one tied value.

    `edges` are where the open ranges begin.
    """
    prior, mu, sigma = found.models.swapaxes(0, 1)
    held = prior * (summary.total / summary.unit)[:, None]
    few = (held < (0.5 if equal_sigma else 1.5)) | (
        (held < 5) & (sigma < 0.01 * sigma.max(axis=1, keepdims=True))
    )
    # One value can be a class, as dark counts of 0 are, but not a minor one in the midst of a far
    # wider class: that is saturation or rounding. The last axis is the other class.
    on_floor = sigma <= sigma_floor(summary.step)[:, None]
    narrow = sigma[..., None] < np.where(on_floor, 0.03, 1e-6)[..., None] * sigma[:, None]
    amidst = abs(mu[..., None] - mu[:, None]) < 3 * sigma[:, None]
    tie = (prior < 0.25) & (narrow & amidst).any(axis=2)
    sound = found.converged & ~(few | tie).any(axis=1)
    if edges is not None and mu.shape[1] > 1:
        sound &= ~_hides_a_class(found.models, summary, edges)
    return np.asarray(sound)


def constraints_for(observed: Observed, summary: Summary, equal_sigma: bool) -> newton.Constraints:
    plain = newton.Constraints(sigma_floor(summary.step), 0.01 * summary.unit, equal_sigma)
    if observed.lower is None and observed.log_slopes is None:
        return plain
    return plain._replace(rounding=_ROUNDING_OF_MASSES)


def one_class(observed: Observed, summary: Summary, threads: int | None) -> Maxima:
    """Of standardised points it is the standard normal, and ranges move it from there."""
    total, count = summary.total, len(summary.total)
    models = np.tile([[1.0], [0], [1]], (count, 1, 1))
    found = Maxima(
        models, -total / 2, np.ones(count, bool), total[:, None, None] * np.diag([1, 1, 2])
    )
    evidence = observed.evidence(LEAST_WIDTH)
    if evidence.ranges is not None and (rows := np.flatnonzero(evidence.ranges.lengths)).size:
        constraints = constraints_for(observed, summary, False).of(rows)
        moved = _maximise(evidence, rows, models[rows], constraints, threads)
        for target, values in zip(found, moved, strict=True):
            target[rows] = values
    return found


def _mirrored(ranges: Ranges, directions: Array) -> Ranges:
    ends = ranges.lower * directions[:, None], ranges.upper * directions[:, None]
    return ranges._replace(lower=np.minimum(*ends), upper=np.maximum(*ends))


def _coarse_maxima(
    observed: Observed,
    summary: Summary,
    n_classes: int,
    n_bins: Array,
    constraints: newton.Constraints,
    threads: int | None,
) -> tuple[Array, Array]:
    """Where each start leads on a histogram, as (problems, starts, 3, K), and the merits."""
    # All data are seen with their longer tail to the right, so a mirror image gets the same fit.
    directions = np.where(summary.skewness < 0, -1, 1)
    bins, squares = coarsened(observed.data, n_bins, threads, directions)
    # A class must not pass for narrow by sitting on one bin.
    floor = np.maximum(constraints.floor, np.sqrt(squares.sum(axis=1) / summary.total))
    starts = starting_models(
        bins, squares, floor, summary.unit, n_classes, constraints.equal_sigma, threads
    )

    points, ranges, constant = observed.evidence(_LEAST_COARSE_WIDTH)
    if ranges is not None:
        bins = coarsened(points, n_bins, threads, directions)[0]
        ranges = _mirrored(ranges, directions)
    tried = rows, _ = np.nonzero(~np.isnan(starts[:, :, 0, 0]))
    constraints = constraints._replace(floor=floor, most_steps=100).of(rows)
    evidence = Evidence(bins, ranges, constant)
    found = _maximise(evidence, rows, starts[tried], constraints, threads)
    models, merits = starts, np.full(starts.shape[:2], -np.inf)
    models[tried] = found.models
    merits[tried] = _merit(bins, rows, found, constraints.floor, summary.total[rows])
    models[directions < 0] = models[directions < 0, ..., ::-1] * [[1], [-1], [1]]
    return models, merits


def _is_new(candidates: Array) -> Array:
    """Whether each of a problem's models differs from those before it. The first always does."""
    order = np.arange(candidates.shape[1])
    later, earlier = np.nonzero(order[:, None] > order)
    models = np.ascontiguousarray(candidates.transpose(2, 3, 1, 0))  # reduces fastest
    own = models[:, :, later]
    same = (abs(models[:, :, earlier] - own) < _SAME_MODEL * own[[0, 2, 2]]).all(axis=(0, 1))
    is_new = ~np.isnan(models[0, 0]) | (order == 0)[:, None]
    pairs, problems = np.nonzero(same)
    is_new[later[pairs], problems] = False
    return np.asarray(is_new.T)


def best_maxima(
    observed: Observed, summary: Summary, n_classes: int, equal_sigma: bool, threads: int | None
) -> Maxima:
    """For standardised samples. Where no start gives a sound fit, the best is not `converged`."""
    n_problems = len(summary.total)
    if (
        n_classes == 2
        and observed.lower is None
        and observed.data.values.shape[1] <= _MOST_FOR_ONE_THREAD // 4
    ):
        samples = np.stack([summary.step, summary.total, summary.unit, summary.skewness], axis=1)
        if results := _backend.active.search_pairs(observed.data, samples, equal_sigma, threads):
            return Maxima(*results)
    n_bins = np.sqrt(summary.total / summary.unit).clip(32 * n_classes, 1024).astype(np.intp)
    constraints = constraints_for(observed, summary, equal_sigma)
    coarse, promise = _coarse_maxima(observed, summary, n_classes, n_bins, constraints, threads)
    evidence = observed.evidence(LEAST_WIDTH)
    edges = None if observed.lower is None else observed.open_ends()[0]
    order = np.argsort(-promise, axis=1, kind="stable")
    ranked = np.arange(n_problems)[:, None], order
    promise, candidates = promise[ranked], coarse[ranked]
    is_new = _is_new(candidates)

    # Maxima this close on the histogram may rank the other way on the data.
    margin = 4 * summary.unit + summary.total * 4 * (n_classes / n_bins) ** 2
    best, best_merit, best_promise = None, np.empty(n_problems), np.empty(n_problems)
    for rank in np.flatnonzero(is_new.any(axis=0)):
        models, wanted = candidates[:, rank], is_new[:, rank]
        if best is not None:
            wanted &= ~best.converged | (promise[:, rank] > best_promise - margin)
        rows = np.flatnonzero(wanted)
        if not rows.size:
            continue
        found = _maximise(evidence, rows, models[rows], constraints.of(rows), threads)
        own_edges = None if edges is None else edges[rows]
        found = found._replace(
            converged=is_sound(found, summary.rows(rows), equal_sigma, own_edges)
        )
        merit = _merit(evidence.points, rows, found, constraints.floor[rows], summary.total[rows])
        if best is None:
            best, wins = found, np.ones(n_problems, bool)
        else:
            was_sound = best.converged[rows]
            higher = merit > best_merit[rows] + 1e-11 * summary.total[rows]
            wins = np.where(found.converged == was_sound, higher, found.converged)
        best_merit[rows[wins]], best_promise[rows[wins]] = merit[wins], promise[rows[wins], rank]
        for target, values in zip(best, found, strict=True):
            target[rows[wins]] = values[wins]
    assert best is not None
    return best
