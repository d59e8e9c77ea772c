"""An explanation in standardised units, ready for mixtures of any number of classes."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._math.transforms import Scale
from .._types import Array
from .cells import pooled
from .controls import median_of
from .histograms import Summary, standardised
from .newton import Constraints, maximise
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


def maximise_in_order(
    evidence: Evidence,
    models: Array,
    constraints: Constraints,
    controls: Sequence[Evidence | None] = (),
) -> list[Maximum]:
    """The maximum that each of the models leads to. One at which a class with controls has lost
    its place in the order of means is none."""
    models = models.copy()
    heights, converged, information = maximise(*evidence[:2], models, constraints, controls)
    heights, maxima = np.fmax(heights + evidence.constant, -np.inf), []
    for i, model in enumerate(models):
        order = model[1].argsort(kind="stable")
        if any(own and order[c] != c for c, own in enumerate(controls)):
            heights[i], converged[i] = -np.inf, False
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
    one_class: Maximum  # of the samples alone
    controls: list[Evidence | None]  # of each class, or of none
    medians: list[float]  # of those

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
        own = [each and each.in_units(*self.summary[:2]) for each in kept.controls]
        self.controls = [each and self._censored_alike(each).evidence() for each in own]
        self.medians = [median_of(each) if each else np.nan for each in own]

        # The one class of standardised points is the standard normal, and ranges move it.
        total, normal = self.summary.total, np.array([[1.0], [0], [1]])
        self.one_class = Maximum(normal, np.diag([total, total, 2 * total]), -total / 2, True)
        if self.evidence.ranges.weights.size:
            (self.one_class,) = maximise_in_order(
                self.evidence, normal[None], self.constraints(False)
            )

    def _censored_alike(self, controls: Observed) -> Observed:
        """A floor or a ceiling that the samples show holds for the controls too."""
        is_censored = self.samples.is_censored
        low, high = self.samples.upper[0], self.samples.lower[-1]
        controls = controls.take(np.arange(len(controls.values)))
        controls.censor(is_censored[0] & (controls.values <= low), 0, low)
        controls.censor(is_censored[-1] & (controls.values >= high), 1, high)
        return controls

    def without_class(self, end: int) -> "Standardised":
        """For a mixture that lacks the class at this end."""
        other, rest = copy.copy(self), slice(-1) if end else slice(1, None)
        other.controls, other.medians = self.controls[rest], self.medians[rest]
        return other

    def constraints(self, equal_sigma: bool) -> Constraints:
        return Constraints(self.floor, _VANISHED, equal_sigma, _MOST_STEPS)
