"""The types that every floor shares, and the named tuples that calls return."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.floating[Any]]]
Integers: TypeAlias = np.ndarray[Any, np.dtype[np.signedinteger[Any]]]
Shape: TypeAlias = tuple[int, ...]
Invalid: TypeAlias = Literal["raise", "nan"]
Axis: TypeAlias = int | str | tuple[Hashable, ...] | None

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
MAX_CLASSES = 4096
EXACT_INTEGERS = 2**53  # up to which float64 holds them all


class _HasArray(Protocol):
    def __array__(self) -> Any: ...


class _HasNamespace(Protocol):
    def __array_namespace__(self) -> Any: ...


class _HasFloat(Protocol):
    def __float__(self) -> float: ...


# Unlike NumPy's ArrayLike, these leave text out. The first gives NumPy results.
Plain: TypeAlias = float | Array | Sequence[float | None] | Sequence[Sequence[float] | Array]
Numbers: TypeAlias = Plain | list[Any] | tuple[Any, ...] | _HasArray | _HasNamespace | _HasFloat
PerClass: TypeAlias = Numbers | Mapping[Any, Numbers]
Transform: TypeAlias = str | tuple[str, float] | None
Limits: TypeAlias = Sequence[Numbers | None] | Array | None


class Operand(NamedTuple):
    """An array of any dtype and layout, whose elements are missing where the mask is set."""

    values: Array
    mask: Array | None = None

    def map(self, rearrange: Callable[[Array], Array]) -> "Operand":
        """With the same change of shape or order made to the values and to the mask."""
        return Operand(rearrange(self.values), None if self.mask is None else rearrange(self.mask))

    def floats(self) -> Array:
        """The values as float64, with NaN for what is missing. It may or may not be a copy."""
        with np.errstate(over="ignore", invalid="ignore"):
            values = self.values.astype(np.float64, copy=False)
        return values if self.mask is None else np.where(self.mask, np.nan, values)


class Histogram(NamedTuple):
    """Samples as rising, distinct values with weights, which loses nothing that a fit needs.

    There is a row for each problem. Beyond a row's length, values and weights are 0.
    """

    values: Array
    weights: Array
    lengths: Array

    def rows(self, index: Array) -> "Histogram":
        return Histogram(*(array[index] for array in self))


class Ranges(NamedTuple):
    """Samples that are known only to lie between two ends, which may be infinite.

    They have rows as a Histogram has, in any order within a row.
    """

    lower: Array
    upper: Array
    weights: Array
    lengths: Array

    def rows(self, index: Array) -> "Ranges":
        return Ranges(*(array[index] for array in self))


_Real = TypeVar("_Real", covariant=True)
_Class = TypeVar("_Class", covariant=True)


class Boundaries(NamedTuple, Generic[_Real, _Class]):
    """Class `inside` wins between `lower` and `upper`, and the other class outside."""

    lower: _Real
    upper: _Real
    inside: _Class


class ErrorRates(NamedTuple, Generic[_Real]):
    """The share of each class that is misclassified, and their mean under the priors."""

    total: _Real
    class1: _Real
    class2: _Real


class Regions(NamedTuple):
    """Class ``winners[..., i]`` wins from ``edges[..., i - 1]`` up to ``edges[..., i]``."""

    edges: Floats
    winners: Integers


class Interval(NamedTuple):
    """The two ends of an interval for each model: numbers for one model, and else arrays."""

    lower: Any
    upper: Any


class Evaluation(NamedTuple):
    """A rule's record on labelled samples. Class i, decided as j, is at ``[..., i, j]``."""

    counts: Integers
    observed: Floats  # the counts as shares of their true class
    lower: Floats  # Wilson's interval for those
    upper: Floats
    expected: Floats  # the model's own figures
    agrees: Any  # whether the counts are plausible under the model


for _public in (Boundaries, ErrorRates, Evaluation, Regions, Interval):
    _public.__module__ = "cgbthresh"  # pickles then name it by its public path
