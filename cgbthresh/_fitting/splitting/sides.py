"""Models that only describe the samples, for those that have too few values to be fitted."""

import math

import numpy as np

from ... import _backend
from ..._math.criteria import LEAST_SEPARATION, separation
from ..._math.transforms import LINEAR
from ..._types import Array, Histogram
from .cells import LEAST_CLASS, Ranked
from .contest import WHOLLY
from .looks import Answer

_GAP_SIGMAS = 16  # across the gap between two sides that have no spread
_BLUR = 2.0**20  # sigma over a float's step, at which two classes on neighbouring floats are one
_GAP_RATIO = 2  # of a gap that parts classes, to the widest step within them


def _described(n: Array, mu: Array, sigma: Array, step: Array, parted: Array) -> Answer:
    """With one sigma, and the information of labelled samples."""
    count, total, sigmas = len(n), n.sum(axis=1), np.stack([sigma, sigma], axis=1)
    information = np.zeros((count, 6, 6))
    information[:, [0, 3], [0, 3]] = information[:, [1, 4], [1, 4]] = n
    information[:, 2, 2] = 2 * total
    return Answer(
        found=np.ones(count, bool),
        kind=np.full(count, LINEAR),
        cofactor=np.ones(count),
        equal_sigma=np.ones(count, bool),
        n=n,
        mu=mu,
        sigma=sigmas,
        step=step,
        log_likelihood=np.full(count, np.nan),
        converged=np.ones(count, bool),
        information=information,
        separated=parted & (separation(mu, sigmas, step) > LEAST_SEPARATION),
        depth=1.0 * ~parted,
        fits=np.zeros(count, bool),
        is_one_class=np.zeros(count, bool),
    )


def constant(values: Array, total: Array) -> Answer:
    """Two classes that cannot be told apart, on the floats beside each value, which is the cut."""
    largest, tiny = np.finfo(float).max, np.finfo(float).tiny
    step = np.maximum(np.spacing(np.minimum(abs(values), np.nextafter(largest, 0))), tiny)
    mu, never = values[:, None] + step[:, None] * [-1, 1], np.zeros(len(values), bool)
    # The last float has one neighbour, so a prior moves the cut by over half a step towards it.
    n = total[:, None] / 2 * (1 - 0.75 * np.isinf(mu) / _BLUR**2)
    answer = _described(n, mu.clip(-largest, largest), _BLUR * step, step, never)
    return answer._replace(converged=never, information=0 * answer.information)


def two_sides(data: Ranked, may_be_counts: bool, threads: int | None) -> Answer:
    """The sides of the least-squares split. They are classes if a gap or a valley parts them."""
    columns = np.arange(data.values.shape[1])
    least = np.spacing(data.total) * (columns < data.lengths[:, None])  # a sum loses lighter ones
    weights = np.maximum(np.diff(data.up_to, axis=1, prepend=0), least)
    points = Histogram(data.values.copy(), weights, data.lengths)
    shift, scale, _, total, _ = _backend.active.standardise(points, threads).T
    first = _backend.active.partition(points, 2, threads)
    sides = weights[:, None] * np.stack([columns < first, columns >= first], axis=1)
    n, x = sides.sum(axis=2), points.values[:, None]
    mu = (sides * x).sum(axis=2) / n
    variance = (sides * (x - mu[..., None]) ** 2).sum(axis=(1, 2)) / total

    steps = np.where(columns[1:] < data.lengths[:, None], np.diff(points.values), 0)
    gap = steps.max(axis=1, where=columns[1:] == first, initial=0)
    parted = gap >= _GAP_RATIO * steps.max(axis=1, where=columns[1:] != first, initial=0)
    parted |= _backend.active.shows_classes(points, mu, threads)
    parted |= (sides.max(axis=2) >= WHOLLY * n).all(axis=1)
    sigma = np.maximum(np.sqrt(variance), gap / _GAP_SIGMAS)
    # At either end of the floats, rounding could merge the means or take one beyond its side.
    means = 2 * (shift[:, None] / 2 + scale[:, None] / 2 * mu)
    bounds = np.hstack([0 * first, first, data.lengths[:, None]])
    # Counts of 0 and 1 are no evidence of two classes, and 0 and 255 are.
    are_counts = data.are_whole() & may_be_counts
    answer = _described(
        n,
        np.clip(means, data.value(bounds[:, :-1]), data.value(bounds[:, 1:] - 1)),
        np.maximum(scale * sigma, np.finfo(float).smallest_subnormal),
        are_counts * 1.0,
        parted & (n.min(axis=1) >= LEAST_CLASS),
    )
    per_sample = np.log(answer.sigma[:, 0]) + (variance / sigma**2 + math.log(2 * math.pi)) / 2
    of_shares = (n * np.log(n / total[:, None])).sum(axis=1)
    return answer._replace(log_likelihood=of_shares - total * per_sample)
