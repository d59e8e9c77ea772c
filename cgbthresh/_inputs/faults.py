"""Invalid input as data, so that a route can say where it is in the caller's own array."""

from typing import Any, NamedTuple

import numpy as np

from .._types import Array, Shape

NAN_HINT = '; pass invalid="nan" to get NaN there instead'


class Element(NamedTuple):
    argument: str
    index: Shape  # type: ignore[assignment]  # tuple has a method of this name
    value: Any
    in_chunk: bool = False  # whether the index is within a chunk whose own place is unknown

    def __str__(self) -> str:
        place = subscript(self.index) + " of a chunk" * self.in_chunk
        return f"{self.argument}{place} is {self.value!s}"


class Fault(NamedTuple):
    """The elements that are invalid together, and the rest of the sentence that says why."""

    elements: tuple[Element, ...]
    reason: str
    rule: str | None = None  # the one in validity.py that a single element breaks

    def __str__(self) -> str:
        return " and ".join(map(str, self.elements)) + self.reason

    def error(self, context: str = "", hint: str = NAN_HINT) -> ValueError:
        """A plain ValueError, as callers' tracebacks and doctests have it, that holds the fault."""
        error = ValueError(f"{context}{self}{hint}")
        vars(error)["_fault"] = self
        return error


def fault_of(error: Exception) -> Fault | None:
    return vars(error).get("_fault")


def first_index(mask: Array) -> Shape:
    return tuple(map(int, np.argwhere(mask)[0]))


def subscript(index: Shape) -> str:
    return f"[{', '.join(map(str, index))}]" if index else ""
