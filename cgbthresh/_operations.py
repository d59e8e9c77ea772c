"""The element-wise operations that a backend offers, and all that a route must know of them."""

from enum import Enum, IntEnum, auto
from typing import Any

import numpy as np

# An `out` this small is worth a copy, so that a refused call can leave it as it was.
PROTECTED_BYTES = 1 << 20

PARAMETERS = ("mu1", "sigma1", "mu2", "sigma2", "prior1", "prior2", "cost1", "cost2")

# The arguments that are in the unit of the data.
LENGTHS = ("mu1", "sigma1", "mu2", "sigma2", "x", "at")


class Result(Enum):
    POSITION = auto()  # a value of x, which has its unit
    NUMBER = auto()  # without a unit
    CLASS = auto()  # 1 or 2, and 0 for none


class Operation(IntEnum):
    """In the order of operations.h. Each takes the PARAMETERS and then a point.

    A cost or point that it does not use is 1.
    """

    results: tuple[Result, ...]
    point: str | None  # the name of its last argument, if it uses that
    needs_crossings: bool
    of_log_odds: bool  # whether the log-odds at the point are all that it depends on

    def __new__(
        cls,
        number: int,
        results: tuple[Result, ...],
        point: str | None,
        needs_crossings: bool,
        of_log_odds: bool,
    ) -> "Operation":
        self = int.__new__(cls, number)
        self._value_, self.results, self.point = number, results, point
        self.needs_crossings, self.of_log_odds = needs_crossings, of_log_odds
        return self

    THRESHOLD = 0, (Result.POSITION,), None, True, False
    BOUNDARIES = 1, (Result.POSITION, Result.POSITION, Result.CLASS), None, True, False
    LOG_ODDS = 2, (Result.NUMBER,), "x", False, True
    POSTERIOR = 3, (Result.NUMBER,), "x", False, True
    BOTH_POSTERIORS = 4, (Result.NUMBER,) * 2, "x", False, True  # of class 2, then of class 1
    ERROR_RATES = 5, (Result.NUMBER,) * 3, None, True, False
    CUT_ERROR_RATES = 6, (Result.NUMBER,) * 3, "at", False, False
    OVERLAP = 7, (Result.NUMBER,), None, True, False

    @property
    def argument_names(self) -> tuple[str, ...]:
        return (*PARAMETERS, self.point or "x")

    def result_dtypes(self, dtype: np.dtype[Any]) -> list[np.dtype[Any]]:
        return [np.dtype(np.int8) if kind is Result.CLASS else dtype for kind in self.results]


def effective_prior(own: Any, other: Any) -> Any:
    """A class's prior, where None is absent: one alone is a probability, and none means equal."""
    if own is not None:
        return own
    if other is None:
        return 1.0
    return 1.0 - other


def both_priors(given: dict[str, Any]) -> dict[str, Any]:
    """`given`, with the complement of a lone prior added."""
    one, two = given.get("prior1"), given.get("prior2")
    if one is None and two is None:
        return given
    return given | {"prior1": effective_prior(one, two), "prior2": effective_prior(two, one)}
