"""The one matcher of names: which axes of an argument meet those of a batch, and in what order.

Namesakes meet wherever they lie. Other axes meet from the last one back, as in broadcasting, unless
both are dimensions with names. Where both have labels, the argument must hold all the batch's.
"""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._types import Array, AxisLike, Operand, Shape
from .arrays import as_operand
from .axes import UNNAMED, Axis, axes_of, numbered, sample_axes, take
from .labels import ABSENT, as_list, label_array, locate, positions
from .libraries import as_one_array, is_dask_table, is_from, library_of


def namesakes(own: Sequence[Axis], batch: Sequence[Axis]) -> dict[int, int]:
    """For some axes of an argument, that of the batch."""
    return {
        a: b for a, one in enumerate(own) for b, two in enumerate(batch) if one.is_namesake(two)
    }


def _by_place(free: Sequence[int], ndim: int) -> dict[int, int]:
    return dict(zip(reversed(free), reversed(range(ndim)), strict=False))


def _may_meet(own: Axis, other: Axis) -> bool:
    return own.name is None or other.name in (None, own.name)


def spelled_like(own: Axis, wanted: Axis) -> Any:
    """The wanted labels, with the parts that `own` has titles for, and in that order."""
    if own.titles == wanted.titles or not own.has_titles or set(own.titles) - set(wanted.titles):
        return wanted.labels
    pick = operator.itemgetter(*map(wanted.titles.index, own.titles))
    return list(map(pick, as_list(wanted.labels)))


def _order(name: str, own: Axis, wanted: Axis) -> Array | None:
    """Where the wanted labels lie along the argument's axis, if both have any."""
    if own.labels is None or wanted.labels is None:
        return None
    are_groups = own.kind == wanted.kind == "group" and own.has_titles and wanted.has_titles
    if are_groups and set(own.titles) - set(wanted.titles):
        raise ValueError(
            f"{name} is grouped by {list(own.titles)}, but the samples by {list(wanted.titles)}. "
            "Add its keys to by, or rename them if they are the same"
        )
    # The row numbers of a column of samples would pass for names that are integers.
    may_be_rows = is_from("pandas", own.labels) and own.labels.dtype.kind in "iu"
    if may_be_rows and len(own.labels) > len(wanted.labels) and not own.is_namesake(wanted):
        raise ValueError(
            f"{name} has labels that are no groups or models. It takes a value for each group, "
            "not for each sample, as column.groupby(keys).first() gives. Samples need axis="
        )
    noun = wanted.kind if own.kind == "label" else own.kind
    return positions(name, own.labels, spelled_like(own, wanted), noun)


def _facing(name: str, own: Sequence[Axis], batch: Sequence[Axis]) -> dict[int, int]:
    if (pairs := namesakes(own, batch)) or len(own) != 1 or own[0].labels is None:
        rest = _by_place(range(len(own)), len(batch)).items()
        return {
            a: b for a, b in rest if b not in pairs.values() and _may_meet(own[a], batch[b])
        } | pairs
    # One labelled axis meets that whose names it holds.
    free = [b for b, each in enumerate(batch) if _may_meet(own[0], each)]
    named = [b for b in free if batch[b].labels is not None]
    if len(named) > 1:
        held = [
            b for b in named if ABSENT not in locate(own[0].labels, spelled_like(own[0], batch[b]))
        ]
        if len(held) > 1:
            raise ValueError(f"{name} has the names of several axes: pass a table or an array")
        named = held or named
    return dict(enumerate((named or free)[-1:]))


def _placed(name: str, operand: Operand, own: Sequence[Axis], batch: Sequence[Axis]) -> Operand:
    """With the batch's axes in place of `own`, of which those that meet none go first."""
    pairs = _facing(name, own, batch)
    for a, b in pairs.items():
        if (order := _order(name, own[a], batch[b])) is not None:
            operand = operand.map(operator.methodcaller("take", order, a))
    first = [a for a in range(len(own)) if a not in pairs]
    new = [len(first) + b for b in range(len(batch)) if b not in pairs.values()]
    moved = first + sorted(pairs, key=pairs.__getitem__)
    return operand.map(lambda a: np.expand_dims(np.moveaxis(a, moved, range(len(own))), new))


def as_parameter(name: str, value: Any) -> Any:
    """A Dask table, such as the means of groups, shows its labels only once it is computed."""
    return value.compute() if is_dask_table(value) else as_one_array(name, value)


