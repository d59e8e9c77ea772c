"""Lazy arguments whose rows go together, however Dask schedules their tasks.

Dask plans each column of a table by itself, so each would rerun the table's shuffles. One through
the disk or between workers leaves the rows of a partition in the order in which they arrived.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from .columns import named_columns
from .dask import as_dask_array
from .labels import is_dask_table
from .libraries import is_lazy, library_of

# How Dask names the tasks that begin such a shuffle, and those for which its results wait.
# A shuffle by "tasks" keeps its order, and has neither.
_SHUFFLES = "zpartd-", "shuffle-transfer-", "hash-join-transfer-"
_BARRIERS = "barrier-", "shuffle-barrier-"
_PACKED_META = None, object  # the name and dtype of a Series
_AS_THEY_ARE = {"align_dataframes": False, "enforce_metadata": False, "transform_divisions": False}


def with_shared_rows(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """With the columns of one Dask table cut from one set of tasks, which one graph runs once."""
    import dask

    given = {n: v for n, v in arguments.items() if not _is_constant(v)}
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
        n_shuffles = max(len(_named(_SHUFFLES, tasks[name])) for name in related)
        with dask.config.set({"dataframe.convert-string": False}):  # packed parts are not text
            if len(related) > 1 and (parts := _joint_partitions(tables, n_shuffles)):
                shared |= {n: _cut_from(parts, i, given[n]) for i, n in enumerate(related)}
                tasks |= dict.fromkeys(related, _tasks(parts[0]))

    shuffles = {name: _named(_SHUFFLES, own) for name, own in tasks.items()}
    for name, own in shuffles.items():
        other = next((other for other in shuffles if shuffles[other] != own), None)
        if own and other and _order_varies(name, given[name]):
            raise ValueError(
                f"{name} comes from a Dask shuffle, such as a merge, which gives its rows in a new "
                f"order each time, so they cannot be paired with those of {other}. Pass columns of "
                "one Dask table, sort it by a key without ties, or persist() it first"
            )
    return {**arguments, **shared}


def _is_constant(value: Any) -> bool:
    """Whether it pairs with rows in any order."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return bool((value == value.flat[:1]).all())
    return bool(value.ndim == 0) if hasattr(type(value), "ndim") else np.isscalar(value)


def _tasks(value: Any) -> set[Any]:
    return set(value.__dask_graph__()) if is_lazy(value) else set()


def _named(prefixes: tuple[str, ...], tasks: Iterable[Any]) -> set[Any]:
    return {t for t in tasks if str(t[0] if isinstance(t, tuple) else t).startswith(prefixes)}


def _keys(collection: Any) -> list[Any]:
    from dask.core import flatten

    return list(flatten(collection.__dask_keys__()))


def _delayed(graph: Mapping[Any, Any], keys: list[Any]) -> list[Any]:
    """From exactly these tasks. Dask 2024's `to_delayed` would plan a table anew."""
    from dask.delayed import Delayed, tokenize
    from dask.highlevelgraph import HighLevelGraph

    layer = tokenize(pure=False)
    layers = HighLevelGraph.from_collections(layer, dict(graph))
    return [Delayed(key, layers, layer=layer) for key in keys]


def _joint_partitions(tables: list[Any], n_shuffles: int) -> list[Any] | None:
    """For each partition, one task for all the tables' parts; None if that takes more shuffles."""
    import dask.dataframe as dd

    joint = dd.map_partitions(_packed, *tables, meta=_PACKED_META, **_AS_THEY_ARE)
    # Simplifying drops the unused columns. But it may give a table its own copy of a shuffle, or
    # leave out the files that a filter rejects.
    is_planned = hasattr(type(joint), "simplify")  # Dask's legacy tables are not
    keeps_parts = is_planned and all(t.simplify().npartitions == t.npartitions for t in tables)
    for plan in (joint.simplify(), joint) if keeps_parts else (joint,):
        parts = _delayed(plan.__dask_graph__(), _keys(plan))
        if len(_named(_SHUFFLES, _tasks(parts[0]))) <= n_shuffles:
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


def _order_varies(name: str, value: Any) -> bool:
    """Whether it changes if its last shuffles deliver their rows in reverse. This takes a pass.

    It does not after a sort without ties, or where only a lookup table was shuffled.
    """
    import dask
    from dask.base import clone_key
    from dask.core import get_deps, toposort

    if not is_dask_table(value):
        value = as_dask_array(name, value, sized=False, numbers=False)
    value = value.simplify() if hasattr(type(value), "simplify") else value
    graph = dict(value.__dask_graph__())
    inputs, barriers = get_deps(graph)[0], _named(_BARRIERS, graph)
    copies: dict[Any, Any] = {}  # the key of each task's twin that follows the reversal
    for key in toposort(graph):
        own = list(inputs[key])
        if barriers.intersection(own):
            task: Any = _reversed, key
        elif key not in barriers and any(each in copies for each in own):
            task = partial(_rerun, key, graph[key], own), [copies.get(each, each) for each in own]
        else:
            continue
        copies[key] = clone_key(key, "reversed")
        graph[copies[key]] = task
    keys = _keys(value)
    parts = _delayed(graph, keys + [copies.get(key, key) for key in keys])
    return not all(dask.compute(*map(dask.delayed(_same_ranks), parts, parts[len(keys) :])))


def _reversed(part: Any) -> Any:
    return part[::-1]


def _rerun(key: Any, task: Any, inputs: list[Any], values: list[Any]) -> Any:
    """A task on other inputs, whichever form of task this version of Dask has."""
    from dask.core import get, literal

    given = {name: (literal(value),) for name, value in zip(inputs, values, strict=True)}
    return get(given | {key: task}, [key])[0]


def _same_ranks(*parts: Any) -> bool:
    """And not values, since the last digits of a sum depend on the order of its terms."""
    import pandas

    one, two = (
        [pandas.factorize(np.ravel(column), sort=True)[0] for column in named_columns(p) or [p]]
        for p in parts
    )
    return np.array_equal(one, two)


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
