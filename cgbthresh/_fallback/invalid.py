"""How an estimator of one problem says that it cannot be fitted."""

from .._types import Status


class InvalidProblem(Exception):
    def __init__(self, status: Status, culprit: float = 0) -> None:
        """The `culprit` is the sample or the class that an error is to name."""
        self.status, self.culprit = status, culprit
