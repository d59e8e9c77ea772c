"""A caller's `controls`, as runs of values for each problem and class."""

from collections.abc import Mapping, Sequence
from itertools import compress, count
from typing import Any

import numpy as np

from .._batches.batch import Batch
from .._batches.problems import problems_of
from .._batches.sketches import sketches_of
from .._inputs.arrays import as_operand
from .._inputs.axes import Axis, axes_of, columns_of, with_columns
from .._inputs.labels import ABSENT, locate, positions
from .._inputs.libraries import is_table, library_of
from .._inputs.matching import namesakes, per_problem, rows_for
from .._inputs.options import brief
from .._inputs.pairing import Paired, paired
from .._math.runs import offsets_of
from .._types import Array, Controls, Operand, Sketches

_NONE = 0  # the number of the set that is empty


def controls_of(problems: Batch, controls: Any, n_classes: int) -> Controls | None:
    if controls is None:
        return None
    if not isinstance(controls, tuple | list) or len(controls) != n_classes:
        raise TypeError(
            f"controls is {brief(controls)} and must be a tuple with an entry for each of the "
            f"{n_classes} classes, from the lowest up: None, or samples known to be of that class"
        )
    sets = _Sets(problems)
    table = np.stack(
        [sets.add(f"controls[{c}]", entry, problems.axes) for c, entry in enumerate(controls)], 1
    )
    if not sets.sketches:
        return None
    values, weights, lengths = map(np.concatenate, list(zip(*sets.sketches, strict=True))[:3])
    return Controls(values, weights, offsets_of(np.r_[0, lengths])[table[..., None] + np.arange(2)])


class _Sets:
    """The sketches of all the controls, each once however many problems share it."""

    def __init__(self, problems: Batch) -> None:
        self.problems, self.count = problems, _NONE + 1
        self.sketches: list[Sketches] = []

    def add(self, name: str, entry: Any, free: Sequence[Axis]) -> Array:
        """Returns the number of each problem's set. No mapping has picked along `free` axes."""
        problems = self.problems
        if entry is None:
            return np.broadcast_to(_NONE, problems.count)
        if isinstance(entry, Mapping) and not is_table(entry):
            return self._add_mapping(name, entry)
        own = problems_of(self._paired(name, entry, free), refuse=True)
        if own.edges is not None or own.norms(np.asarray) is not None:
            raise TypeError(
                f"{name} is a histogram or a survey, but controls must be single samples"
            )
        if own.dtype.kind == "b" != problems.dtype.kind:
            raise TypeError(f"{name} is boolean, but must hold samples: pass x[mask], not the mask")
        self.sketches.append(sketches_of(own))
        first, self.count = self.count, self.count + own.count
        return problems.for_each(name, first + rows_for(name, own.axes, own.shape, problems.axes))

    def _add_mapping(self, name: str, entry: Mapping[Any, Any]) -> Array:
        keys = list(entry)
        places = per_problem(name, dict(zip(keys, count())), self.problems.axes).values
        free = list(compress(self.problems.axes, np.equal(places.shape, 1)))
        places = self.problems.for_each(name, places)
        order, numbers = places.argsort(kind="stable"), np.empty_like(places)
        used, starts = np.unique(places[order], return_index=True)
        for i, rows in zip(used.tolist(), np.split(order, starts[1:]), strict=True):
            numbers[rows] = self.add(f"{name}[{keys[i]!r}]", entry[keys[i]], free)[rows]
        return numbers

    def _paired(self, name: str, entry: Any, free: Sequence[Axis]) -> Paired:
        """With the axes that hold its samples, and with any keys that say whose they are."""
        axes, layout, own = self.problems.axes, self.problems.layout, axes_of(entry)
        titles = [title for each in free for title in each.titles if title]
        levels = entry.index.names if library_of(entry) == "pandas" else ()
        by = [entry.index.get_level_values(title) for title in titles if title in levels]
        if is_table(entry):
            columns = columns_of(entry)
            wanted = [c for c in columns if not any(c in each.titles for each in axes)]
            for each in (each for each in axes if each.kind == "column"):
                wanted = [columns[i] for i in positions(name, columns, each.labels, "column")]
            keys = [title for title in titles if title in columns and title not in levels]
            entry, by = with_columns(entry, wanted + keys), by + keys
        for level in range(0 if by else len(levels)):
            _refuse_names(name, entry.index.get_level_values(level), free)
        if is_table(entry) or library_of(entry) == "pandas":
            return paired(None, by or None, None, **{name: entry})
        if named := namesakes(own, axes):
            return paired(tuple(set(range(len(own))) - set(named)), None, None, **{name: entry})
        entry = as_operand(name, entry) if isinstance(entry, list | tuple) else entry
        ndim = getattr(entry.values if isinstance(entry, Operand) else entry, "ndim", 1)
        if ndim < 2 or not axes:
            return paired(tuple(range(ndim)) if ndim > 1 else None, None, None, **{name: entry})
        along = tuple(a + ndim - len(layout.shape) for a in layout.axes)  # as the last axes of x
        along = along if min(along, default=0) >= 0 else tuple(range(min(len(along), ndim)))
        return paired(along, None, None, **{name: entry})


def _refuse_names(name: str, level: Any, axes: Sequence[Axis]) -> None:
    """The index of samples is not matched, so such controls would all go to every problem."""
    numbers_rows = level.dtype.kind in "iu" and (level.is_unique or not level.name)
    labels = (label for each in axes if each.labels is not None for label in each.labels)
    parts = [part for label in labels for part in (label if type(label) is tuple else [label])]
    if not numbers_rows and (locate(parts, level.unique()) != ABSENT).any():
        raise ValueError(
            f"{name} is indexed by the names of problems: pass dict(list(series.groupby(level=0))) "
            "to give each its own, or a plain array to give them to all"
        )
