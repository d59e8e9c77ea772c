"""The names of the models in a batch, and which of a caller's labels they meet."""

import operator
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._inputs.align import ABSENT, locate, positions, same_labels, shares_labels
from .._inputs.keys import is_numbered, order_of_parts
from .._inputs.labels import AxisLabels, are_positions, as_list, label_array
from .._inputs.libraries import VARIABLES
from .._types import Array, Shape
from .._warnings import warn


class Names(NamedTuple):
    """What one axis of the data called the models. They keep it however the batch is indexed."""

    dim: Hashable | None  # xarray's name of that axis
    keys: Array | None  # its labels
    codes: Array  # each model's position along it; they broadcast against the batch
    axis: int | None  # the one axis of the batch along which they run now, if there is one
    of_columns: bool = False  # whether the models were fitted to a table's columns
    by: tuple[str | None, ...] = ()  # if they were fitted to groups: what each key called itself

    @property
    def labels(self) -> Array | None:
        """In the shape of the codes."""
        return None if self.keys is None else self.keys[self.codes, ...]

    def has_same_dim(self, labels: "AxisLabels | Names") -> bool:
        return self.dim is not None and self.dim == labels.dim

    def is_same_kind(self, other: "Names") -> bool:
        """Whether both are groups, columns or the same dimension."""
        are_groups, are_columns = bool(self.by and other.by), self.of_columns and other.of_columns
        return are_groups or are_columns or self.has_same_dim(other)

    def broadcast(self, batch: Shape) -> "Names":
        """For the batch that broadcasting makes of this one."""
        added = len(batch) - self.codes.ndim
        axis = None if self.axis is None else self.axis + added
        return self._replace(codes=self.codes[(None,) * added], axis=axis)

    def of_rows(self, batch: Shape, rows: Array) -> "Names":
        """For the models with these positions in the flattened batch."""
        codes = np.asarray(np.broadcast_to(self.codes, batch).flat[rows])
        axes = range(codes.ndim)
        varying = [a for a in axes if not codes.size or (codes != codes.take([0], a)).any()]
        if not varying and codes.ndim == len(batch) and self.axis is not None:
            varying = [self.axis]
        elif codes.ndim == 1 and self.of_columns:
            varying = [0]
        elif not varying and self.by and self.axis == 0 and rows.shape[:1] == (1,):
            varying = [] if rows.shape == batch[1:] else [0]  # a batch of one group
        codes = codes[(*(slice(None if a in varying else 1) for a in axes), ...)].copy()
        return self._replace(codes=codes, axis=varying[0] if len(varying) == 1 else None)


def names_of(
    axes: Sequence[AxisLabels], batch: Shape, of_columns: bool = False
) -> tuple[Names, ...]:
    """From the labels of the last axes of a batch. Those that were broadcast name nothing."""
    names = []
    for axis, labels in enumerate(axes, len(batch) - len(axes)):
        keys = None if labels.keys is None else label_array(labels.keys)
        if labels.given_dim is not None if keys is None else len(keys) == batch[axis]:
            shape = [length if a == axis else 1 for a, length in enumerate(batch)]
            codes = np.arange(batch[axis]).reshape(shape)
            names.append(Names(labels.given_dim, keys, codes, axis, of_columns))
    return tuple(names)


def with_groups(
    keys: Array, titles: tuple[str | None, ...], names: Sequence[Names], batch: Shape
) -> tuple[Names, ...]:
    """For a batch whose first axis, which `names` do not count yet, holds these groups."""
    codes = np.arange(len(keys)).reshape(batch[:1] + (1,) * (len(batch) - 1))
    return Names(None, keys, codes, 0, by=titles), *(each.broadcast(batch) for each in names)


def facing(
    axes: Sequence[AxisLabels], names: Sequence[Names], usual: Sequence[int]
) -> dict[int, Names]:
    """The names that each of a container's axes meets.

    Named dimensions meet their namesakes. Where either has none, the last of the `usual` axes
    meet the names, in the batch's order.
    """
    names = [each for each in names if each.axis is not None or each.of_columns]
    found = {a: each for each in names for a, own in enumerate(axes) if each.has_same_dim(own)}
    if not found and len(names) > len(usual) == 1 and any(each.by for each in names):
        return {usual[0]: _best_known(axes[usual[0]].keys, names)}  # the groups, or their columns
    if found or len(names) > len(usual):
        return found
    places = [each.codes.ndim - (each.axis or 0) for each in names]  # from the end of the batch
    if len(names) > 1 and places != list(range(len(names), 0, -1)):
        return {}
    pairs = dict(zip(usual[len(usual) - len(names) :], names, strict=True))
    return pairs if all(_may_meet(axes[a], pairs[a]) for a in pairs) else {}


