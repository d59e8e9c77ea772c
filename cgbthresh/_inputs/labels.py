"""Labels: when two are the same, and where they lie among others.

Python's own equality will not do. It takes the two 02:30 of a night when the clocks go back for one
time, which equals no time of another zone. It also tells a date from its midnight, and a NaN from
another.
"""

import datetime
import math
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .libraries import TIMES, is_from

ABSENT, REPEATED = -1, -2

_WIDEST = {"b": np.bool_, "i": np.int64, "f": np.float64}  # for each kind of dtype
_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)
_EXACT_TYPES = frozenset({str, bytes, int, bool, type(None)})  # whose own equality is right


def as_list(labels: Any) -> list[Any]:
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "mM":  # `tolist` may make integers
        return list(labels)
    return labels.tolist() if hasattr(type(labels), "tolist") else list(labels)


def objects(items: Any) -> Array:
    return np.fromiter(items, object)


def label_array(labels: Any) -> Array:
    """One-dimensional, and of objects wherever NumPy would turn one label into another."""
    if isinstance(labels, str) or not hasattr(labels, "__iter__"):
        raise TypeError(f"labels must be a sequence, not {type(labels).__name__}")
    dtype = getattr(labels, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in _WIDEST and labels.ndim == 1 and len(labels):
        return np.array(labels, _WIDEST[dtype.kind])
    items = as_list(labels)
    if any(issubclass(kind, np.generic) for kind in set(map(type, items))):
        items = list(map(_in_python, items))
    if len(set(map(type, items))) == 1 and isinstance(items[0], str | bytes | int | float):
        array = np.array(items)
        # Integers on both sides of 2**63 become floats, and text loses its trailing nulls.
        if isinstance(items[0], float) or (array.dtype.kind != "f" and array.tolist() == items):
            return array
    return objects(items)


def _in_python(label: Any) -> Any:
    """Python's object for one of NumPy's scalars, if there is one that holds it exactly."""
    if not isinstance(label, np.datetime64 | np.timedelta64):
        return label.item() if isinstance(label, np.generic) else label
    for time in (label, label.astype(f"{label.dtype.kind}8[us]")):
        if time == label and isinstance(item := time.item(), TIMES):
            return item
    return label


class _Time(NamedTuple):
    """A time without a zone is no instant, so it never equals one that has a zone."""

    kind: str  # "naive", "instant" or "duration"
    nanoseconds: int


def comparable(label: Any) -> Any:
    """A form that is equal for the same label from any library, and sorts as the labels do."""
    if isinstance(label, tuple):
        return tuple(comparables(label))
    if isinstance(label, float | np.floating | TIMES) and label != label:
        return math.nan  # one object, which lists and dictionaries take as equal to itself
    return _time(label) if isinstance(label, TIMES) else label


def comparables(labels: Any) -> list[Any]:
    items = as_list(labels)
    return items if _EXACT_TYPES.issuperset(map(type, items)) else list(map(comparable, items))


def _time(label: Any) -> _Time:
    kind = "duration" if isinstance(label, datetime.timedelta | np.timedelta64) else "naive"
    kind = kind if getattr(label, "tzinfo", None) is None else "instant"
    time = _in_python(label.to_numpy() if is_from("pandas", label) else label)
    if isinstance(time, np.generic):  # it is finer than a microsecond
        return _Time(kind, int(time.astype(f"{time.dtype.kind}8[ns]").astype(np.int64)))
    if isinstance(time, datetime.datetime):
        time -= _EPOCH.replace(tzinfo=time.tzinfo and datetime.UTC)
    elif isinstance(time, datetime.date):
        time -= _EPOCH.date()
    return _Time(kind, time // _MICROSECOND * 1000)


def position_table(labels: Any) -> dict[Any, int]:
    """What `locate` searches, for a caller that searches the same labels many times."""
    table: dict[Any, int] = {}
    for position, label in enumerate(comparables(labels)):
        table[label] = REPEATED if label in table else position
    return table


def has_repeats(labels: Any) -> bool:
    return REPEATED in position_table(labels).values()


def _searches_alike(*indexes: Any) -> bool:
    """Whether all are pandas' indexes whose own, much faster, search agrees with `comparable`."""
    return all(is_from("pandas", index) for index in indexes) and not any(
        level.inferred_type in ("date", "datetime", "datetime64", "mixed")
        for index in indexes
        for level in getattr(index, "levels", [index])
    )


def locate(labels: Any, wanted: Any) -> Array:
    """The position of each wanted label among `labels`, or ABSENT or REPEATED."""
    if _searches_alike(labels, wanted) and labels.is_unique:
        return np.asarray(labels.get_indexer(wanted))
    table = labels if isinstance(labels, dict) else position_table(labels)
    return np.array([table.get(label, ABSENT) for label in comparables(wanted)], np.intp)


def are_same(labels: Any, wanted: Any) -> bool:
    """Whether they are the same labels in the same order, which then may repeat."""
    if is_from("pandas", labels) and labels.equals(wanted):
        return True
    return len(labels) == len(wanted) and comparables(labels) == comparables(wanted)


def positions(name: str, labels: Any, wanted: Any, noun: str) -> Array:
    """As `locate`, where each wanted label must be there once."""
    if not isinstance(labels, dict) and are_same(labels, wanted):
        return np.arange(len(wanted))
    found = locate(labels, wanted)
    for state, complaint in ((ABSENT, "lacks the {}"), (REPEATED, "has the {} more than once")):
        if (found == state).any():
            label = as_list(wanted)[int((found == state).argmax())]
            raise ValueError(f"{name} {complaint.format(f'{noun} {label!r}')}")
    return found