def per_problem(name: str, value: Any, batch: Sequence[Axis], has_rows: bool = False) -> Operand:
    """A value for each problem, as an array that broadcasts against the batch.

    If a mapping `has_rows` as its values, those make a last axis.
    """
    if isinstance(value := as_parameter(name, value), Mapping):
        if all(each.labels is None for each in batch):
            raise ValueError(f"{name} is a mapping, but the problems have no names: pass an array")
        if (operand := as_operand(name, list(value.values()))).values.ndim != 1 + has_rows:
            raise ValueError(f"{name} must map each name to one {'row' if has_rows else 'number'}")
        return _placed(name, operand, [Axis(None, label_array(value))], batch)
    operand, own = as_operand(name, value), axes_of(value)
    return _placed(name, operand, own, batch) if own else operand


def row_per_problem(name: str, value: Any, batch: Sequence[Axis]) -> tuple[Operand, Axis]:
    """The same with one more axis, which is the last that the batch does not have too."""
    value = as_parameter(name, value)
    operand, own = as_operand(name, value), list(axes_of(value))
    if not own:
        return operand, UNNAMED
    if others := set(range(len(own))) - set(
        namesakes(own, batch) if is_from("xarray", value) else ()
    ):
        operand, last = operand.map(lambda a: np.moveaxis(a, max(others), -1)), own.pop(max(others))
    else:
        operand, last = operand.map(lambda array: array[..., None]), UNNAMED
    return _placed(name, operand, own, batch) if own else operand, last


def rows_for(
    name: str, own: Sequence[Axis], shape: Shape, batch: Sequence[Axis], strict: bool = False
) -> Array:
    """The flat positions in one batch that go with the problems of another, as `per_problem`.

    Unless `strict`, an axis of length 1 serves all the problems along any but its namesake.
    """
    ours, theirs = ({each.name for each in axes} - {None} for axes in (own, batch))
    if ours - theirs and theirs - ours:
        raise ValueError(
            f"{name} has the dimensions {ours}, where {theirs} are wanted: rename them, or name "
            "the axes of samples with axis="
        )
    pairs = namesakes(own, batch)
    own = [each if strict or a in pairs or shape[a] != 1 else UNNAMED for a, each in enumerate(own)]
    return _placed(
        name, Operand(np.arange(np.prod(shape, dtype=int)).reshape(shape)), own, batch
    ).values


def samples_like(x: Any, axis: AxisLike, batch: Sequence[Axis]) -> tuple[Any, AxisLike]:
    """Samples in the batch's order, and the numbers of the axes that hold them, if any do."""
    own, axis = list(axes_of(x)), numbered(axis, x)
    if not own:
        return x, axis
    along = () if axis is None else sample_axes(axis, len(own))
    pairs = {a: b for a, b in namesakes(own, batch).items() if a not in along}
    if pairs and library_of(x) == "xarray":
        slots = dict(zip(sorted(pairs), sorted(pairs, key=pairs.__getitem__), strict=True))
        x = x.transpose(*(x.dims[slots.get(a, a)] for a in range(len(own))))
        own, pairs = list(axes_of(x)), {slot: pairs[a] for slot, a in slots.items()}
        if axis is None and len(pairs) == len(batch):  # then the others can only hold samples
            axis = along = tuple(a for a in range(len(own)) if a not in pairs)
    places = _by_place([a for a in range(len(own)) if a not in along], len(batch))
    for a, b in (places | pairs).items():
        if places.get(a) != b or not _may_meet(own[a], batch[b]):
            raise ValueError(
                f"the model's {batch[b].name or batch[b].kind + 's'} must meet that axis of x: "
                "name the axes of samples with axis=, rename the dimension, or pass a plain array"
            )
        # One model takes a whole column of samples, whatever its index.
        is_column = len(own) == 1 and not pairs and np.size(batch[b].labels) == 1
        if not is_column and (order := _order("x", own[a], batch[b])) is not None:
            x = take(x, a, order)
    return x, axis


def part_named(name: str, data: Any, picked: Sequence[Axis]) -> Any:
    """Of data for a whole batch, what has the names that indexing has picked from it."""
    for a, b in sorted(namesakes(axes_of(data), picked).items(), reverse=True):
        own = axes_of(data)[a]
        if (order := _order(name, own, picked[b])) is not None:
            is_xarray = library_of(data) == "xarray"
            data = data[(slice(None),) * a + (order[0],) if is_xarray else own.labels[order[0]]]
    return data
