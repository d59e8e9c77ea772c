"""A caller's `by`: its keys, how they lie along the samples, and the groups that they make."""

import datetime
import math
import numbers
from collections.abc import Mapping, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np

from .._types import Array, Shape
from .align import position_table
from .columns import in_own_zone, named_columns
from .encoding import encode
from .labels import label_array, plain_time
from .libraries import is_from
from .options import brief


def keys_of(by: Any) -> dict[str, Any]:
    """Each has a value for each sample, and is listed under what an error calls it."""
    if by is None:
        return {}
    keys = _several(by) or [by]
    names = ["by"] if len(keys) == 1 else [f"by[{i}]" for i in range(len(keys))]
    for name, key in zip(names, keys, strict=True):
        if not _is_array(key):
            raise TypeError(
                f"{name} is {brief(key)} and must hold a key for each sample: pass the column "
                "itself, not its name"
            )
    return dict(zip(names, keys, strict=True))


def _is_array(value: Any) -> bool:
    is_sized = isinstance(value, Sized) and getattr(value, "ndim", 1) > 0
    return is_sized and not isinstance(value, str | bytes | Mapping)


def _several(by: Any) -> list[Any] | None:
    if is_from("pandas", by) and getattr(type(by), "levels", None) is not None:
        return [by.get_level_values(level) for level in range(by.nlevels)]
    if not isinstance(by, list | tuple):
        return named_columns(by)
    if by and all(isinstance(item, tuple) for item in by) and len(set(map(len, by))) == 1:
        return [list(key) for key in zip(*by, strict=True)]  # a tuple for each sample
    return list(by) if by and _is_array(by[0]) else None


def titles_of(keys: Mapping[str, Any]) -> tuple[str | None, ...]:
    """What the keys call themselves, as a column does. A Dask array's name is only a token."""
    names = (
        None if hasattr(type(key), "numblocks") else getattr(key, "name", None)
        for key in keys.values()
    )
    return tuple(name if isinstance(name, str) and name else None for name in names)


def order_of_parts(titles: Sequence[Any], wanted: Sequence[Any]) -> list[int]:
    """Where each part of a group's key is among the given ones: by title, if those are the same."""
    own = list(titles)
    if None not in own and len(set(own)) == len(own) == len(wanted) and set(own) == set(wanted):
        return [own.index(title) for title in wanted]
    return list(range(len(own)))


def key_shape(name: str, own: Shape, shape: Shape, axes: Shape, leads: bool) -> Shape:
    """The shape in which a key broadcasts against samples that lie along `axes` of `shape`.

    If it `leads`, a key with too few axes runs along the first of those.
    """
    along = tuple(shape[a] for a in axes)
    lengths = None
    if own in (along, (math.prod(along),)):
        lengths = along
    elif leads and own == along[: len(own)]:
        lengths = own
    elif len(own) == len(shape) > 1 and math.prod(own) == math.prod(own[a] for a in axes):
        lengths = (
            tuple(own[a] for a in axes) if all(own[a] in (1, shape[a]) for a in axes) else None
        )
    if lengths is None:
        raise ValueError(
            f"{name} has shape {own}, but needs one key for each sample, and those have shape "
            f"{along} in an array of shape {shape}"
        )
    of_axes = dict(zip(axes, lengths, strict=False))
    return tuple(of_axes.get(a, 1) for a in range(len(shape)))


class Groups(NamedTuple):
    keys: Array  # sorted and distinct; tuples if there are several keys
    codes: Array  # each sample's position among them, or -1 if a key of it is missing

    def sizes(self) -> Array:
        return np.bincount(self.codes.ravel() + 1, minlength=len(self.keys) + 1)[1:]


def encoded(name: str, key: Any) -> Groups:
    """Those of one key."""
    keys, _, codes = encode(key, name)
    if keys.dtype == object:
        keys = label_array(in_own_zone(key, list(map(plain_time, keys))))
    return Groups(keys, codes)


def crossed(each: list[Groups]) -> Groups:
    """The combinations of several keys that occur. Their codes broadcast together."""
    if len(each) == 1:
        return each[0]
    codes, members = np.zeros((), np.int64), np.empty((1, 0), np.intp)
    for keys, own in each:
        pairs = np.where((codes < 0) | (own < 0), -1, codes * len(keys) + own)
        found, _, codes = encode(pairs, "by")
        if len(found) and found[0] < 0:
            found, codes = found[1:], codes - 1
        before, last = np.divmod(found.astype(np.int64), max(len(keys), 1))
        codes, members = codes.astype(np.int64), np.column_stack([members[before], last])
    columns = (own.keys[column].tolist() for own, column in zip(each, members.T, strict=True))
    return Groups(label_array(zip(*columns, strict=True)), codes)


def groups_of(keys: Mapping[str, Any], shape: Shape, axes: Shape, leads: bool) -> Groups:
    """With codes that broadcast against `shape`. The other arguments are those of `key_shape`."""
    each = []
    for name, key in keys.items():
        distinct, codes = encoded(name, key)
        each.append(
            Groups(distinct, codes.reshape(key_shape(name, codes.shape, shape, axes, leads)))
        )
    return crossed(each)


def comparable(key: Any) -> Any:
    """One form for each time, since libraries differ in which they hold. A date is its midnight."""
    if isinstance(key, str | int | float):
        return key
    if isinstance(key, tuple):
        return tuple(map(comparable, key))
    has_nanoseconds = getattr(key, "nanosecond", 0) or getattr(key, "nanoseconds", 0)
    if has_nanoseconds and is_from("pandas", key) and getattr(key, "tz", None) is None:
        return key.to_numpy()
    key = plain_time(key)
    return datetime.datetime.combine(key, datetime.time()) if type(key) is datetime.date else key


def key_table(keys: Array) -> dict[Any, int]:
    """A `position_table` to search for `comparable` keys."""
    return position_table(map(comparable, keys.tolist()))


def is_numbered(keys: Array) -> bool:
    """Whether an integer could be one of the keys, or its first part."""
    first = next(iter(keys.ravel()[:1].tolist()), None)
    first = first[0] if isinstance(first, tuple) and first else first
    return isinstance(first, numbers.Number) and not isinstance(first, bool)


def codes_in(table: Mapping[Any, int], groups: Groups) -> Array:
    """Each sample's position in a `key_table`, or -1 if its key is missing or unknown."""
    found = [table.get(comparable(key), -1) for key in groups.keys.tolist()]
    return np.asarray(np.array([*found, -1], np.intp)[groups.codes])


def groups_in_chunk(*keys: Any) -> Groups:
    """Of pieces of keys that already broadcast together."""
    return crossed([encoded("by", key) for key in keys])


def codes_in_chunk(table: Mapping[Any, int], *keys: Any) -> Array:
    return codes_in(table, groups_in_chunk(*keys))
