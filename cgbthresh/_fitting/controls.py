"""A caller's `controls`, as runs of values for each problem and class."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._inputs.arrays import as_operand
from .._inputs.labels import axis_labels, label_array
from .._inputs.libraries import is_table
from .._inputs.options import brief
from .._inputs.pairing import paired
from .._models.names import positions_by_name, rows_by_name
from .._types import Array, Axis, Controls, Sketches
from .batches.batch import Batch
from .batches.runs import offsets_of
from .batches.sketches import Sketching
from .driver import batch_of, by_column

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
    numbers = [sets.add(f"controls[{c}]", entry) for c, entry in enumerate(controls)]
    if not sets.sketches:
        return None
    values, weights, lengths = map(np.concatenate, list(zip(*sets.sketches, strict=True))[:3])
    offsets = offsets_of(np.r_[0, lengths])
    table = np.stack([np.broadcast_to(own, problems.count) for own in numbers], axis=1)
    return Controls(values, weights, offsets[table[..., None] + np.arange(2)])


class _Sets:
    """The sketches of all the controls, each once however many problems share it."""

    def __init__(self, problems: Batch) -> None:
        self.problems, self.count = problems, _NONE + 1
        self.sketches: list[Sketches] = []

    def add(self, name: str, entry: Any) -> Array | int:
        """Returns the number of each problem's set, or of the one that all share."""
        if entry is None:
            return _NONE
        if isinstance(entry, Mapping) and not is_table(entry):
            return self._add_mapping(name, entry)
        entry = as_operand(name, entry) if isinstance(entry, list | tuple) else entry
        own = batch_of(paired(self._axis_of(entry), **{name: entry}), refuse=True)
        if own.edges is not None:
            raise TypeError(f"{name} is a histogram, but controls must be single samples")
        self.sketches.append(Sketching(None).of(own))
        first, self.count = self.count, self.count + own.count
        if not own.shape:
            return first
        problems = self.problems
        return first + rows_by_name(name, own.names, own.shape, problems.names, problems.shape)

    def _add_mapping(self, name: str, entry: Mapping[Any, Any]) -> Array:
        keys, names, shape = list(entry), self.problems.names, self.problems.shape
        positions = positions_by_name(name, label_array(keys), names)
        if positions is None:
            raise ValueError(
                f"{name} has the keys {brief(keys)}, but none is the name of a group or a column"
            )
        positions = np.broadcast_to(positions, shape).ravel()
        order, numbers = positions.argsort(kind="stable"), np.empty(len(positions), np.intp)
        used, starts = np.unique(positions[order], return_index=True)
        for i, rows in zip(used.tolist(), np.split(order, starts[1:]), strict=True):
            own = self.add(f"{name}[{keys[i]!r}]", entry[keys[i]])
            numbers[rows] = own if isinstance(own, int) else own[rows]
        return numbers

    def _axis_of(self, entry: Any) -> Axis:
        """All axes hold samples, but for those that the problems have too."""
        labels, layout = axis_labels(entry), self.problems.layout
        others = [not any(each.is_namesake(own) for each in self.problems.names) for own in labels]
        if not all(others):
            return tuple(np.flatnonzero(others).tolist())
        if is_table(entry):
            return by_column(entry, None)
        ndim = getattr(getattr(entry, "values", entry), "ndim", 1)
        return layout.axes if layout.batch and ndim == len(layout.shape) else None
