"""The picture of one model."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from .._inputs.arrays import as_operand
from .._types import Array

if TYPE_CHECKING:
    from .._classes import Classes

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999933"
_MOST_NAMED = 16  # with more classes, a legend and the values of the edges would hide the picture


def _new_axes() -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError('plot needs matplotlib: pip install "cgbthresh[plot]"') from error
    return pyplot.subplots(figsize=(6.8, 3.6), layout="constrained")[1]


def _view(model: Classes, edges: Array, samples: Array) -> tuple[float, float]:
    """All classes and most samples, and those edges that are not far out in a tail."""
    ends = [*(model.mu - 3.6 * model.sigma), *(model.mu + 3.6 * model.sigma)]
    ends += list(np.quantile(samples, [0.001, 0.999])) if samples.size else []
    low, high = min(ends), max(ends)
    near = edges[(edges > low - (high - low) / 10) & (edges < high + (high - low) / 10)]
    margin = (high - low) / 25
    return min([low, *(near - margin)]), max([high, *(near + margin)])


def _draw_histogram(ax: Any, samples: Array, low: float, high: float) -> float:
    width = (high - low) / np.clip(2 * math.sqrt(samples.size), 20, 120)
    levels = np.unique(samples)
    # Bins of quantised data hold a whole number of levels, or the histogram turns into a comb.
    step = np.diff(levels).min() if len(levels) > 1 else width
    if step > width / 20:
        width = step * max(1, round(width / step))
        low = levels[0] - step / 2 + width * math.floor((low - levels[0]) / width)
    counts, bins = np.histogram(samples, np.arange(low, high + width, width))
    density = counts / (samples.size * width)
    ax.stairs(density, bins, fill=True, color="0.87", label="data", zorder=0)
    return float(density.max())


def plot(model: Classes, data: Any, ax: Any) -> Any:
    edges, winners = model.regions()
    if winners[0] < 0:
        raise ValueError("the model holds NaN, so there is nothing to draw")
    samples = np.empty(0) if data is None else as_operand("data", data).floats().ravel()
    samples = samples[np.isfinite(samples)]
    ax = _new_axes() if ax is None else ax
    low, high = _view(model, edges, samples)
    shown = edges[(low < edges) & (edges < high)]
    tallest = _draw_histogram(ax, samples, low, high) if samples.size else 0

    # Scaled so that the curves enclose an area of 1, like the histogram.
    weights = model.prior * model.cost / np.sum(model.prior * model.cost)
    names = [f"class {c}" for c in range(len(weights))] if model.labels is None else model.labels
    peaks = weights / (model.sigma * math.sqrt(2 * math.pi))
    for c, (mu, sigma) in enumerate(zip(model.mu, model.sigma, strict=True)):
        x = np.concatenate([np.linspace(low, high, 400), mu + sigma * np.linspace(-6, 6, 300)])
        x = np.union1d(x[(low <= x) & (x <= high)], shown)
        with np.errstate(under="ignore", over="ignore"):
            y = peaks[c] * np.exp(-0.5 * ((x - mu) / sigma) ** 2)
        colour = _COLOURS[c % len(_COLOURS)]
        visible = np.where(y > peaks[peaks > 0].min() / 1000, y, np.nan)  # or it tints the axis
        ax.plot(x, visible, color=colour, linewidth=1.5, label=str(names[c]))
        # A point on an edge belongs to both sides, so that the shading reaches it.
        lost = np.any([winners[np.searchsorted(edges, x, s)] != c for s in ("left", "right")], 0)
        ax.fill_between(x, y, where=lost, color=colour, alpha=0.35, linewidth=0)
    for edge in shown:
        ax.axvline(edge, color="0.25", linewidth=0.8, linestyle=(0, (4, 3)))

    tallest = max(tallest, peaks.max())
    faintest = peaks[peaks > 0].min()
    if faintest < tallest / 50:  # a rare class would lie flat on a linear axis
        ax.set(yscale="log", ylim=(faintest / 300, tallest * 2))
    else:
        ax.set_ylim(0, tallest * 1.06)
    ax.set(xlim=(low, high), xlabel="x")
    ax.set_ylabel("density" if np.ptp(model.cost) == 0 else "density, weighted by cost")
    ax.spines[["top", "right"]].set_visible(False)
    if len(weights) <= _MOST_NAMED:
        _annotate(ax, model, shown, high - low)
    return ax


def _annotate(ax: Any, model: Classes, edges: Array, span: float) -> None:
    decimals = 3 - math.floor(math.log10(span))
    crowded = len(edges) > 1 and np.diff(edges).min() < span / 10
    for edge in np.unique(edges.round(decimals)) + 0.0:
        ax.annotate(
            f"{edge:.12g}".replace("-", "\N{MINUS SIGN}"),
            (edge, 1),
            (0, 3),
            xycoords=ax.get_xaxis_transform(),
            textcoords="offset points",
            ha="center",
            va="bottom",
            fontsize="small",
            rotation=90 if crowded else 0,
        )
    error = f"{100 * float(model._error_rate()):.3g}%"
    ax.plot([], [], linestyle="none", label=f"errors\n{error}")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
