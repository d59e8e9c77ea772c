"""A Fit as a pandas table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._inputs.frames import frame, key_index, table
from .._models.scales import names_of_rows

if TYPE_CHECKING:
    from .result import Fit


def to_frame(fit: Fit) -> Any:
    flat, n_classes = fit._take(fit._rows.ravel()), fit.mu.shape[-1]
    labels = range(n_classes) if fit.labels is None else fit.labels.tolist()
    columns = {}
    ends = zip(("threshold", "lower", "upper"), (flat.thresholds, *flat.interval()), strict=True)
    for name, values in ends:
        for i, column in enumerate(values.reshape(-1, n_classes - 1).T):
            columns[name if n_classes == 2 else f"{name}_{i}"] = column
    columns["error"] = flat._error_rate()
    for name in ("separation", "separated", "converged", "log_likelihood", "bic"):
        columns[name] = getattr(flat, name)
    if (scale := flat._scale) is not None:
        columns["transform"] = names_of_rows(scale)
    for name in ("mu", "sigma", "prior", "n"):
        columns |= {f"{name}_{label}": getattr(flat, name)[:, c] for c, label in enumerate(labels)}

    if any(each.by for each in fit._names):
        return table(columns, _index_of_groups(fit))
    # Released programs find the rows of all other fits by position.
    levels: list[Any] = [range(length) for length in fit._batch]
    for each in fit._names:
        if each.of_columns and len(levels) < 2 and (keys := each.labels) is not None:
            levels = [np.broadcast_to(keys, fit._batch).ravel().tolist()]
    return frame(columns, levels)


def _index_of_groups(fit: Fit) -> Any:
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
