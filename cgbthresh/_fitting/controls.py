"""A caller's `controls`, as runs of values for each problem and class."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._inputs.align import in_order
from .._inputs.arrays import as_operand
from .._inputs.labels import AxisLabels, axis_labels, is_name, is_series, label_array
from .._inputs.libraries import is_dataset, is_table
from .._inputs.options import brief
from .._inputs.pairing import Paired, paired
from .._models.names import goes_by_label, positions_by_name, rows_by_name
from .._types import Array, Axis, Controls, Operand, Sketches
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

    def add(self, name: str, entry: Any, may_have_keys: bool = True) -> Array | int:
        """Returns the number of each problem's set, or of the one that all share."""
        if entry is None:
            return _NONE
        if isinstance(entry, Mapping) and not is_table(entry):
            return self._add_mapping(name, entry)
        entry = as_operand(name, entry) if isinstance(entry, list | tuple) else entry
        own = batch_of(self._paired(name, entry, may_have_keys), refuse=True)
        if own.edges is not None:
            raise TypeError(f"{name} is a histogram, but controls must be single samples")
        if own.dtype.kind == "b" != self.problems.dtype.kind:
            raise TypeError(f"{name} is boolean, but must hold samples: pass x[mask], not the mask")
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
                f"{name} has the keys {brief(keys)}, but none is the name of a group or a column. "
                "Problems without names take an array with a row for each, padded with NaN"
            )
        positions = np.broadcast_to(positions, shape).ravel()
        order, numbers = positions.argsort(kind="stable"), np.empty(len(positions), np.intp)
        used, starts = np.unique(positions[order], return_index=True)
        for i, rows in zip(used.tolist(), np.split(order, starts[1:]), strict=True):
            own = self.add(f"{name}[{keys[i]!r}]", entry[keys[i]], may_have_keys=False)
            numbers[rows] = own if isinstance(own, int) else own[rows]
        return numbers

    def _paired(self, name: str, entry: Any, may_have_keys: bool) -> Paired:
        """With the axes that hold its samples, and with any keys that say whose they are."""
        names, labels = self.problems.names, axis_labels(entry)
        titles = [title for each in names for title in each.by]
        if is_series(entry) and self._is_indexed_by_problem(entry.index, titles):
            return paired(None, entry.index, **{name: entry})
        by = None
        if is_table(entry) and not is_dataset(entry):
            columns = list(labels[-1].keys)
            keys = titles if set(titles) <= set(columns) else []
            by = keys if keys and may_have_keys else None
            wanted = [column for column in columns if column not in keys]
            if self.problems.columns is not None:
                wanted = self.problems.columns.tolist()
            entry = in_order(name, entry, 1, columns, wanted + (by or []), "column")
        return paired(self._axis_of(entry), by, **{name: entry})

    def _is_indexed_by_problem(self, index: Any, titles: list[str | None]) -> bool:
        """Row numbers must not pass for the keys of groups that are numbers."""
        if titles and None not in titles and list(index.names) == titles:
            return True
        return (
            bool(len(index)) and is_name(index[0]) and self._names_problems(AxisLabels(None, index))
        )

    def _names_problems(self, axis: AxisLabels) -> bool:
        names = self.problems.names
        if any(each.has_same_dim(axis) for each in names):
            return True
        return any(goes_by_label("", axis.keys, each.keys, quiet=True) for each in names)

    def _axis_of(self, entry: Any) -> Axis:
        """The axes that name problems hold no samples. Others lie as those of x do."""
        named = [a for a, own in enumerate(axis_labels(entry)) if self._names_problems(own)]
        if is_table(entry):
            is_by_row = named == [0] and self.problems.groups is None
            return 1 if is_by_row else by_column(entry, None)
        ndim = getattr(entry.values if isinstance(entry, Operand) else entry, "ndim", 1)
        if ndim < 2 or not self.problems.shape:
            return None
        if named:
            return tuple(a for a in range(ndim) if a not in named)
        layout = self.problems.layout
        from_end = tuple(a + ndim - len(layout.shape) for a in layout.axes)
        return from_end if min(from_end, default=0) >= 0 else tuple(range(min(len(from_end), ndim)))
