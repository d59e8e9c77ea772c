"""Lazy arguments whose rows go together, however Dask schedules their tasks.

Dask plans each column of a table by itself, so each would rerun the table's shuffles. One through
the disk or between workers leaves the rows of a partition in the order in which they arrived.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .dask import as_dask_array
from .labels import is_dask_table
from .libraries import is_lazy, library_of

# How Dask names the one task that each such shuffle has. That by "tasks" keeps its order.
_UNORDERED_SHUFFLES = "zpartd-", "shuffle-barrier-"
_PACKED_META = None, object  # the name and dtype of a Series
_AS_THEY_ARE = {"align_dataframes": False, "enforce_metadata": False, "transform_divisions": False}


def with_shared_rows(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """With the columns of one Dask table cut from one set of tasks, which one graph runs once."""
    import dask

    given = {n: v for n, v in arguments.items() if not _is_number(v)}
    if len(given) < 2:
        return dict(arguments)
    shared = dict(given)
    tasks = {name: _tasks(value) for name, value in given.items()}
    pending = [name for name, value in given.items() if is_dask_table(value)]
    while pending:
        first, *others = pending
        related = [first] + [
            name
            for name in others
            if given[name].npartitions == given[first].npartitions and tasks[name] & tasks[first]
        ]
        pending = [name for name in others if name not in related]
        tables = [given[name] for name in related]
        n_shuffles = max(len(_shuffles(tasks[name])) for name in related)
        with dask.config.set({"dataframe.convert-string": False}):  # packed parts are not text
            if len(related) > 1 and (parts := _joint_partitions(tables, n_shuffles)):
                shared |= {n: _cut_from(parts, i, given[n]) for i, n in enumerate(related)}
                tasks |= dict.fromkeys(related, _tasks(parts[0]))

    shuffles = {name: _shuffles(own) for name, own in tasks.items()}
    for name, own in shuffles.items():
        other = next((other for other in shuffles if shuffles[other] != own), None)
        if own and other and not _is_ordered_by_label(given[name]):
            raise ValueError(
                f"{name} comes from a Dask shuffle, such as a merge, which gives its rows in a new "
                f"order each time, so they cannot be paired with those of {other}. Pass columns of "
                "one Dask table, or persist() that table first"
            )
    return {**arguments, **shared}


def _is_number(value: Any) -> bool:
    return bool(value.ndim == 0) if hasattr(type(value), "ndim") else np.isscalar(value)


def _tasks(value: Any) -> set[Any]:
    return set(value.__dask_graph__()) if is_lazy(value) else set()


def _shuffles(tasks: Iterable[Any]) -> set[str]:
    names = (task[0] if isinstance(task, tuple) else task for task in tasks)
    return {name for name in map(str, names) if name.startswith(_UNORDERED_SHUFFLES)}


def _joint_partitions(tables: list[Any], n_shuffles: int) -> list[Any] | None:
    """For each partition, one task for all the tables' parts; None if that takes more shuffles."""
    import dask.dataframe as dd

    joint = dd.map_partitions(_packed, *tables, meta=_PACKED_META, **_AS_THEY_ARE)
    # Simplifying drops the unused columns. But it may give a table its own copy of a shuffle, or
    # leave out the files that a filter rejects.
    is_planned = hasattr(type(joint), "simplify")  # Dask's legacy tables are not
    keeps_parts = is_planned and all(t.simplify().npartitions == t.npartitions for t in tables)
    for plan in (joint.simplify(), joint) if keeps_parts else (joint,):
        parts: list[Any] = plan.to_delayed(optimize_graph=False)
        if len(_shuffles(_tasks(parts[0]))) <= n_shuffles:
            return parts
    return None


def _cut_from(parts: list[Any], position: int, table: Any) -> Any:
    """One of the tables again, from their joint partitions."""
    import dask
    import dask.dataframe as dd

    # Dask fuses a task of only one input with that input, which would then run for each table.
    second_input = dask.delayed(int)(position)
    own = [dask.delayed(_picked)(part, second_input) for part in parts]
    # It stays packed through `from_delayed`, which refuses a part with unexpected dtypes.
    packed = dd.from_delayed(own, _PACKED_META)
    return dd.map_partitions(_unpacked, packed, meta=table._meta, **_AS_THEY_ARE)


def _packed(*parts: Any) -> Any:
    """As a Series of objects, since a partition must be pandas'."""
    import pandas

    return pandas.Series(np.fromiter(parts, object, len(parts)), dtype=object)


def _picked(packed: Any, position: int) -> Any:
    return packed.iloc[[position]]


def _unpacked(packed: Any) -> Any:
    return packed.iloc[0]


def _labels_rise(part: Any) -> bool:
    index = getattr(part, "index", part)
    return bool(index.is_monotonic_increasing and index.is_unique)


def _is_ordered_by_label(value: Any) -> bool:
    """As after `set_index` of a column without ties, which leaves a shuffle no choice."""
    import dask

    if not is_dask_table(value) or not value.known_divisions:
        return False
    return all(dask.compute(*map(dask.delayed(_labels_rise), value.to_delayed())))


def rows_agree(*tables: Any) -> bool:
    """Whether two tables, of which one is Dask's, have no row labels that differ.

    To reorder one would be a shuffle.
    """
    if not all(is_dask_table(table) or library_of(table) == "pandas" for table in tables):
        return True
    indexes = (getattr(table, "index", table) for table in tables)  # Dask's Index has none
    one, two = (
        as_dask_array("index", index, numbers=False) if is_dask_table(index) else index.to_numpy()
        for index in indexes
    )
    return len(one) != len(two) or bool((one == two).all())
