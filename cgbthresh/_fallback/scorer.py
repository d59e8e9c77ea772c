"""The small network that scores candidate cuts. src/scorer/train.py trains it.

Each candidate's features go through the same layers. After the first, a layer also sees the
greatest value of some units among the candidates on each side, and so knows a cut's rivals.
src/fitting/scorer.c is the same.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._types import Array

N_FEATURES, WIDTH, SHARED, N_COMPARISONS = 102, 48, 24, 2
WEIGHTS = Path(__file__).parents[1] / "scorer_weights.h"  # which the core includes


class Scores(NamedTuple):
    """Log-odds for each candidate."""

    best: Array  # relative to the other candidates
    two: Array  # that there are two classes
    good: Array  # and that this cut reaches 90% of the best one's Matthews correlation


@cache
def _layers() -> list[Array]:
    """Each has a row of weights for each input, and then one of biases."""
    lines = WEIGHTS.read_text("utf-8").splitlines()  # a path would make NumPy import its unpackers
    table = np.loadtxt(lines, np.float32, "//", ",", usecols=range(WIDTH))
    heights = [N_FEATURES + 1] + [WIDTH + 2 * SHARED + 1] * N_COMPARISONS
    return np.split(table, np.cumsum(heights))


def _layer(inputs: Array, weights: Array) -> Array:
    return np.asarray(np.maximum(np.einsum("ci,io->co", inputs, weights[:-1]) + weights[-1], 0))


def scores_of(features: Array) -> Scores:
    first, *comparisons, last = _layers()
    units = _layer(features.astype(np.float32), first)
    for weights in comparisons:
        below = np.maximum.accumulate(units[:, :SHARED])
        above = np.maximum.accumulate(units[::-1, :SHARED])[::-1]
        units += _layer(np.hstack([units, below, above]), weights)
    # The last rows have the weights of one score each, and then their three biases.
    scores = np.einsum("ci,si->sc", units, last[:-1]) + last[-1, : len(Scores._fields), None]
    return Scores(*scores.astype(np.float64))
