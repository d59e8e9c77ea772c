"""Labelled parameters and cuts, put in the order of a model's batch and of its classes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._inputs.align import (
    ABSENT,
    has_repeats,
    in_order,
    locate,
    position_table,
    positions,
    same_labels,
)
from .._inputs.arrays import as_operand, broadcast_shape
from .._inputs.labels import as_list, axis_labels, is_series
from .._inputs.libraries import as_one_array, library_of
from .._inputs.options import brief
from .._types import FLOAT32, Array, Operand
from .._warnings import warn
from .names import Names, as_group_keys, facing, goes_by_label, names_of


def class_keys(value: Any) -> list[Any] | None:
    """The labels by which a mapping, or the last axis of a container, holds each class's value."""
    if isinstance(value, Mapping):
        return list(value)
    axes = axis_labels(value)
    if not axes or axes[-1].keys is None:
        return None
    keys = as_list(axes[-1].keys)
    # Outside pandas, one column broadcasts, and coordinates that repeat go by position.
    are_distinct = len(keys) > 1 and not has_repeats(position_table(keys))
    return keys if library_of(value) == "pandas" or are_distinct else None


def names_among(parameters: Sequence[Any]) -> tuple[Names, ...]:
    """The names that parameters give to a batch, from the axes before the classes."""
    tables = [value for value in parameters if len(axis_labels(value)) > 1]
    found = [names_of(axis_labels(table)[:-1], np.shape(table)[:-1]) for table in tables]
    if any(found):  # labels say more than dimensions alone
        return max(found, key=lambda names: (any(n.keys is not None for n in names), len(names)))
    items = [item for value in parameters if isinstance(value, Mapping) for item in value.values()]
    first, *others = [item for item in items if axis_labels(item)] or [()]
    if is_series(first):  # Series with unrelated labels go by position, and name nothing
        keys = [axis_labels(item)[0].keys for item in (first, *others) if is_series(item)]
        if not all(same_labels(other, keys[0]) for other in keys):
            return ()
    return names_of(axis_labels(first), np.shape(first))


def _in_batch_order(
    name: str, value: Any, names: Sequence[Names], usual: Sequence[int], strict: bool
) -> tuple[Operand, list[int]]:
    """The value with the axes that meet the names as the batch, and the axes left after that.

    With `strict`, pandas must hold every name of a batch that pandas could have named.
    """
    axes, is_pandas, indices = axis_labels(value), library_of(value) == "pandas", {}
    for a, each in facing(axes, names, usual).items():
        from_pandas = len(names) == 1 and each.dim is None
        must = is_pandas and (each.of_columns or bool(each.by) or (strict and from_pandas))
        labels, keys = each.labels, axes[a].keys
        if labels is not None and (must or goes_by_label(name, keys, labels)):
            keys = as_group_keys(name, keys, each) if each.by else keys
            value = in_order(name, value, a, keys, labels.ravel(), "row")
            indices[a] = np.arange(labels.size).reshape(labels.shape)
        elif each.has_same_dim(axes[a]):
            shape = [-1 if b == each.axis else 1 for b in range(each.codes.ndim)]
            indices[a] = np.arange(value.shape[a]).reshape(shape)
    operand, others = as_operand(name, value), [a for a in range(len(axes)) if a not in indices]
    box: Any = *indices.values(), ...
    return operand.map(lambda array: array.transpose([*indices, *others])[box]), others


def _to_front(operand: Operand, others: Sequence[int], count: int) -> Operand:
    """The first of the axes that are left go before the batch, which they add to."""
    first = operand.values.ndim - len(others)
    return operand.map(lambda array: np.moveaxis(array, range(first, first + count), range(count)))


def per_model(
    name: str, value: Any, names: Sequence[Names], strict: bool = False, n_cuts: int = 1
) -> Any:
    """Something for each model: its cuts, or with `n_cuts=0` a number."""
    value = as_one_array(name, value)
    ndim = len(axis_labels(value))
    if not names or not ndim or (ndim == 1 and n_cuts > 1):  # the last are cuts for all models
        return value
    usual = range(ndim - (n_cuts > 1)) if len(names) > 1 else [0]
    operand, others = _in_batch_order(name, value, names, usual, strict)
    if n_cuts == 1 and not others:  # or a last axis of the batch could pass for that of the cuts
        return operand.map(lambda array: array[..., None])
    if len(others) == ndim or library_of(value) != "xarray":
        return operand
    has_cuts = n_cuts > 1 or (n_cuts == 1 and ndim - 1 in others)
    return _to_front(operand, others, max(0, len(others) - has_cuts))


def per_class(
    name: str, value: Any, labels: Array | None, names: Sequence[Names], strict: bool
) -> Any:
    """A parameter, with the classes last. Without labels they are called 0, 1, ..."""
    if isinstance(value, Mapping):
        items = {
            key: as_operand(name, per_model(name, item, names, strict, n_cuts=0))
            for key, item in value.items()
        }
        broadcast_shape({f"{name}[{key!r}]": item.values.shape for key, item in items.items()})
        floats = np.stack(np.broadcast_arrays(*(item.floats() for item in items.values())), -1)
        return floats[..., _class_order(name, list(value), labels)]
    axes, is_pandas = axis_labels(value), library_of(value) == "pandas"
    if not axes:
        return value
    operand, others = _in_batch_order(name, value, names, range(len(axes) - 1), strict)
    operand = _to_front(operand, others, max(0, len(others) - 1))  # the last holds the classes
    is_single = operand.values.dtype == FLOAT32 and not is_pandas  # pandas counts as float64 here
    floats = operand.floats().astype(FLOAT32) if is_single else operand.floats()
    if not others:  # a DataArray with one value for each model
        return floats[..., None]
    keys = axes[others[-1]].keys
    if is_pandas or goes_by_label(name, keys, labels):
        return floats[..., _class_order(name, as_list(keys), labels)]
    return floats


def _class_order(name: str, keys: list[Any], labels: Array | None) -> Array:
    wanted = np.arange(len(keys)) if labels is None else labels
    if (unknown := locate(wanted, keys) == ABSENT).any():
        found = f"{name} has the unknown label {keys[unknown.argmax()]!r}; the labels are "
        found += brief(wanted.tolist())
        # Released programs number the classes that xarray's and Polars' labels now name.
        if set(keys) != set(range(len(wanted))) or any(isinstance(key, bool) for key in keys):
            raise ValueError(found)
        warn(f"{found}. Its labels are taken as the positions of the classes.")
        wanted = np.arange(len(wanted))
    return positions(name, keys, wanted, "label")
