"""What controls change in the outcome of a search. src/fitting/with_controls.c is the same."""

import numpy as np

from .._math.criteria import n_parameters, separation
from .._types import Array
from .controls import near
from .likelihood import mixture_sums
from .search import search
from .standardised import Maximum, Standardised, maximise_in_order

_LEAST_DISTINCT = 1  # Ashman's D of a class from that of the controls; a closer one is part of it
_ABSENT = 0.5  # samples in a class that they do not show; with none it would have no interval


def _without_other_class(data: Standardised, found: Maximum, equal_sigma: bool) -> Maximum | None:
    """Where one of two classes has controls, and the samples show nothing else: all are of that
    class but any far beyond it. The maximum would part them by chance."""
    if len(data.controls) != 2 or all(data.controls) or not any(data.controls):
        return None
    c, extra = int(not data.controls[0]), n_parameters(2, equal_sigma) - n_parameters(1, True)
    start, constraints = data.one_class.model[None], data.constraints(False)
    (one,) = maximise_in_order(data.evidence, start, constraints, [data.controls[c]])
    gain = found.log_likelihood - one.log_likelihood
    apart = separation(found.model[1], found.model[2], 0)
    if gain > extra and apart > _LEAST_DISTINCT:  # the first is AIC's test
        return None
    (_, mu, sigma), (x, weights) = one.model[:, 0], data.samples.points
    within = near(data.samples, mu, sigma).values
    is_far = x < within[0] if c else x > within[-1]
    if is_far.any():
        n, beyond = weights[is_far].sum(), np.average(x[is_far], weights=weights[is_far])
    else:
        n = _ABSENT
        beyond = mu + (-2 if c else 2) * max(abs(x[0 if c else -1] - mu), sigma)
    share = n / data.summary.total
    model = np.array([[1 - share, share], [mu, beyond], [sigma, sigma]])
    return Maximum(model[:, :: -1 if c else 1], np.full((6, 6), np.nan), np.nan, False)


def search_with_controls(data: Standardised, n_classes: int, equal_sigma: bool) -> Maximum:
    """With the log-likelihood of the samples alone, by which all fits compare."""
    found = search(data, n_classes, equal_sigma)
    if not data.controls:
        return found
    found = _without_other_class(data, found, equal_sigma) or found
    height = mixture_sums(*data.evidence[:2], found.model[None])[0, 0] + data.evidence.constant
    return found._replace(log_likelihood=height)


def holds_controls(data: Standardised, model: Array) -> bool:
    """Whether the median of each class's controls lies fewer sigmas from it than from any other."""
    scores = abs(np.array(data.medians)[:, None] - model[1]) / model[2]
    return not any((own < own[c]).any() for c, own in enumerate(scores))
