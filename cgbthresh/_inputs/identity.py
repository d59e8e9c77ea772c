"""When two labels are the same: the one notion that all grouping and matching of labels shares.

Python's own equality will not do. It takes the two 02:30 of a night when the clocks go back for one
time, which equals no time of another zone. It also tells a date from its midnight, and a NaN from
another.
"""

import datetime
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .labels import as_list
from .libraries import TIMES, is_from

_EPOCH = datetime.datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=datetime.UTC)
_MICROSECOND = datetime.timedelta(microseconds=1)
_NANOSECONDS = {
    unit: int(np.array(1, f"m8[{unit}]").astype("m8[ns]").astype(np.int64))
    for unit in ("W", "D", "h", "m", "s", "ms", "us", "ns")
}
_EXACT_TYPES = frozenset({str, bytes, int, bool, type(None)})  # whose own equality is right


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


def in_utc(label: Any) -> Any:
    """As `comparable`, but NumPy's times are instants: they are what it makes of zoned columns."""
    if isinstance(label, tuple):
        return tuple(map(in_utc, label))
    key = comparable(label)
    is_numpys = isinstance(label, np.datetime64) and isinstance(key, _Time)
    return key._replace(kind="instant") if is_numpys else key


def as_datetime(label: Any) -> Any:
    """A date as its midnight, and any other label as it is."""
    is_date = isinstance(label, datetime.date) and not isinstance(label, datetime.datetime)
    return datetime.datetime.combine(label, datetime.time()) if is_date else label


def _time(label: Any) -> Any:
    kind = "duration" if isinstance(label, datetime.timedelta | np.timedelta64) else "naive"
    kind = kind if getattr(label, "tzinfo", None) is None else "instant"
    time = label.to_numpy() if is_from("pandas", label) else label
    if isinstance(time, np.datetime64 | np.timedelta64):
        unit, step = np.datetime_data(time.dtype)
        if unit in _NANOSECONDS:
            return _Time(kind, int(time.astype(np.int64)) * step * _NANOSECONDS[unit])
        time = time.item()
    if isinstance(time, datetime.date):
        time = as_datetime(time)
        time -= _EPOCH if time.tzinfo is None else _UTC_EPOCH
    if not isinstance(time, datetime.timedelta):  # a unit that only NumPy has
        return label
    return _Time(kind, time // _MICROSECOND * _NANOSECONDS["us"])


def may_hide_others(labels: Iterable[Any]) -> bool:
    """Whether Python's equality could have taken another label for one of these."""
    return not _EXACT_TYPES.issuperset(map(type, labels)) and any(map(_is_zoned, labels))


def _is_zoned(label: Any) -> bool:
    if isinstance(label, tuple):
        return any(map(_is_zoned, label))
    is_pythons = isinstance(label, datetime.datetime) and not is_from("pandas", label)
    return is_pythons and label.tzinfo is not None


def compares_alike(keys: Any) -> bool:
    """Whether it is a pandas Index whose own, much faster, search agrees with `comparable`."""
    return is_from("pandas", keys) and not any(
        level.dtype.kind in "OM" and level.inferred_type in ("date", "datetime", "mixed")
        for level in getattr(keys, "levels", [keys])
    )
