"""What controls say for and against each cut. src/fitting/support.c is the same.

A control is taken for a draw from its own side of the cut, or now and then from the other side.
That needs no shape of the classes.
"""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .observed import Problem

# Controls may outnumber the samples, but must neither bury a rare class nor, where they have
# drifted, add a shoulder. So they weigh at most a share of the samples, or as much as a few.
_MOST_SHARE, _FEW = 0.03, 30
# How often a control lies on the wrong side, over how often a sample lies on the rarer side.
_WRONG_RATES, _CHANCES_OF_RATES = np.array([[0.02, 0.1, 0.4], [0.45, 0.4, 0.15]])[..., None]
# A drift also makes controls speak for a cut, so there they count as a limited number, and gain a
# limited log-likelihood. Against a cut all of them count.
_MOST_IN_FAVOUR, _MOST_SUPPORT = 50, 4
_LEAST_SUPPORT = -300  # both classes' likelihoods then have a product that is not 0
_LEAST_SHARE = 1e-12  # of a side


class Pool(NamedTuple):
    """Samples and controls on one list of values. The weights are in samples, and may be 0."""

    values: Array
    samples: Array
    controls: Array  # a row for each class
    weights: Array  # of both, as the scorer sees them

    @property
    def has_controls(self) -> Array:
        return np.asarray(self.controls.any(axis=1))


def pool_of(problem: Problem) -> Pool:
    """Of a problem whose weights are in samples. Controls beyond a limit are put at it, as the
    samples are."""
    parts = [problem.data, *problem.controls]
    places = [x.clip(problem.low, problem.high) for x, _ in parts]
    values = np.unique(np.concatenate(places))
    rows = np.zeros((3, len(values)))
    for row, x, (_, weights) in zip(rows, places, parts, strict=False):
        np.add.at(row, values.searchsorted(x), weights)
    samples, controls = rows[0], rows[1:]
    most = max(_MOST_SHARE * samples.sum(), _FEW)
    factors = most / np.maximum(controls.sum(axis=1, keepdims=True), most)
    return Pool(values, samples, controls, samples + (factors * controls).sum(axis=0))


def support_of(pool: Pool, n_lower: Array) -> Array:
    """For each class and each cut above so many values: the log-likelihood of its controls, over
    that if they were drawn from all the values."""
    up_to, support = pool.weights.cumsum(), np.zeros((2, len(n_lower)))
    below = (up_to[n_lower - 1] / up_to[-1]).clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
    for c in np.flatnonzero(pool.has_controls).tolist():
        passed = pool.controls[c].cumsum()
        count, agree = passed[-1], abs(c - passed[n_lower - 1] / passed[-1])
        own = abs(c - below)
        wrong = _WRONG_RATES * np.minimum((1 - own) / own, 1)
        each = agree * np.log((1 - wrong) / own) + (1 - agree) * np.log(wrong / (1 - own))
        each *= np.where(each > 0, count / (1 + count / _MOST_IN_FAVOUR), count)
        support[c] = np.logaddexp.reduce(each + np.log(_CHANCES_OF_RATES))
        support[c, support[c] > 0] *= _MOST_SUPPORT / max(support[c].max(), _MOST_SUPPORT)
    return support.clip(_LEAST_SUPPORT)
