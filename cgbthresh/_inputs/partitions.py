"""Lazy arguments whose rows go together, however Dask schedules their tasks.

Dask plans each column of a table by itself, so each would rerun the table's shuffles. One through
the disk or between workers leaves the rows of a partition in the order in which they arrived.
"""

import warnings
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from .._forks import lock_of
from .dask import as_dask_array, from_partitions
from .labels import are_same
from .libraries import is_dask_table, is_lazy, library_of

_ROUNDING = 1e-9  # the last digits of a sum depend on the order of its terms
_ASSUMED = "Concatenating dataframes with unknown divisions"
_AS_THEY_ARE = {"align_dataframes": False, "enforce_metadata": False}
_UNORDERED = (
    "so its rows cannot be paired with others. Make all the arguments columns of one Dask table. "
    "To pair them by position, persist() the table and pass its to_dask_array()"
)


def with_shared_rows(arguments: Mapping[str, Any], table: Any, taken: Collection[str]) -> Any:
    """With the Dask columns as arrays that are cut from one table, unless their order is fixed.

    The arguments that are `taken` were selected from `table` by name.
    """
    rows = {n: v for n, v in arguments.items() if getattr(v, "ndim", not np.isscalar(v))}
    if len(rows) < 2 or not is_lazy(*rows.values()):
        return arguments
    if all(map(is_dask_table, rows.values())):
        if rows.keys() <= set(taken):
            needed = [c for v in rows.values() for c in (v.columns if v.ndim == 2 else [v.name])]
            joint, parts = rows, table[needed].to_delayed()
        else:
            joint, parts = _joined(rows)
        if parts:
            return {**arguments, **from_partitions(parts, joint, sized=True)}
    _check_indexes(rows)
    for name, value in rows.items():
        if is_lazy(value):
            _check_repeatable(name, value)
    return arguments


def _joined(columns: Mapping[str, Any]) -> tuple[dict[str, Any], list[Any]]:
    """Under distinct names, and their joint partitions if Dask knows that they are of one table."""
    import dask.dataframe as dd

    renamed: dict[str, Any] = {}
    for name, each in columns.items():
        each = each.to_series() if isinstance(each, dd.Index) else each
        if each.ndim == 1 or renamed:  # the first table keeps its names, for errors to show
            each = each.rename(f"<{name}>") if each.ndim == 1 else each.add_prefix(f"<{name}>")
        renamed[name] = each.clear_divisions()  # or Dask would join any that have the same index
    try:
        # Threads that overlapped here would leave the filter in place.
        with lock_of(warnings), warnings.catch_warnings():
            warnings.filterwarnings("error", _ASSUMED)  # only this one: other threads may warn too
            (joint := dd.concat(list(renamed.values()), axis=1)).to_delayed(optimize_graph=False)
    except (UserWarning, ValueError):  # Dask can only assume that their rows agree
        return {}, []
    joint = dd.map_partitions(_side_by_side, *renamed.values(), meta=joint._meta, **_AS_THEY_ARE)
    # Optimising may give each column its own copy of a shuffle.
    return renamed, joint.to_delayed(optimize_graph=False)


def _side_by_side(*parts: Any) -> Any:
    """Dask's own join would fill in the rows that a filter took from one column."""
    import pandas

    if not all(part.index.equals(parts[0].index) for part in parts):
        raise ValueError("the Dask columns are labelled differently: filter their whole table")
    return pandas.concat(parts, axis=1)


def _check_indexes(arguments: Mapping[str, Any]) -> None:
    """A rising index fixes the order, if it is the table's own. Shuffles forget the divisions."""
    indexes = {n: v.index for n, v in arguments.items() if library_of(v) == "pandas"}
    for name, value in arguments.items():
        if is_dask_table(value):
            index = getattr(value, "index", value).compute() if value.known_divisions else None
            if index is None or not (index.is_monotonic_increasing and index.is_unique):
                raise ValueError(
                    f"{name} is from a Dask table without a rising index, {_UNORDERED}"
                )
            for other, labels in indexes.items():
                if len(labels) == len(index) and not are_same(labels, index):
                    raise ValueError(f"{name} and {other} are labelled differently")
            indexes[name] = index


def _check_repeatable(name: str, value: Any) -> None:
    """An array does not say where it came from, so this computes its first chunk twice."""
    from dask.base import tokenize

    first = as_dask_array(name, value, sized=False, numbers=False).to_delayed().flat[0]
    one, two = first.compute(), first.compute()
    if one.dtype.kind == "f" and one.shape == two.shape:
        is_same = np.allclose(np.ma.filled(one, 0), np.ma.filled(two, 0), _ROUNDING, 0, True)
    else:
        is_same = tokenize(one) == tokenize(two)
    if not is_same:
        raise ValueError(
            f"{name} changes each time it is computed, as after a shuffle, {_UNORDERED}"
        )
