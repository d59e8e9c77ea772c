"""The share of positives in unlabelled samples, for `Cutpoint.prevalence`."""

from functools import partial
from typing import Any

import numpy as np

from .. import _backend
from .._batches.problems import problems_of
from .._inputs.pairing import paired
from .._math.normal import critical_score
from .._types import AxisLike, Prevalence, WeightsAre
from .cutpoint import Cutpoint
from .evaluation import counted, pairs_of, wanted_columns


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
    rates = cut._flat["figures"][pairs[1], 1:3]  # the sensitivity and the specificity
    score = critical_score(cut._level.max(initial=0))
    return Prevalence(*np.moveaxis(_backend.active.prevalence(counts, rates, score), -1, 0))
