"""transform="auto": a fit on each scale, of which each problem takes its best."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._batches.batch import Batch
from .._inputs.options import as_scale
from .._math.instrument import Instrument
from .._math.transforms import ASINH, LOG, LOG1P, LOGIT, SQRT, Scale, forward
from .._types import Array, Results, Status, Transform

# Each with the scale that it stands in for, where the samples lie outside that one's domain.
_CURVED: list[tuple[Scale, int | None]] = [
    *((Scale(kind), None) for kind in (LOG, SQRT, LOGIT)),
    (Scale(LOG1P), LOG),
    *((Scale(ASINH, 10.0**power), SQRT) for power in range(-2, 5)),
]
_CLEARLY = 2  # by which a curve's BIC must win, once it has paid for being one more parameter
_CLOSE_BIC = 6  # a greater difference is strong evidence


def scale_of(transform: Transform) -> tuple[Scale, bool]:
    """And whether it is left to the fit. A sketch for the logit suits every scale."""
    is_auto = isinstance(transform, str) and transform == "auto"
    return Scale(LOGIT) if is_auto else as_scale(transform, "'auto', "), is_auto


def warn_of_misfit(problems: Batch, affected: Array, is_auto: bool, way_out: str) -> None:
    search = "No scale fits" if is_auto else "transform='auto' looks for a scale such as 'log'"
    problems.warn(
        affected,
        f"is not Gaussian, so its AUC, error rates and intervals are NaN. {search}, and {way_out} "
        "on data of any shape",
    )


@np.errstate(all="ignore")
def on_best_scales(fit_on: Callable[[Instrument], Results], instrument: Any) -> Results:
    """Each fit has a "score", which is a log-likelihood that compares across scales."""
    fits = {Scale(): fit_on(instrument._replace(scale=Scale()))}
    is_invalid = fits[Scale()]["status"] != Status.VALID
    costs = [np.where(is_invalid, -np.inf, -2 * fits[Scale()]["score"])]
    for scale, instead_of in _CURVED:
        is_wanted = ~is_invalid
        if instead_of:
            is_wanted &= fits[Scale(instead_of)]["status"] != Status.VALID
        if not instead_of or is_wanted.any():
            own = fits[scale] = fit_on(instrument._replace(scale=scale))
            cost = np.log(own["n"].sum(axis=1)) + _CLEARLY - 2 * own["score"]
            if scale.kind == ASINH and "is_free" in own:  # it may split one class at 0
                is_wanted &= (own["mu"][:, 0] > -1) | (own["mu"][:, -1] < 1)
            costs.append(np.where(is_wanted & (own["status"] == Status.VALID), cost, np.inf))
    table, rows = np.fmin(costs, np.inf), np.arange(len(is_invalid))
    is_sound = (table < np.inf) & [_is_sound(own) for own in fits.values()]
    table[~is_sound & is_sound.any(axis=0)] = np.inf
    for scale, own in fits.items():
        own["kind"] = np.full(len(rows), scale.kind, np.int8)
        own["cofactor"] = np.full(len(rows), scale.cofactor)
    best = {
        name: np.stack([own[name] for own in fits.values()])[table.argmin(axis=0), rows]
        for name in fits[Scale()]
    }
    if "mu" in best:
        is_close = table < table.min(axis=0) + _CLOSE_BIC
        is_close |= (table < np.inf) & [_could_win(own, best) for own in fits.values()]
        _allow_for_rivals(best, list(fits.values()), is_close)
    return best


def _is_sound(fit: Results) -> Array:
    return np.asarray(
        (fit["status"] == Status.VALID) & fit.get("gaussian", True) & fit.get("converged", True)
    )


def _could_win(rival: Results, best: Results) -> Array:
    """In the whole population, where a curve's penalty counts for nothing.

    Heavy tails add their excess kurtosis, times n, to the variance of twice a log-likelihood.
    """
    variance = sum(np.fmax(own["tails"][..., 2], 0).sum(axis=1) for own in (rival, best))
    return np.asarray(2 * (best["score"] - rival["score"]) < _CLOSE_BIC + np.sqrt(variance))


def _allow_for_rivals(best: Results, fits: list[Results], are_close: Array) -> None:
    """The intervals reach as far again as the scales that fit about as well lie from the best."""
    scale = Scale(best["kind"][:, None], best["cofactor"][:, None])
    cuts, n = (np.array([own[name] for own in (best, *fits)]) for name in ("thresholds", "n"))
    shares = n / n.sum(axis=2, keepdims=True)
    distances = np.where(
        are_close[..., None], forward(scale, cuts[1:]) - forward(scale, cuts[0]), 0
    )
    best["rivals"] = np.fmax.reduce(distances[..., None] * [-1, 1], (0, 2), initial=0)
    if "is_free" in best:
        best["margin"] += abs(shares[1:] - shares[0]).max(2).max(0, where=are_close, initial=0)