def _may_meet(axis: AxisLabels, names: Names) -> bool:
    """Dimensions with two names differ, unless one is a Dataset's or they have the same labels."""
    if {axis.given_dim, names.dim} & {None, VARIABLES}:
        return True
    if axis.keys is None or names.keys is None or are_positions(names.keys):
        return False
    return same_labels(axis.keys, names.keys)


def _best_known(keys: Any, names: Sequence[Names]) -> Names:
    """Those of which the keys have the largest fraction; of equals, the last."""

    def fraction(each: Names) -> float:
        if keys is None or each.labels is None or not each.labels.size:
            return 0
        return float(np.mean(locate(keys, each.labels.ravel()) != ABSENT))

    return max(reversed(names), key=fraction)


def goes_by_label(name: str, keys: Any, wanted: Array | None, *, quiet: bool = False) -> bool:
    """Whether labels that need not be about each other are. Otherwise they go by position."""
    if keys is None or wanted is None:
        return False
    wanted = wanted.ravel()
    if are_positions(keys) or are_positions(wanted):
        return same_labels(keys, wanted)
    if shares_labels(keys, wanted):
        return True
    if not quiet and len(keys) == len(wanted) > 1:
        warn(
            f"{name} has none of the model's labels, such as {wanted.tolist()[0]!r}, so it is "
            "paired by position. Pass a plain array if that is what you mean."
        )
    return False


def positions_by_name(name: str, labels: Array, names: Sequence[Names]) -> Array | None:
    """For each problem with these names, where its own is among the labels; None if none is."""
    named = [each for each in names if each.keys is not None and shares_labels(each.keys, labels)]
    if not named:
        return None
    each = _best_known(labels, named[::-1])
    return positions(name, labels, each.keys, "column" if each.of_columns else "name")[each.codes]


def _keys_for(name: str, own: Names, other: Names) -> Any:
    """The other's keys. Of groups by several titled keys, the parts that `own` is grouped by."""
    assert other.keys is not None
    if own.by == other.by or None in (*own.by, *other.by):
        return other.keys
    if not set(own.by) <= set(other.by):
        raise ValueError(
            f"{name} is grouped by {list(own.by)}, but the samples by {list(other.by)}. Add its "
            "keys to by, or rename them if they are the same"
        )
    pick = operator.itemgetter(*map(other.by.index, own.by))
    return label_array(map(pick, other.keys.tolist()))


def _positions_along(name: str, own: Names, length: int, names: Sequence[Names]) -> Array | None:
    """The same for one named axis of a batch. None if it goes by position."""
    kin = [each for each in names if own.is_same_kind(each)]
    if own.labels is None or own.labels.size != length or (kin and kin[0].keys is None):
        return kin[0].codes if kin and kin[0].codes.size == length else None
    labels = own.labels.ravel()
    if kin:  # which must have the same labels, even if they share none
        noun = "group" if own.by else "column" if own.of_columns else "label"
        return positions(name, labels, _keys_for(name, own, kin[0]), noun)[kin[0].codes]
    others = [each for each in names if goes_by_label(name, each.keys, labels, quiet=length == 1)]
    return positions_by_name(name, labels, others)


def rows_by_name(
    name: str, own: Sequence[Names], own_shape: Shape, names: Sequence[Names], shape: Shape
) -> Array:
    """For each problem of a batch with these names and this shape, its flat position in another.

    An axis of that other batch whose names meet none broadcasts.
    """
    index = []
    for axis, length in enumerate(own_shape):
        named = (_positions_along(name, each, length, names) for each in own if each.axis == axis)
        found, from_end = next(named, None), len(own_shape) - axis
        if found is None and length == 1:
            found = np.zeros((), np.intp)
        elif found is None:
            if from_end > len(shape) or shape[-from_end] != length:
                raise ValueError(
                    f"{name} has a batch of shape {own_shape}, which meets neither the names of "
                    f"the problems nor their shape {shape}"
                )
            found = np.arange(length).reshape(-1, *[1] * (from_end - 1))
        index.append(found)
    return np.broadcast_to(np.ravel_multi_index(index, own_shape) if index else 0, shape).ravel()


def as_group_keys(name: str, labels: Any, groups: Names) -> list[Any]:
    """A container's labels, with their levels in the order of the groups' own keys."""
    assert groups.keys is not None
    titles, items = getattr(labels, "names", [None]), as_list(labels)
    order = order_of_parts(titles, groups.by)
    if order != sorted(order):
        items = [tuple(item[part] for part in order) for item in items]
    # The row numbers of a column of samples would pass for integer keys.
    is_titled = None not in titles and set(titles) == set(groups.by)
    if is_numbered(groups.keys) and len(groups.by) == 1 and not is_titled:
        unknown = locate(groups.keys, items) == ABSENT
        if unknown.any():
            raise ValueError(
                f"{name} has the label {items[unknown.argmax()]!r}, which is no group. It takes a "
                "value for each group, not for each sample, as column.groupby(keys).first() gives"
            )
    return items
