"""Columns of Dask tables whose rows go together, however Dask schedules their tasks.

Dask plans each column of a table by itself, so each would rerun the table's shuffles. One through
the disk or between workers leaves the rows of a partition in the order in which they arrived.
"""

import warnings
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from .dask import from_partitions
from .labels import are_same
from .libraries import is_dask_table, library_of


def with_shared_rows(arguments: Mapping[str, Any], table: Any, taken: Collection[str]) -> Any:
    """With the Dask columns as arrays that are cut from one table, unless their order is fixed.

    The arguments that are `taken` were selected from `table` by name.
    """
    rows = {name: value for name, value in arguments.items() if not np.isscalar(value)}
    if len(rows) > 1 and any(map(is_dask_table, rows.values())):
        if rows.keys() <= set(taken):
            needed = [c for v in rows.values() for c in (v.columns if v.ndim == 2 else [v.name])]
            parts = table[needed].to_delayed()
        else:
            rows, parts = _joined(rows)
        if parts:
            return {**arguments, **from_partitions(parts, rows, sized=True)}
        _check_fixed_order(arguments)
    return arguments


def _joined(columns: Mapping[str, Any]) -> tuple[dict[str, Any], list[Any]]:
    """Under distinct names, and their joint partitions if Dask knows that they are of one table."""
    import dask.dataframe as dd

    if not all(map(is_dask_table, columns.values())):
        return {}, []
    renamed: dict[str, Any] = {}
    for name, each in columns.items():
        each = each.to_series() if isinstance(each, dd.Index) else each
        if each.ndim == 1 or renamed:  # the first table keeps its names, for errors to show
            each = each.rename(f"<{name}>") if each.ndim == 1 else each.add_prefix(f"<{name}>")
        renamed[name] = each.clear_divisions()  # or Dask would join any that have the same index
    try:
        with warnings.catch_warnings(action="error", category=UserWarning):
            # Optimising may give each column its own copy of a shuffle.
            return renamed, dd.concat(list(renamed.values()), axis=1).to_delayed(
                optimize_graph=False
            )
    except (UserWarning, ValueError):  # Dask can only assume that their rows agree
        return {}, []


def _check_fixed_order(arguments: Mapping[str, Any]) -> None:
    """A rising index fixes it, if that is the table's own. Shuffles forget the divisions."""
    indexes = {n: v.index for n, v in arguments.items() if library_of(v) == "pandas"}
    for name, value in arguments.items():
        if is_dask_table(value):
            index = getattr(value, "index", value).compute() if value.known_divisions else None
            if index is None or not (index.is_monotonic_increasing and index.is_unique):
                raise ValueError(
                    f"{name} is from a Dask table without a rising index, whose rows a shuffle may "
                    "give in a new order each time, so they cannot be paired with others. Make "
                    "all the arguments columns of one Dask table"
                )
            for other, labels in indexes.items():
                if len(labels) == len(index) and not are_same(labels, index):
                    raise ValueError(f"{name} and {other} are labelled differently")
            indexes[name] = index
