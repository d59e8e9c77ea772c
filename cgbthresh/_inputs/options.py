"""Checks of the arguments that are not arrays."""

import math
import numbers
import reprlib
from collections.abc import Collection
from typing import Any, TypeGuard

import numpy as np

from .._math.transforms import ASINH, NAMES, Scale


def is_number(value: object, kind: type = numbers.Real) -> TypeGuard[Any]:
    """NumPy's durations pass for integers, and would lose their unit."""
    return isinstance(value, kind) and not isinstance(value, np.timedelta64)


def check_options(invalid: object, threads: object) -> bool:
    """Return whether invalid input is to be refused."""
    one_of("invalid", invalid, ("raise", "nan"))
    if threads is not None:
        whole_number("threads", threads, 1)
    return invalid == "raise"


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not is_number(value, numbers.Integral):
        raise TypeError(f"{name} is {brief(value)} and must be an integer")
    if not least <= int(value) <= most:
        bounds = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{name} is {value} and must be {bounds}")
    return int(value)


def probability(name: str, value: object) -> float:
    if not is_number(value) or not 0 < float(value) < 1:
        raise ValueError(f"{name} is {brief(value)} and must be between 0 and 1")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[str | None]) -> Any:
    if not isinstance(value, str | None) or value not in choices:
        *others, last = map(repr, choices)
        raise ValueError(f"{name} is {brief(value)} and must be {', '.join(others)} or {last}")
    return value


def as_scale(transform: object, others: str = "") -> Scale:
    """From a caller's `transform`. `others` lists what else the call would take."""
    if isinstance(transform, str | None) and transform in NAMES:
        return Scale(NAMES.index(transform))
    match transform:
        case [str("asinh"), cofactor] if is_number(cofactor) and 0 < float(cofactor) < math.inf:
            return Scale(ASINH, float(cofactor))
    raise ValueError(
        f"transform is {brief(transform)} and must be None, {others}"
        f"{', '.join(map(repr, NAMES[1:]))} or ('asinh', cofactor) with a positive cofactor"
    )


def brief(value: object) -> str:
    """For a message of one line, whatever was passed."""
    return " ".join(reprlib.repr(value).split())
