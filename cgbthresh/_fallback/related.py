"""The cuts of specimens of one measurement. src/fitting/related.c is the same."""

from collections.abc import Sequence

import numpy as np

from .._types import Array
from .context import described_context
from .find_threshold import Found, admitted, choose_split, place_cut
from .histograms import histogram_of, number_of_median
from .invalid import InvalidProblem
from .observed import Problem
from .pool import as_scored
from .specimens import relate
from .splits import SEPARATED, scored_alone


def cuts_of(
    specimens: Sequence[tuple[Problem, Array]], may_be_counts: bool
) -> list[Found | InvalidProblem]:
    """Of one problem or several, each with the range for its cut."""
    found: dict[int, Found | InvalidProblem] = {}
    valid = {}
    for i, (problem, within) in enumerate(specimens):
        try:
            valid[i] = admitted(problem), within
        except InvalidProblem as invalid:
            found[i] = invalid
    related = relate(list(valid.values()), len(specimens))
    splits = {i: choose_split(*own, may_be_counts, related) for i, own in valid.items()}
    separated = {
        i: place_cut(*valid[i], split, np.nan)
        for i, split in splits.items()
        if split.two >= SEPARATED
    }
    # The others are offered the median of those cuts, or else the cut of all the samples together.
    suggested = related.cut if related else np.nan
    if related and separated:
        cuts = histogram_of(
            *np.transpose([(own.thresholds, own.confidence) for own in separated.values()])
        )
        suggested = cuts.values[number_of_median(cuts.weights)]
    for i, split in splits.items():
        found[i] = separated.get(i) or place_cut(*valid[i], split, suggested)
    return [found[i] for i in range(len(specimens))]


def features_in_context(problems: Sequence[Problem]) -> list[tuple[Array, Array]]:
    """For each valid specimen: the features of each cut, and the greatest value below that."""
    related = relate([(each, np.array([-np.inf, np.inf])) for each in problems], len(problems))
    found = []
    for pool in map(as_scored, problems):
        alone = scored_alone(pool.data, 0, len(pool.values))
        below = np.r_[-np.inf, pool.values[alone.n_lower - 1], pool.values[-1]]
        found.append((described_context(pool, related, alone), below))
    return found
