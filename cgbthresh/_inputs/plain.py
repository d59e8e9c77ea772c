"""Arrays, labels and nests of them as data that strict JSON can hold, and back.

Whatever JSON lacks, or might change, is a dictionary with its "type".
"""

import datetime
import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._types import EXACT_INTEGERS
from .libraries import is_from
from .options import brief


def _tagged(kind: str, *parts: Any) -> dict[str, Any]:
    return {"type": kind, "parts": [to_plain(part) for part in parts]}


def to_plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return _plain_array(value)
    if isinstance(value, np.generic):
        return _tagged("scalar", np.asarray(value))
    if value is None or type(value) in (bool, str):
        return value
    if type(value) is int:  # other languages read JSON's numbers as doubles
        return value if abs(value) <= EXACT_INTEGERS else _tagged("int", str(value))
    if isinstance(value, list):
        return [to_plain(item) for item in value]
    if isinstance(value, dict):
        return {name: to_plain(item) for name, item in value.items()}
    return _tagged(*_parts(value))


def _plain_array(array: np.ndarray[Any, Any]) -> dict[str, Any]:
    values = (array.astype(str) if array.dtype.kind == "M" else array).ravel()
    items = (values.astype(np.int64) if array.dtype.kind == "m" else values).tolist()
    if array.dtype.kind == "f":
        items = [item if math.isfinite(item) else str(item) for item in items]
    elif array.dtype.kind != "b":
        items = to_plain(items)
    return {"type": "array", "parts": [array.dtype.str, list(array.shape), items]}


def _zone(time: datetime.datetime) -> str | None:
    """Its name, if it has one. The offset is part of the ISO format."""
    return getattr(time.tzinfo, "key", None) or getattr(time.tzinfo, "zone", None)


def _parts(label: Any) -> tuple[Any, ...]:
    """The name of its type, and the arguments of that type's reader."""
    match type(label).__name__ if is_from("pandas", label) else label:
        case _ if type(label) is float:
            return "float", repr(label)
        case "Timestamp":
            return "Timestamp", label.isoformat(), _zone(label), label.unit
        case "Timedelta":
            return "Timedelta", label.to_timedelta64()
        case "Period":
            return "Period", label.ordinal, label.freqstr
        case "Interval":
            return "Interval", label.left, label.right, label.closed
        case "NAType" | "NaTType":
            return "missing", type(label).__name__.removesuffix("Type")
        case tuple():
            return "tuple", *label
        case bytes():
            return "bytes", label.hex()
        case datetime.datetime():
            return "datetime", label.isoformat(), _zone(label)
        case datetime.date() | datetime.time():
            return "date" if isinstance(label, datetime.date) else "time", label.isoformat()
        case datetime.timedelta():
            return "timedelta", label.days, label.seconds, label.microseconds
        case _ if is_from("decimal", label) or is_from("uuid", label):
            return type(label).__name__, str(label)
    raise TypeError(
        f"the label {brief(label)} is a {type(label).__name__}, which has no plain form: use "
        "strings, numbers, dates or tuples of them as labels, or pickle the model"
    )


def _array(dtype: str, shape: list[int], items: list[Any]) -> Any:
    if np.dtype(dtype).kind == "O":
        return np.fromiter(items, object, len(items)).reshape(shape)
    if np.dtype(dtype).kind == "f":
        items = list(map(float, items))
    return np.array(items, dtype).reshape(shape)


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(f"the labels of this model need {name}: pip install {name}") from error


def _in_zone(time: Any, zone: str | None) -> Any:
    return time if zone is None else time.astimezone(_library("zoneinfo").ZoneInfo(zone))


_READERS: dict[str, Callable[..., Any]] = {
    "array": _array,
    "scalar": lambda array: array[()],
    "int": int,
    "float": lambda text: math.nan if text == "nan" else float(text),  # one NaN, as labels have
    "tuple": lambda *items: items,
    "bytes": bytes.fromhex,
    "datetime": lambda text, zone: _in_zone(datetime.datetime.fromisoformat(text), zone),
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": datetime.timedelta,
    "Decimal": lambda text: _library("decimal").Decimal(text),
    "UUID": lambda text: _library("uuid").UUID(text),
    "Timestamp": lambda text, zone, unit: _in_zone(
        _library("pandas").Timestamp(text).as_unit(unit), zone
    ),
    "Timedelta": lambda length: _library("pandas").Timedelta(length),
    "Period": lambda ordinal, freq: _library("pandas").Period(ordinal=ordinal, freq=freq),
    "Interval": lambda *parts: _library("pandas").Interval(*parts),
    "missing": lambda name: _library("pandas").NA if name == "NA" else _library("pandas").NaT,
}


def from_plain(value: Any) -> Any:
    if isinstance(value, list):
        return [from_plain(item) if isinstance(item, list | dict) else item for item in value]
    if not isinstance(value, dict):
        return value
    if "type" in value:
        return _READERS[value["type"]](*from_plain(value["parts"]))
    return {name: from_plain(item) for name, item in value.items()}
