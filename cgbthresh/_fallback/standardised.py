"""An explanation in standardised units, ready for mixtures of any number of classes."""

from typing import NamedTuple

import numpy as np

from .._math.transforms import Scale
from .._types import Array, Constraints
from .cells import pooled
from .histograms import Summary, standardised
from .newton import maximise
from .observed import Evidence, Observed
from .point_masses import Explanation

_MOST_STEPS = 300
_LEAST_FLOOR = 1e-50  # keeps fourth powers finite
_VANISHED = 0.01  # samples in a class


class Maximum(NamedTuple):
    model: Array  # in order of mean
    information: Array  # of the variables of `maximise`, class by class
    log_likelihood: float  # less its constant
    converged: bool


def climb(evidence: Evidence, models: Array, constraints: Constraints) -> list[Maximum]:
    """The maximum that each of the models leads to."""
    models = models.copy()
    heights, converged, information = maximise(*evidence[:2], models, constraints)
    heights, maxima = np.fmax(heights + evidence.constant, -np.inf), []
    for i, model in enumerate(models):
        order = model[1].argsort(kind="stable")
        variables = (3 * order[:, None] + np.arange(3)).ravel()
        in_order = information[i][np.ix_(variables, variables)]
        maxima.append(Maximum(model[:, order], in_order, heights[i], converged[i]))
    return maxima


class Standardised:
    explanation: Explanation
    samples: Observed  # those that it keeps
    summary: Summary
    evidence: Evidence
    floor: float  # of the sigmas: what rounding to the data's step alone would spread
    one_class: Maximum

    def __init__(self, explanation: Explanation, pooled_size: int | None = None) -> None:
        kept = explanation.kept
        scores, self.summary = standardised(kept.points)
        ends = (np.array([kept.lower, kept.upper]) - self.summary.shift) / self.summary.scale
        lower, upper = np.where(kept.lower == kept.upper, scores, ends)
        self.explanation = explanation
        self.samples = kept._replace(values=scores, lower=lower, upper=upper)
        self.evidence = self.samples.evidence()
        if pooled_size:
            points = pooled(self.evidence.points, Scale(), pooled_size)
            self.evidence = self.evidence._replace(points=points)
        self.floor = max(self.summary.step / np.sqrt(12), _LEAST_FLOOR)

        # The one class of standardised points is the standard normal, and ranges move it.
        total, normal = self.summary.total, np.array([[1.0], [0], [1]])
        self.one_class = Maximum(normal, np.diag([total, total, 2 * total]), -total / 2, True)
        if self.evidence.ranges.weights.size:
            (self.one_class,) = climb(self.evidence, normal[None], self.constraints(False))

    def constraints(self, equal_sigma: bool) -> Constraints:
        return Constraints(self.floor, _VANISHED * self.samples.unit, equal_sigma, _MOST_STEPS)
