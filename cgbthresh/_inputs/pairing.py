"""Samples, their labels and their weights, paired by label where their libraries allow it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from .._types import Axis
from .._warnings import warn
from .align import permutation, take, transposed
from .axes import numbered, sample_axes
from .keys import keys_of, with_keys_apart
from .labels import AxisLabels, axis_labels, is_dask_table
from .libraries import PLAIN_TYPES, as_one_array, is_lazy, is_table, library_of
from .partitions import rows_agree, with_shared_rows


class Paired(NamedTuple):
    """Arguments that go together by position, and what their labels said."""

    arguments: dict[str, Any]  # the samples first; those that were None are left out
    axis: Axis  # as numbers
    labels: tuple[AxisLabels, ...] = ()  # of the labelled argument with the most axes
    is_table: bool = False  # whether the samples are named columns
    keys: Mapping[str, Any] = MappingProxyType({})  # those that `by` holds

    def replace(self, **arguments: Any) -> "Paired":
        return self._replace(arguments=self.arguments | arguments)


def paired(axis: Axis, by: Any = None, **given: Any) -> Paired:
    """The arguments, each in the order of the first that has labels of its kind.

    Lazy ones keep their rows together in any pass that computes them in one graph.
    """
    name, samples = next(iter(given.items()))
    samples, by = with_keys_apart(name, samples, by)
    given[name], keys = samples, keys_of(by)
    arguments = {n: v for n, v in given.items() if v is not None or n == name} | keys
    labels: tuple[AxisLabels, ...] = ()
    if not PLAIN_TYPES.issuperset(map(type, arguments.values())):
        arguments, labels = _aligned(arguments, keys, axis)
    if (has_columns := is_table(samples)) and axis is None and len(labels[-1].keys) > 1:
        warn(
            f"{name} is a table and axis is None, so its columns are pooled into one problem. Pass "
            "axis=0 for a result for each column, or axis=(0, 1) to pool them."
        )
    keys = {key: arguments.pop(key) for key in keys}
    return Paired(arguments, numbered(axis, labels), labels, has_columns, keys)


def _aligned(
    arguments: dict[str, Any], keys: Mapping[str, Any], axis: Axis
) -> tuple[dict[str, Any], tuple[AxisLabels, ...]]:
    """The arguments in one order, and the labels of that with the most axes."""
    arguments = {name: as_one_array(name, value) for name, value in arguments.items()}
    if is_lazy(*arguments.values()):
        arguments = with_shared_rows(arguments)
    firsts: dict[bool, str] = {}  # xarray's labels cannot be compared with those of tables
    labelled = [name for name, value in arguments.items() if axis_labels(value)]
    fullest = max(arguments, key=lambda name: len(axis_labels(arguments[name])))
    axis = numbered(axis, axis_labels(arguments[fullest]))
    for other in labelled:
        first = firsts.setdefault(library_of(arguments[other]) == "xarray", other)
        if first != other:
            like = _key_like if other in keys else _like
            arguments[other] = like(arguments[first], arguments[other], axis)
            if arguments[other] is None:
                raise ValueError(
                    f"{other} and {first} are labelled differently; to pair them by position, "
                    f"pass {other} as a plain array"
                )
    return arguments, axis_labels(arguments[fullest])


def _key_like(model: Any, key: Any, axis: Axis) -> Any:
    """As `_like`. Where samples have several axes, one key may be the same along some of them."""
    dims = [labels.dim for labels in axis_labels(model)]
    if len(axis_labels(key)) > 1 or len(dims) < 2 or len(sample_axes(axis, len(dims))) < 2:
        return _like(model, key, axis)
    if library_of(model) != "xarray":
        return _like(model, key, 0)
    key = _like(model, key, axis)
    return None if key is None else transposed(key, [0 if d in key.dims else None for d in dims])


def _facing_axes(model: Any, value: Any, axis: Axis) -> dict[int, int] | None:
    """For axes of `value`, the axis of `model` that each runs along. None if they cannot meet."""
    own, theirs = ([labels.dim for labels in axis_labels(each)] for each in (value, model))
    along = sample_axes(axis, max(len(own), len(theirs)))
    if library_of(model) == "xarray":
        allowed = [theirs[a] for a in along] if len(theirs) > len(own) == 1 else theirs
        if len(own) <= len(theirs) and not set(own) <= set(allowed):
            return None
        return {a: theirs.index(dim) for a, dim in enumerate(own) if dim in theirs}
    if len(own) == len(theirs):
        return {a: a for a in range(len(own))}
    if len(along) != 1:
        return {}
    return {0: along[0]} if len(own) == 1 else {along[0]: 0}


def _like(model: Any, value: Any, axis: Axis) -> Any:
    """`value` in the order of `model`, or None if their labels contradict each other."""
    facing, theirs = _facing_axes(model, value, axis), axis_labels(model)
    is_lazy_table = is_dask_table(model) or is_dask_table(value)
    if facing is None or (is_lazy_table and not rows_agree(model, value)):
        return None
    # The columns of other libraries' tables go by position unless they have the same names.
    must_agree = library_of(model) == library_of(value) != "dask" and library_of(model)
    own_labels = axis_labels(value)
    for a, b in facing.items():
        own, wanted = own_labels[a].keys, theirs[b].keys
        # One column goes with any, whatever its name. Unequal lengths get an error of their own.
        if own is None or wanted is None or len(own) != len(wanted) or len(own) == 1:
            continue
        if (order := permutation(own, wanted)) is not None:
            value = take(value, a, own, order)
        elif must_agree:
            return None
    if library_of(model) == "xarray" and 1 < len(own_labels) <= len(theirs):
        own_axis = {b: a for a, b in facing.items()}
        return transposed(value, [own_axis.get(b) for b in range(len(theirs))])
    return value
