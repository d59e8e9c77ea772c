"""The samples of two classes in order, and the gaps between their distinct values.

src/fitting/ranking.c is the same, but walks through the gaps and keeps no table of them.
"""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array

LARGEST = float(np.finfo(float).max)  # which stands for an infinite sample


class RankedClass(NamedTuple):
    values: Array  # they rise, and may repeat
    weights: Array
    total: float
    n: float  # the number of samples that it counts for


class Ranking(NamedTuple):
    """Gap i lies between ``levels[i]`` and ``levels[i + 1]``."""

    classes: tuple[RankedClass, ...]
    levels: Array  # the distinct values, between two infinities
    below: Array  # for each class, its weight below each gap

    @property
    def totals(self) -> Array:
        return np.array([each.total for each in self.classes])

    @property
    def n(self) -> Array:
        return np.array([each.n for each in self.classes])

    @property
    def first(self) -> int:
        """The lowest gap that a cut can reach: a sample of -infinity lies above none."""
        return int(self.levels[1] == -LARGEST)

    def swapped(self) -> "Ranking":
        return Ranking(self.classes[::-1], self.levels, self.below[::-1])

    def errors(self) -> Array:
        """Each class's share on the wrong side of each gap, if class 1 belongs above."""
        wrong = np.array([self.classes[0].total - self.below[0], self.below[1]])
        return np.asarray(wrong / self.totals[:, None])

    def gap_at(self, cut: float) -> int:
        return int(self.levels[1:-1].searchsorted(max(cut, -LARGEST), "right"))

    def middle_of(self, gap: int) -> float:
        return cut_from(self.levels[gap], self.levels[gap + 1], 0.5)


class Cut(NamedTuple):
    """Class 0 is the one below it, and class 1 the one above."""

    cut: float
    first: int  # of the gaps that may hold the population's own cut
    last: int
    counted: Array  # each class's error rate on the samples
    expected: Array  # and on new ones


def rank(x: Array, weights: Array, members: list[Array]) -> Ranking:
    """`members` says which samples are of each class. NaN and weightless ones are left out."""
    classes, sums = [], []
    for is_member in members:
        (kept,) = np.nonzero(is_member & ~np.isnan(x) & (weights > 0))
        kept = kept[x[kept].argsort(kind="stable")]
        sums.append(np.r_[0, weights[kept].cumsum()])
        values = x[kept].clip(-LARGEST, LARGEST)
        classes.append(RankedClass(values, weights[kept], sums[-1][-1], sums[-1][-1]))
    levels = np.r_[-np.inf, np.union1d(classes[0].values, classes[1].values), np.inf]
    below = [
        own[each.values.searchsorted(levels[:-1], "right")]
        for each, own in zip(classes, sums, strict=True)
    ]
    return Ranking(tuple(classes), levels, np.array(below))


def cut_from(low: float, high: float, share: float) -> float:
    """The cut this share of the way from one value to the next, which keeps that next one above."""
    if math.isinf(low) or math.isinf(high):  # beyond all samples
        return low if math.isinf(low) else high
    if high == LARGEST:  # no finite cut is midway to an infinite sample
        return 0 if low == -LARGEST else low
    cut = high if low == -LARGEST else low * (1 - share) + high * share
    return max(cut, low) if cut < high else math.nextafter(high, low)


def count_auc(ranking: Ranking) -> tuple[Array, float]:
    """The AUC if the positives lie above and if they lie below, and DeLong's variance."""
    # Powers of two keep whole counts exact, so that an area of a half is never rounded.
    below = np.ldexp(ranking.below, 1 - np.frexp(ranking.totals)[1][:, None])
    weights, beaten = np.diff(below), (below[::-1, :-1] + below[::-1, 1:]) / 2
    sums, squares = ((weights * beaten**power).sum(axis=1) for power in (1, 2))
    means = sums / sums.sum()
    spreads = np.maximum(squares / sums.sum() / below[::-1, -1] - means**2, 0)
    return means[::-1], (spreads / np.maximum(ranking.n - 1, ranking.n / 2)).sum()
