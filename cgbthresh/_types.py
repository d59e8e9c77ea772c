"""The types that the layers share, and the named tuples that calls return."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from enum import IntEnum
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeAlias, TypeVar, get_type_hints

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.floating[Any]]]
Integers: TypeAlias = np.ndarray[Any, np.dtype[np.signedinteger[Any]]]
Results: TypeAlias = dict[str, Array]  # each has a row for each problem
Shape: TypeAlias = tuple[int, ...]
Invalid: TypeAlias = Literal["raise", "nan"]
WeightsAre: TypeAlias = Literal["counts", "survey"] | None
AxisLike: TypeAlias = int | str | tuple[Hashable, ...] | None

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
MAX_CLASSES, MAX_MIXTURE_CLASSES = 4096, 32
LONG_PROBLEM, SKETCH_SIZE, POOLED_ROOM = 1 << 16, 3 << 10, 4  # as in src/fitting/histogram.h
LEAST_TOTAL = 1e-303  # of the weights, as in src/fitting/fitting.h
N_ROUNDING = 5  # the numbers that describe a grid, as in src/fitting/rounding.h
N_TALLIES = 71  # of each class's scores, as in src/fitting/scores.h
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
ControlSamples: TypeAlias = Sequence[Numbers | Mapping[Any, Any] | None] | None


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


class Ragged(NamedTuple):
    """The samples of some problems: those of problem i are elements ``offsets[i]`` up to
    ``offsets[i + 1]`` of each array, in C order."""

    x: Operand
    weights: Operand | None
    codes: Array | None  # the class of each sample, or -1
    offsets: Array
    n_batch: int = 0  # if the problems are all as long: how many of the first axes number them


class Pooling(IntEnum):
    """What becomes of more distinct values than a sketch's size, as in src/fitting/fitting.h."""

    NEVER = 0
    IF_LONG = 1
    ALWAYS = 2


class Sketches(NamedTuple):
    """Samples as rising, distinct values with weights, one problem after another.

    That loses nothing that a fit needs. Where it `is_pooled` it loses little: see
    src/fitting/cells.c. The fields from `lengths` on have an entry for each problem.
    """

    values: Array
    weights: Array
    lengths: Array
    step: Array  # the least gap between two samples
    are_whole: Array  # whether the samples within the limits are whole numbers
    is_pooled: Array


class Controls(NamedTuple):
    """Samples of known classes, as runs of rising values that several problems may share."""

    values: Array
    weights: Array
    runs: Array  # the start and the stop for each problem and class

    def rows(self, index: Any) -> "Controls":
        return self._replace(runs=self.runs[index])


_Tuple = TypeVar("_Tuple", bound=tuple[Any, ...])


def _rows(fields: _Tuple, index: Any) -> _Tuple:
    """The same tuple, for only some of the problems."""
    kind: Callable[..., _Tuple] = type(fields)
    return kind(*(None if field is None else field[index] for field in fields))


class Models(NamedTuple):
    """C-contiguous, with a row for each model. The first four have a column for each class."""

    mu: Array
    sigma: Array
    prior: Array
    cost: Array
    kind: Array  # of the scale
    cofactor: Array
    one_cut: Array  # whether its rule is its ordered cuts, and not the exact one
    rounding: Any = None  # these two only of fits: the grid of the readings, and their two limits
    limits: Any = None

    def rows(self, index: Any) -> "Models":
        return _rows(self, index)

    def incomplete(self) -> Any:
        return np.isnan(self[:4]).any(axis=(0, 2))


class Knowledge(NamedTuple):
    """What samples said of some Models. A labelled fit has curvatures, and any other the rest."""

    n: Array
    equal_sigma: Array
    prior_is_known: Array
    curvatures: Array | None = None
    is_free: Array | None = None
    information: Array | None = None
    tails: Array | None = None  # as src/fitting/figures.h describes them

    def rows(self, index: Any) -> "Knowledge":
        return _rows(self, index)


