"""Samples with their labels, weights and keys, paired by label where their libraries allow it."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from .._types import AxisLike
from .axes import Axis, axes_of, columns_of, numbered, sample_axes, take, titles_of, with_columns
from .groups import keys_of
from .labels import are_same, locate
from .libraries import PLAIN_TYPES, as_one_array, is_dask_table, is_table, library_of
from .options import brief
from .partitions import with_shared_rows


class Paired(NamedTuple):
    """Arguments that go together by position, and what their labels said."""

    arguments: dict[str, Any]  # the samples first; those that were None are left out
    axis: AxisLike  # as numbers
    axes: tuple[Axis, ...] = ()  # of the labelled argument with the most
    keys: Mapping[str, Any] = MappingProxyType({})  # those that `by` holds
    titles: tuple[str | None, ...] = ()  # of the keys
    is_pandas: bool = False  # whether the samples or keys are tables of pandas or Dask

    def replace(self, **arguments: Any) -> "Paired":
        return self._replace(arguments=self.arguments | arguments)


def paired(
    axis: AxisLike, by: Any = None, select: Callable[[Any], Any] | None = None, **given: Any
) -> Paired:
    """The samples come first. Without `axis`, each column of a table is a problem.

    `select` gets the samples once any columns that the other arguments name are out of them.
    """
    name, table = next(iter(given.items()))
    arguments = {n: value for n, value in given.items() if value is not None or n == name}
    if by is None and not select and PLAIN_TYPES.issuperset(map(type, arguments.values())):
        return Paired(arguments, numbered(axis, None))
    keys = keys_of(by, columns_of(table) if is_table(table) else ())
    arguments |= keys
    titles = titles_of([key if isinstance(key, str) else _title(key) for key in keys.values()])
    named = {n: value for n, value in arguments.items() if isinstance(value, str) and n != name}
    if named:
        arguments |= _columns_named(name, table, named)
    arguments = {n: as_one_array(n, value) for n, value in arguments.items()}
    arguments[name] = select(arguments[name]) if select else arguments[name]

    fullest = max(arguments.values(), key=lambda value: len(axes_of(value)))
    axes, axis = axes_of(fullest), numbered(axis, fullest)
    if axis is None and is_table(table):
        axis = tuple(a for a, each in enumerate(axes) if each.kind != "column")
    is_pandas = any(library_of(v) == "pandas" or is_dask_table(v) for v in (table, *keys.values()))
    arguments = with_shared_rows(_aligned(arguments, axis), table, [name, *named])
    keys = {key: arguments.pop(key) for key in keys}
    return Paired(arguments, axis, axes, keys, titles, is_pandas)


def _title(key: Any) -> Any:
    """What it calls itself, as a column does. A Dask array's name is only a token."""
    return None if hasattr(type(key), "numblocks") else getattr(key, "name", None)


def _columns_named(name: str, table: Any, named: Mapping[str, str]) -> dict[str, Any]:
    """Each as its column, and the table without those."""
    for other, title in named.items():
        if not is_table(table):
            raise TypeError(
                f"{other} is {title!r}, but {name} has no columns: pass the column itself, or the "
                f"table that has it as {name}"
            )
        if title not in columns_of(table) and title not in getattr(table, "coords", ()):
            found = brief(columns_of(table))
            raise ValueError(f"{other} names {title!r}, but the columns of {name} are {found}")
    if len(set(named.values())) < len(named):
        raise ValueError(f"a column of {name} is named twice: pass a key for each row as an array")
    if not (rest := [column for column in columns_of(table) if column not in named.values()]):
        raise ValueError(
            f"the other arguments name all the columns of {name}, which leaves no samples"
        )
    return {name: with_columns(table, list(dict.fromkeys(rest)))} | {
        n: table[title] for n, title in named.items()
    }


def _aligned(arguments: dict[str, Any], axis: AxisLike) -> dict[str, Any]:
    """Each in the order of the fullest of its kind, which is xarray's or that of tables."""
    leaders: dict[bool, str] = {}
    for name in sorted(arguments, key=lambda name: -len(axes_of(arguments[name]))):
        if axes_of(value := arguments[name]):
            leader = leaders.setdefault(library_of(value) == "xarray", name)
            arguments[name] = value if leader == name else _like(arguments[leader], value, axis)
            if arguments[name] is None:
                raise ValueError(
                    f"{name} and {leader} are labelled differently; to pair them by position, "
                    f"pass {name} as a plain array"
                )
    return arguments


def _like(leader: Any, value: Any, axis: AxisLike) -> Any:
    """`value` in the order of the leader, or None if their labels contradict each other."""
    theirs = axes_of(leader)
    if library_of(leader) == "xarray":
        if not set(value.dims) <= set(leader.dims):
            return None
        if hasattr(type(value), "set_dims"):
            return value.set_dims(leader.dims)  # a Variable, which has no labels
        value = value.expand_dims([d for d in leader.dims if d not in value.dims])
        value = value.transpose(*leader.dims)
    elif len(axes_of(value)) < len(theirs):  # a column runs along the samples
        theirs = theirs[min(sample_axes(axis, len(theirs)), default=0) :]
    for a, (own, wanted) in enumerate(zip(axes_of(value), theirs, strict=False)):
        own, wanted = own.labels, wanted.labels
        # One column goes with any, whatever its name. Unequal lengths get an error of their own.
        if (
            own is None
            or wanted is None
            or not 1 < len(own) == len(wanted)
            or are_same(own, wanted)
        ):
            continue
        order = locate(own, wanted)
        if order.min() < 0 or locate(wanted, own).min() < 0:
            return None
        value = take(value, a, order)
    return value
