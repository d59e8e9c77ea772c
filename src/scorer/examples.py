"""Simulated problems as the scorer sees them, with what each candidate cut is worth."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from draws import LOWER, UPPER, Array, Random, Samples
from instruments import INSTRUMENTS
from populations import POPULATIONS

from cgbthresh import _backend

ONE_CLASS = 0.22  # of the problems
SIZES = {(4, 30): 6, (30, 300): 20, (300, 3000): 36, (3000, 30_000): 36, (30_000, 80_000): 2}
LEAST_CORRELATION = 0.6  # of the best cut; classes that overlap more are no task for a threshold
LEAST_CLASS = 4  # samples; fewer are outliers
# Of one class with two values: the samples expected at a third, and the rarer one's share.
MOST_UNSEEN, MOST_RARE = 3, 0.25

Population = Callable[[Random, int, bool], Samples]


class Example(NamedTuple):
    features: Array
    shares: Array  # of what the best cut is worth, for each candidate; all 0 if no cut is right
    two: bool


def any_population(r: Random, two: bool) -> Population:
    return r.one_of({each: odds[not two] for each, odds in POPULATIONS.items()})


def simulate(r: Random, population: Population, n: int, two: bool, mishaps: float = 1) -> Samples:
    """`mishaps` scales the chance of each thing that an instrument does."""
    samples = population(r, n, two)
    for instrument, probability in INSTRUMENTS.items():
        if r.chance(probability * mishaps):
            samples = instrument(r, samples, two)
    return samples


class Truth(NamedTuple):
    """Of the cuts below all the distinct values, between each two, and above them all."""

    values: Array
    counts: Array
    lower: Array  # the samples of that class below each cut
    upper: Array

    @property
    def correlations(self) -> Array:
        """Matthews's."""
        below, n_lower, n_upper = self.lower + self.upper, self.lower[-1], self.upper[-1]
        spread = np.sqrt(n_lower * n_upper * below * (n_lower + n_upper - below))
        return np.asarray((self.lower * n_upper - self.upper * n_lower) / np.maximum(spread, 1))

    @property
    def shows_two(self) -> bool:
        rarer = min(self.lower[-1], self.upper[-1])
        return bool(rarer >= LEAST_CLASS and self.correlations.max() >= LEAST_CORRELATION)

    @property
    def could_be_one(self) -> bool:
        """Of two values, one must be so rare that counts would hardly have reached a third."""
        if len(self.counts) != 2:
            return len(self.counts) > 2
        n, rarer = self.counts.sum(), self.counts.min()
        n_third = rarer**2 / (2 * n)  # that a Poisson distribution expects
        return bool((rarer < LEAST_CLASS or n_third < MOST_UNSEEN) and rarer < MOST_RARE * n)


def truth_of(samples: Samples) -> Truth:
    values, counts = np.unique(samples.x, return_counts=True)
    cuts = np.append(values, np.inf)
    lower, upper = (
        np.sort(samples.x[samples.labels == c]).searchsorted(cuts) for c in (LOWER, UPPER)
    )
    return Truth(values, counts * 1.0, lower * 1.0, upper * 1.0)


@np.errstate(all="ignore")
def examples_alone(r: Random) -> list[Example]:
    two = not r.chance(ONE_CLASS)
    while True:
        truth = truth_of(
            simulate(r, any_population(r, two), round(r.between(*r.one_of(SIZES))), two)
        )
        if truth.shows_two if two else truth.could_be_one:
            break
    features, n_lower = _backend.active.candidate_features(truth.values, truth.counts)
    scores = truth.correlations
    shares = (scores[n_lower] / scores.max()).clip(0) if two else np.zeros(len(n_lower))
    return [Example(features.astype(np.float16), shares, two)]
