"""Random numbers for the simulator, and the samples that it passes from step to step."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
Choice = TypeVar("Choice")

LOWER, UPPER, NEITHER = range(3)


class Samples(NamedTuple):
    x: Array
    labels: Array  # LOWER, UPPER, or NEITHER for those that do not count towards a cut's score

    def of(self, label: int) -> Array:
        """The values of a class, or all values if it has none."""
        own = self.x[self.labels == label]
        return own if own.size else self.x

    def mirrored(self) -> "Samples":
        return Samples(-self.x, np.where(self.labels == NEITHER, NEITHER, 1 - self.labels))


class Random(np.random.Generator):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def between(self, low: float, high: float) -> float:
        """A size, for which each order of magnitude is as likely as the next."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def some(self, n: int, share: float | Array) -> Array:
        """A mask of about this share of n samples."""
        return np.asarray(self.random(n) < share)

    def one_of(self, odds: Mapping[Choice, float]) -> Choice:
        ends = np.cumsum(list(odds.values()))
        return list(odds)[int(ends.searchsorted(self.random() * ends[-1]))]


def logistic(z: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-z.clip(-35, 35))))
