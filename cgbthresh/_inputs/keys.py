"""A caller's `by`: its keys, how they lie along the samples, and the groups that they make."""

import math
import numbers
from collections.abc import Collection, Mapping, Sequence, Sized
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._types import Array, Shape
from .align import locate, with_columns
from .columns import in_own_zone, named_columns
from .dask import as_dask_array, broadcastable, map_chunks
from .factorize import MISSING, factorize, recoded
from .labels import axis_labels, label_array
from .libraries import is_dataset, is_from, is_lazy, is_table
from .options import brief


def with_keys_apart(name: str, samples: Any, by: Any) -> tuple[Any, Any]:
    """Where `by` names columns of a table: the other columns, and those. Else both as they are."""
    titles = [by] if isinstance(by, str) else by
    if not (isinstance(titles, list | tuple) and titles and is_table(samples)):
        return samples, by
    # A list of text can also hold a key for each row.
    if titles is by and not is_from("dask", samples) and len(by) in _n_rows(samples):
        return samples, by
    if not all(isinstance(title, str) for title in titles):
        return samples, by
    columns = list(samples.data_vars if is_dataset(samples) else axis_labels(samples)[-1].keys)
    known = list(samples.variables) if is_dataset(samples) else columns
    if unknown := [title for title in titles if title not in known]:
        if titles is by and len(unknown) == len(by) > len(known):
            return samples, by  # keys, of a number that gets its own error
        raise ValueError(f"by names {unknown[0]!r}, but the columns of {name} are {brief(columns)}")
    if not (others := [column for column in columns if column not in titles]):
        raise ValueError(f"by names all the columns of {name}, which leaves no samples")
    return with_columns(samples, others), [samples[title] for title in titles]


def _n_rows(table: Any) -> Collection[int]:
    if is_dataset(table):
        return list(table.sizes.values())
    return [len(table)] if isinstance(table, Sized) else []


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
                "itself, or the table that has it as x"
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


def _placed(name: str, key: Any, shape: Shape, axes: Shape, leads: bool) -> Any:
    """An array in the shape in which it broadcasts against samples along `axes` of `shape`."""
    own = key.shape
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
    key = broadcastable(key) if is_lazy(key) else key
    return key.reshape(tuple(of_axes.get(a, 1) for a in range(len(shape))))


class Groups(NamedTuple):
    keys: Array  # sorted and distinct; tuples if there are several keys
    sizes: Array  # the samples of each group
    codes: Any  # each sample's position among the keys, or -1 if a key of it is missing


def groups_of(keys: Mapping[str, Any], shape: Shape, axes: Shape, leads: bool) -> Groups:
    """Of samples that lie along `axes` of `shape`, against which the codes broadcast.

    If it `leads`, a key with too few axes runs along the first of those. The codes are lazy if a
    key is. The rest then takes a pass for each lazy key, and one for each crossing of two keys.
    """
    each = []
    for name, key in keys.items():
        labels, counts, codes = factorize(name, key)
        labels = in_own_zone(key, labels)
        each.append((labels, _placed(name, codes, shape, axes, leads)))
    labels, counts, codes = _crossed(each) if len(each) > 1 else (labels, counts, each[0][1])
    repeats = math.prod(shape[a] for a in axes if codes.shape[a] == 1)
    return Groups(labels, counts * repeats, codes)


def _crossed(each: Sequence[tuple[Array, Any]]) -> Groups:
    """The combinations that occur, from the labels and codes of two or more keys."""
    (first, codes), *others = each
    parts = [first]
    for labels, own in others:
        pairs = codes.astype(np.int64) * len(labels) + own
        found, sizes, codes = factorize("by", np.where((codes < 0) | (own < 0), MISSING, pairs))
        if len(found) and found[0] == MISSING:
            found, sizes, codes = found[1:], sizes[1:], codes - 1
        before, last = np.divmod(found.astype(np.int64), max(len(labels), 1))
        parts = [*(part[before] for part in parts), labels[last]]
    return Groups(label_array(zip(*(part.tolist() for part in parts), strict=True)), sizes, codes)


def find_groups(
    table: dict[Any, int], keys: Mapping[str, Any], shape: Shape, axes: Shape, leads: bool
) -> Any:
    """The codes of `groups_of`, as positions in a `position_table`, or -1 for an unknown key.

    The groups are known already, so lazy keys are not read until the codes are.
    """
    known, arrays = [], []
    for name, key in keys.items():
        if is_lazy(key):
            labels, array = None, as_dask_array(name, key, numbers=False)
        else:
            labels, _, array = factorize(name, key)
            labels = in_own_zone(key, labels)
        known.append(labels)
        arrays.append(_placed(name, array, shape, axes, leads))
    task = partial(_find_in_chunk, table, known)
    if is_lazy(*arrays):
        return map_chunks(task, arrays, [np.empty((), np.intp)], "groups")[0]
    return task(*arrays)[0]


def _find_in_chunk(
    table: dict[Any, int], known: list[Array | None], *arrays: Array
) -> tuple[Array]:
    """An array holds codes if its labels are `known`, and else the keys themselves."""
    each = []
    for labels, codes in zip(known, arrays, strict=False):  # the chunk's place follows them
        if labels is None:
            labels, _, codes = factorize("by", codes)
        each.append((labels, codes))
    if len(each) > 1:
        labels, _, codes = _crossed(each)
    return (recoded(codes, locate(table, labels)),)


def is_numbered(keys: Array) -> bool:
    """Whether an integer could be one of the keys, or its first part."""
    first = next(iter(keys.ravel()[:1].tolist()), None)
    first = first[0] if isinstance(first, tuple) and first else first
    return isinstance(first, numbers.Number) and not isinstance(first, bool)
