"""Simulated problems as the scorer sees them, with what each candidate cut is worth."""

from typing import NamedTuple

import numpy as np
from draws import LOWER, UPPER, Array, Random, Samples
from instruments import INSTRUMENTS
from populations import POPULATIONS

from cgbthresh import _backend

ONE_CLASS = 0.26  # of the problems
SIZES = {(4, 30): 6, (30, 300): 20, (300, 3000): 36, (3000, 30_000): 36, (30_000, 80_000): 2}
LEAST_CORRELATION = 0.6  # of the best cut; classes that overlap more are no task for a threshold
LEAST_CLASS = 4  # samples; fewer are outliers


class Example(NamedTuple):
    features: Array
    shares: Array  # each candidate's Matthews correlation over the best; 0 if there is one class
    two: bool


def simulate(r: Random, two: bool) -> Samples:
    population = r.one_of({each: odds[not two] for each, odds in POPULATIONS.items()})
    samples = population(r, round(r.between(*r.one_of(SIZES))), two)
    for instrument, probability in INSTRUMENTS.items():
        if r.chance(probability):
            samples = instrument(r, samples, two)
    return samples


def correlations(labels: Array) -> Array:
    """Matthews's, of a cut above each of the sorted samples."""
    lower, upper = ((labels == label).cumsum(dtype=float) for label in (LOWER, UPPER))
    below, n_lower, n_upper = lower + upper, lower[-1], upper[-1]
    spread = np.sqrt(n_lower * n_upper * below * (n_lower + n_upper - below))
    return np.asarray((lower * n_upper - upper * n_lower) / np.maximum(spread, 1))


def is_fair(labels: Array, counts: Array, best_correlation: float, two: bool) -> bool:
    """Whether the samples could show what they are."""
    if two:
        rarer = min(np.sum(labels == LOWER), np.sum(labels == UPPER))
        return bool(rarer >= LEAST_CLASS and best_correlation >= LEAST_CORRELATION)
    # Two values have no shape that could tell one class from two, and are taken for two.
    return len(counts) > 2 or (len(counts) == 2 and counts.min() < LEAST_CLASS)


@np.errstate(all="ignore")
def example(seed: int, number: int) -> Example:
    r = Random(np.random.PCG64((seed, number)))
    two = not r.chance(ONE_CLASS)
    while True:
        x, labels = simulate(r, two)
        order = x.argsort()
        lasts = np.flatnonzero(np.diff(x[order], append=np.inf))
        values, counts = x[order][lasts], np.diff(lasts, prepend=-1.0)
        scores = correlations(labels[order])[lasts]
        if is_fair(labels, counts, scores.max(), two):
            break
    features, n_lower = _backend.active.candidate_features(values, counts)
    shares = (scores[n_lower - 1] / scores.max()).clip(0) if two else np.zeros(len(n_lower))
    return Example(features.astype(np.float16), shares, two)