class Fitted(NamedTuple):
    """The Gaussians of labelled samples, before their figures have been checked."""

    mu: Array
    sigma: Array
    prior: Array
    n: Array
    rounding: Array

    def rows(self, index: Any) -> "Fitted":
        return _rows(self, index)


class Aim(IntEnum):
    """What a cutpoint is for, as in src/fitting/cutpoint.h. The first four seek a least loss."""

    COST = 0
    SAMPLE_COST = 1
    F1 = 2
    MCC = 3
    EER = 4
    SPECIFICITY = 5
    SENSITIVITY = 6


class Request(NamedTuple):
    """What all the problems of one call of `cutpoint` share."""

    positive: int  # the code of that class
    aim: Aim
    direction: int  # 1 if the positives lie above, -1 if below, and 0 to go by the AUC
    is_counted: bool  # whether the cut is for these samples, and not for new ones
    critical: float  # the normal score of the intervals' level


class Status(IntEnum):
    """Why a problem cannot be fitted, as in src/fitting/fitting.h."""

    VALID = 0
    NO_SAMPLES = 1
    ALL_CENSORED = 2
    CONSTANT = 3
    OUTSIDE_DOMAIN = 4
    INFINITE_WEIGHT = 5
    TOO_FEW = 6
    ONE_SAMPLE = 7
    NO_FREEDOM = 8
    MOSTLY_CENSORED = 9
    BEYOND_FLOATS = 10
    REVERSED_CONTROLS = 11
    CONTROL_OUTSIDE_DOMAIN = 12
    VANISHING_WEIGHT = 13
    ALL_OUTLIERS = 14


_Real = TypeVar("_Real", covariant=True)
_Class = TypeVar("_Class", covariant=True)
_Public = TypeVar("_Public")


def public(named: _Public) -> _Public:
    """Pickles then name the class or function by its public path."""
    if isinstance(named, type):  # the public module lacks the names in its annotations
        named.__annotations__ = get_type_hints(named)
    named.__module__ = "cgbthresh"
    return named


@public
class Boundaries(NamedTuple, Generic[_Real, _Class]):
    """The result of `boundaries`: class `inside` wins between `lower` and `upper`."""

    lower: _Real
    upper: _Real
    inside: _Class


@public
class ErrorRates(NamedTuple, Generic[_Real]):
    """The result of `error_rates`, with the fields `total`, `class1` and `class2`."""

    total: _Real
    class1: _Real
    class2: _Real


@public
class Regions(NamedTuple):
    """The result of `Classes.regions`, with the fields `edges` and `winners`.

    Class ``winners[..., i]`` wins from ``edges[..., i - 1]`` up to ``edges[..., i]``.
    """

    edges: Floats
    winners: Integers


@public
class Interval(NamedTuple):
    """The ends `lower` and `upper` of an interval: numbers for one model, and else arrays."""

    lower: Any
    upper: Any


class Prevalence(NamedTuple):
    """The result of `Cutpoint.prevalence`."""

    estimate: Any
    lower: Any
    upper: Any


@public
class Evaluation(NamedTuple):
    """The result of `Classes.evaluate` and `Cutpoint.evaluate`.

    In each table, the members of class i that were classified as j are at ``[..., i, j]``.

    Attributes
    ----------
    counts : ndarray
        The number of samples.
    observed : ndarray
        Their share of the true class, which is NaN for a class with no samples.
    lower, upper : ndarray
        Wilson's interval for that share.
    expected : ndarray
        The share that the model predicts. A `Cutpoint` has no model, so it gives NaN.
    agrees : bool or ndarray
        Whether there were samples, and their counts are plausible under the model. Each kind of
        error gets a two-sided binomial test, and together they reject at most ``1 - level`` of
        samples from the model. The parameters count as exact, so a fit of few samples can disagree
        with many new ones. A `Cutpoint` gives None.
    """

    counts: Integers
    observed: Floats
    lower: Floats
    upper: Floats
    expected: Floats
    agrees: Any
