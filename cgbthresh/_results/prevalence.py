"""The share of positives in unlabelled samples, for `Cutpoint.prevalence`."""

from functools import partial
from typing import Any

import numpy as np

from .. import _backend
from .._batches.problems import problems_of
from .._inputs.pairing import paired
from .._math.normal import critical_score
from .._types import Array, AxisLike, Prevalence, WeightsAre
from .cutpoint import Cutpoint
from .evaluation import counted, pairs_of, wanted_columns


@np.errstate(all="ignore")
def prevalence(
    cut: Cutpoint, axis: AxisLike, by: Any, weights_are: WeightsAre, **given: Any
) -> Prevalence:
    header = cut._header
    arguments = paired(cut._axis_of(axis, by), by, partial(wanted_columns, header), **given)
    problems = problems_of(arguments, True, weights_are)
    if by is None or any(each.kind == "group" for each in header.axes):
        pairs = pairs_of(problems, header, cut._rows, by is not None)
    else:  # every group meets the same cuts
        shared = np.broadcast_to(cut._rows, (problems.shape[0], *cut._batch))
        pairs = pairs_of(
            problems, header._replace(axes=(problems.axes[0], *header.axes)), shared, True
        )
    counts = counted(problems, pairs, cut._rule(None), 2)[..., 0, :]
    size = counts.sum(axis=-1)

    # Each of these rows has a rate of positive decisions, and the two ends of its interval.
    share, score = counts[..., 1] / size, critical_score(cut._level.max(initial=0))
    _, true, right, _ = np.moveaxis(cut._flat["figures"][pairs[1], ...], (-2, -1), (0, 1))
    false = 1 - right[[0, 2, 1]]
    # Chance can take the share beyond what either class alone would give.
    share = np.where(true[0] > false[0], share.clip(false[0], true[0]), share)
    seen = np.array([share, *_backend.active.wilson(share, size, score)])
    estimate = np.where(true[0] > false[0], (share - false[0]) / (true[0] - false[0]), np.nan)
    complements = (1 - each[[0, 2, 1]] for each in (seen, true, false))
    return Prevalence(estimate[()], (1 - _most(*complements))[()], _most(seen, false, true)[()])


def _most(seen: Array, false: Array, true: Array) -> Any:
    """The greatest prevalence p that the rates allow.

    The share that p predicts may exceed the one seen by the root sum of squares of three distances:
    that up to the end of the share's interval, and 1 - p and p times those down to the two rates'.
    """
    up, low, high = (seen[2] - seen[0]) ** 2, (false[0] - false[1]) ** 2, (true[0] - true[1]) ** 2
    # In terms of 1 - p, the excess is `at_one` less `slope` times that, which makes a quadratic.
    at_one, slope = true[0] - seen[0], true[0] - false[0]
    a, b, c = slope**2 - low - high, at_one * slope - high, at_one**2 - up - high
    rest = c / (b + np.sqrt(np.maximum(b * b - a * c, 0)))
    return np.where(np.isnan(c), np.nan, np.where((c > 0) & (slope > 0), 1 - rest, 1)).clip(0, 1)
