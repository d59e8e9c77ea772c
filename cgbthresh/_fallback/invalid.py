"""How an estimator of one problem says that it cannot be fitted."""

from .._types import LEAST_TOTAL, Status

MOST_TOTAL = 1.7976e308  # of the weights, as in src/fitting/fitting.h


class InvalidProblem(Exception):
    def __init__(self, status: Status, culprit: float = 0) -> None:
        """The `culprit` is the sample or the class that an error is to name."""
        self.status, self.culprit = status, culprit


def check_total(total: float, culprit: float = 0) -> None:
    """Of samples that weigh so much together."""
    if not total:
        raise InvalidProblem(Status.NO_SAMPLES, culprit)
    if total < LEAST_TOTAL:
        raise InvalidProblem(Status.VANISHING_WEIGHT, culprit)
    if total > MOST_TOTAL:
        raise InvalidProblem(Status.INFINITE_WEIGHT, culprit)
