"""A pandas table with a row for each model of a fit."""

from typing import Any

import numpy as np

from .._classes import Classes
from .._inputs.frames import frame, key_index, table


def table_of(fit: Classes, columns: dict[str, Any]) -> Any:
    if any(each.by for each in fit._names):
        return table(columns, _index_of_groups(fit))
    # Released programs find the rows of all other fits by position.
    levels: list[Any] = [range(length) for length in fit._batch]
    for each in fit._names:
        if each.of_columns and len(levels) < 2 and (keys := each.labels) is not None:
            levels = [np.broadcast_to(keys, fit._batch).ravel().tolist()]
    return frame(columns, levels)


def _index_of_groups(fit: Classes) -> Any:
    """The keys, then the other names, and positions along the axes that have none."""
    named = [each for each in fit._names if each.keys is not None]
    levels = [np.broadcast_to(np.asarray(each.labels), fit._batch) for each in named]
    titles = [
        *named[0].by,
        *(each.dim if isinstance(each.dim, str) else None for each in named[1:]),
    ]
    for axis, positions in enumerate(np.indices(fit._batch)):
        if all(each.axis != axis and each.codes.shape[axis] == 1 for each in named):
            levels, titles = [*levels, positions], [*titles, None]
    return key_index([level.ravel() for level in levels], titles)
