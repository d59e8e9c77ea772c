"""The two small networks that score candidate cuts. src/scorer/train.py trains them.

Each candidate's features go through the same layers. After the first, a layer also sees the
greatest value of some units among the candidates on each side, and so knows a cut's rivals.
src/fitting/scorer.c is the same.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._types import Array

WIDTH, SHARED, N_COMPARISONS = 48, 24, 2
# Their tables, which the core includes. The first knows only the samples, and the second gets the
# features of context.py.
ALONE = Path(__file__).parents[1] / "scorer_weights.h"
IN_CONTEXT = ALONE.with_name("context_weights.h")


class Scores(NamedTuple):
    """Log-odds for each candidate."""

    best: Array  # relative to the other candidates
    two: Array  # that there are two classes
    good: Array  # and that this cut reaches 90% of the best one's Matthews correlation


class Scored(NamedTuple):
    """With an entry for each candidate."""

    n_lower: Array  # the values below it
    is_allowed: Array
    scores: Scores
    units: Array

    @property
    def best(self) -> int:
        return int(np.where(self.is_allowed, self.scores.best, -np.inf).argmax())


@cache
def layers_of(scorer: Path, n_features: int) -> list[Array]:
    """Each has a row of weights for each input, and then one of biases."""
    lines = scorer.read_text("utf-8").splitlines()  # a path would make NumPy import its unpackers
    table = np.loadtxt(lines, np.float32, "//", ",", usecols=range(WIDTH))
    heights = [n_features + 1] + [WIDTH + 2 * SHARED + 1] * N_COMPARISONS
    return np.split(table, np.cumsum(heights))


def _layer(inputs: Array, weights: Array) -> Array:
    return np.asarray(np.maximum(np.einsum("ci,io->co", inputs, weights[:-1]) + weights[-1], 0))


def chance(log_odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def scores_of(scorer: Path, features: Array) -> tuple[Scores, Array]:
    """And the last hidden units of each candidate."""
    first, *comparisons, last = layers_of(scorer, features.shape[1])
    units = _layer(features.astype(np.float32), first)
    for weights in comparisons:
        below = np.maximum.accumulate(units[:, :SHARED])
        above = np.maximum.accumulate(units[::-1, :SHARED])[::-1]
        units += _layer(np.hstack([units, below, above]), weights)
    # The last rows have the weights of one score each, and then their three biases.
    scores = np.einsum("ci,si->sc", units, last[:-1]) + last[-1, : len(Scores._fields), None]
    return Scores(*scores.astype(np.float64)), units
