"""Labelled samples, put in the order of a model's batch."""

from collections.abc import Sequence
from typing import Any

from .._inputs.align import in_order, same_labels, shares_labels, transposed
from .._inputs.arrays import as_operand
from .._inputs.axes import numbered, sample_axes
from .._inputs.dask import as_dask_array
from .._inputs.labels import axis_labels, is_series
from .._inputs.libraries import as_one_array, is_lazy, is_sparse, is_table
from .._types import Axis, Operand, Shape
from .names import Names, facing, goes_by_label


def samples_like(
    x: Any, has_columns: bool, axis: Axis, names: Sequence[Names], batch: Shape
) -> tuple[Any, Axis]:
    """The samples, and the numbers of the axes that they lie along. `x` is `as_one_array`."""
    axes = axis_labels(x)
    axis = numbered(axis, axes)
    if not names or not axes:
        return x, axis
    along, last = () if axis is None else sample_axes(axis, len(axes)), len(axes) - 1

    # A fit of a table's columns takes a table's columns, however its batch has been indexed.
    if len(names) == 1 and names[0].of_columns and (wanted := names[0].labels) is not None:
        rows, flat = axes[0].keys, wanted.ravel()
        names_rows = rows is not None and (along == (1,) or last == 0) and shares_labels(rows, flat)
        if has_columns and (not names_rows or same_labels(axes[last].keys, flat)):
            return in_order("x", x, last, axes[last].keys, wanted, "column"), None
        if is_series(x) and axis is None and batch and names_rows:
            return in_order("x", x, 0, rows, wanted, "row"), None

    usual = [a for a in range(len(axes)) if a not in along]
    pairs = facing(axes, [each for each in names if each.axis is not None], usual)
    pairs = {a: each for a, each in pairs.items() if a not in along}
    if any(each.has_same_dim(axes[a]) for a, each in pairs.items()):
        x, axis, pairs = _by_dimension(x, axis, pairs, names, batch)
    axes = axis_labels(x)
    for a, each in pairs.items():
        labels, keys = each.labels, axes[a].keys
        if last == 0 and each.codes.size == 1 and not each.has_same_dim(axes[a]):
            continue  # one model takes a whole column of samples, even if one has its label
        if labels is not None and goes_by_label("x", keys, labels, quiet=is_series(x)):
            noun = "column" if has_columns and a == last else "label"
            x = in_order("x", x, a, keys, labels.ravel(), noun)
    return x, axis


def _by_dimension(
    x: Any, axis: Axis, pairs: dict[int, Names], names: Sequence[Names], batch: Shape
) -> tuple[Any, Axis, dict[int, Names]]:
    """A DataArray whose dimensions that the batch has too are in the batch's order."""
    if axis is None and len(pairs) == len(batch):  # then the others can only hold samples
        axis = tuple(a for a in range(x.ndim) if a not in pairs)
    others = [a for a in range(x.ndim) if axis is None or a not in sample_axes(axis, x.ndim)]
    places = {a: each.axis or 0 for a, each in pairs.items()}
    # An axis that indexing with None has made is there to cross the models with the samples.
    new = {a for a, length in enumerate(batch) if length == 1} - {each.axis for each in names}
    order: list[int | None] = list(range(x.ndim))
    for slot, a in zip(sorted(pairs), sorted(pairs, key=places.__getitem__), strict=True):
        order[slot] = a
        meets = others.index(slot) - len(others) + len(batch)
        if meets != places[a] and meets not in new and batch[places[a]] > 1:
            raise ValueError(
                f"x has the model's dimension {pairs[a].dim!r} in another place than the batch "
                "has it: name the axes of samples with axis=, or broadcast x against the batch"
            )
    return transposed(x, order), axis, {order.index(a): each for a, each in pairs.items()}


def sized(x: Any) -> Any:
    """As an array whose shape is known. Lazy and sparse ones stay so."""
    if is_sparse(x):
        return x
    return as_dask_array("x", x) if is_lazy(x) else as_operand("x", x)


def shape_of(x: Any) -> Shape:
    x = sized(x)
    return tuple(x.values.shape if isinstance(x, Operand) else x.shape)


def own_samples(data: Any, names: Sequence[Names]) -> Any:
    """Of data for a whole batch, the part that has the names of this one model."""
    has_columns, data = is_table(data), as_one_array("data", data)
    for each in names:
        for a, labels in enumerate(axes := axis_labels(data)):
            meets = each.has_same_dim(labels) or (has_columns and a == len(axes) - 1)
            own = each.labels if meets and labels.keys is not None else None
            if own is not None and shares_labels(labels.keys, own.ravel()):
                data = in_order("data", data, a, labels.keys, own.ravel(), "column")
            elif each.has_same_dim(labels) and each.keys is None and data.shape[a] > 1:
                data = data[(slice(None),) * a + (each.codes.ravel(),)]
    return data
