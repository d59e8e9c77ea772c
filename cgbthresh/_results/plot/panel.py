"""The picture of one model."""

import math
from typing import Any

import numpy as np

from ..._inputs.arrays import as_operand
from ..._math.transforms import LINEAR, LOG, LOGIT, SQRT, Scale, is_outside
from ..._types import Array
from ..model import Model
from ..types import Fit
from . import bars, ruler
from .ruler import place, value

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999933"
MOST_NAMED = 16  # with more classes, a legend and the values of the edges would hide the picture
_REACH = 3.6  # of a class, in sigmas
_FARTHEST_SAMPLE = 10  # in widths of the model; a fill value would shrink the model to a line
_TALLEST_BAR = 3  # in heights of the model; a point mass would flatten it
_FAINTEST_PEAK = 1 / 50  # of the tallest; a rarer class would lie flat on a linear axis
_FARTHEST_PLACE = 700  # on a logarithmic scale; values beyond it overflow
_FARTHEST_LOGIT = 30  # beyond it, proportions round to 1
_LEAST_EXTENT, _TINY = 1e-14, 1e-280  # of an axis that matplotlib can draw: relative, absolute
_TICKS, _PANEL_TICKS = 11, 6
_OFF_AXIS = "\N{LEFTWARDS ARROW} {:,} more", "{:,} more \N{RIGHTWARDS ARROW}"
_OFF_AXIS_HEIGHT = 0.85  # as a share of the plot's; the tails of the curves pass below
_GUARD = "\N{ZERO WIDTH SPACE}"  # a legend leaves out the labels that begin with an underscore


def pyplot() -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError('plot needs matplotlib: pip install "cgbthresh[plot]"') from error
    return pyplot


def literal(text: str) -> str:
    """Between two dollar signs, matplotlib would read mathematics."""
    return text.replace("$", r"\$")


def legend_label(label: Any) -> str:
    text = literal(str(label))
    return _GUARD + text if text.startswith("_") else text


def add_legend(owner: Any, *entries: Any, **style: Any) -> None:
    """To axes or a figure. Not every font has the guard, so it is not drawn."""
    for text in owner.legend(*entries, frameon=False, **style).get_texts():
        text.set_text(text.get_text().removeprefix(_GUARD))


def _extent(model: Model) -> tuple[float, float]:
    """Of the classes, on the scale. A side of a cut may have no samples, and so no mean."""
    with np.errstate(over="ignore"):
        ends = np.r_[model.mu - _REACH * model.sigma, model.mu + _REACH * model.sigma]
    return float(np.fmin.reduce(ends)), float(np.fmax.reduce(ends))


def _view(model: Model, scale: Scale, edges: Array, samples: Array) -> tuple[float, float]:
    """On the scale: all classes and most samples, and the edges that are not far out in a tail."""
    low, high = _extent(model)
    margin = (high - low) / 25 * (not model._gaussian)  # a side may be one value
    low, high = low - margin, high + margin
    places = place(scale, samples)
    places = places[abs(places - (low / 2 + high / 2)) < _FARTHEST_SAMPLE * (high - low)]
    if places.size:
        first, last = np.quantile(places, [0.001, 0.999])
        margin = (max(high, last) - min(low, first)) / 100
        low, high = min(low, first - margin), max(high, last + margin)
    edges = place(scale, edges[np.isfinite(edges)])
    near = edges[(edges > low - (high - low) / 10) & (edges < high + (high - low) / 10)]
    margin = (high - low) / 25
    low, high = min([low, *(near - margin)]), max([high, *(near + margin)])
    if scale.kind == SQRT:
        return max(low, 0), max(high, margin)
    most = {LINEAR: np.inf, LOGIT: _FARTHEST_LOGIT}.get(scale.kind, _FARTHEST_PLACE)
    return max(low, -most), min(high, most)


def _draw_data(
    ax: Any, scale: Scale, samples: Array, limits: Array, view: tuple[float, float]
) -> float:
    """Returns the height of the tallest bar. Censored samples fill the view beyond their limit."""
    censored = np.array([np.sum(samples <= limits[0]), np.sum(samples >= limits[1])])
    within = samples[(limits[0] < samples) & (samples < limits[1])]
    if scale.kind == LOG and (within % 1 == 0).all():
        within = np.where(within == 0, 2 * ruler.LOG_ZERO_START, within)
        edges = bars.bar_edges(scale, within[within >= 1], view)
    else:
        edges = bars.bar_edges(scale, within, view)
    edges = np.clip(edges, *limits)
    edges = edges[np.unique(place(scale, edges), return_index=True)[1]]  # or a bar has no width
    heights = bars.densities(scale, within, edges) / samples.size
    ax.stairs(heights, edges, fill=True, color="0.87", label="data", zorder=0)
    for side in np.flatnonzero(censored):
        width = abs(view[side] - place(scale, limits[side]))
        ax.stairs(
            [censored[side] / samples.size / width],
            sorted([value(scale, view[side]), limits[side]]),
            fill=True,
            facecolor="0.95",
            edgecolor="0.75",
            hatch="///",
            label="censored" if side == censored.nonzero()[0][0] else None,
            zorder=0,
        )
    return float(heights.max(initial=0))


def _draw_classes(ax: Any, model: Model, scale: Scale, view: tuple[float, float]) -> Array:
    """Returns their peaks. The curves enclose an area of 1, like the histogram."""
    edges, winners = model.regions()
    weights = model.prior * model.cost / np.sum(model.prior * model.cost)
    names = [f"class {c}" for c in range(len(weights))] if model.labels is None else model.labels
    sigmas = np.where(model.sigma > 0, model.sigma, np.inf)  # a class without a spread has no curve
    peaks = weights / (sigmas * math.sqrt(2 * math.pi))
    first, last = value(scale, view)
    for c, (mu, sigma) in enumerate(zip(model.mu, sigmas, strict=True)):
        if sigma == np.inf:
            continue
        t = np.concatenate([np.linspace(*view, 400), mu + sigma * np.linspace(-6, 6, 300)])
        x = np.union1d(value(scale, t), edges)
        x = x[(first <= x) & (x <= last)]
        with np.errstate(under="ignore", over="ignore"):
            y = peaks[c] * np.exp(-0.5 * ((place(scale, x) - mu) / sigma) ** 2)
        colour = COLOURS[c % len(COLOURS)]
        visible = np.where(y > peaks[peaks > 0].min() / 1000, y, np.nan)  # or it tints the axis
        ax.plot(x, visible, color=colour, linewidth=1.5, label=legend_label(names[c]))
        # A point on an edge belongs to both sides, so that the shading reaches it.
        lost = np.any([winners[np.searchsorted(edges, x, s)] != c for s in ("left", "right")], 0)
        ax.fill_between(x, y, where=lost & model._gaussian, color=colour, alpha=0.35, linewidth=0)
    return np.asarray(peaks)


def _label_edges(ax: Any, scale: Scale, edges: Array, span: float, crowded: bool) -> None:
    """Inside the axes, which leaves the top free for a title."""
    places = place(scale, edges)
    spans = abs(value(scale, places + span / 1000) - edges) * 1000  # at each edge's own slope
    rounded = {
        round(edge, 3 - math.floor(math.log10(own or 1))): edge
        for edge, own in zip(edges.tolist(), spans.tolist(), strict=True)
    }
    for number, edge in rounded.items():
        ax.annotate(
            ruler.text(number),
            (edge, 1),
            (0, -2),
            xycoords=ax.get_xaxis_transform(),
            textcoords="offset points",
            ha="center",
            va="top",
            fontsize="small",
            rotation=90 if crowded else 0,
            bbox={"facecolor": ax.get_facecolor(), "edgecolor": "none", "pad": 2},
        )


def mark_off_axis(
    ax: Any, scale: Scale, samples: Array, view: tuple[float, float], height: float
) -> None:
    """How many lie beyond each end. They may be the very ones that the user is after."""
    places = place(scale, samples)
    for side, count in enumerate([np.sum(places < view[0]), np.sum(places > view[1])]):
        if count:
            ax.annotate(
                _OFF_AXIS[side].format(count),
                (side, height),
                (2 - 4 * side, 0),
                xycoords="axes fraction",
                textcoords="offset points",
                ha=("left", "right")[side],
                fontsize="small",
                color="0.25",
            )


def _set_heights(ax: Any, peaks: Array, tallest_bar: float, headroom: float) -> None:
    """`headroom` is the fraction of the height that is kept for the edges' labels."""
    peaks = peaks if peaks.any() else np.array([tallest_bar or 1])
    tallest = np.clip(tallest_bar, peaks.max(), _TALLEST_BAR * peaks.max())
    faintest = peaks[peaks > 0].min()
    if faintest < tallest * _FAINTEST_PEAK:
        bottom = faintest / 300
        ax.set(yscale="log", ylim=(bottom, bottom * (tallest / bottom) ** (1 / (1 - headroom))))
    else:
        ax.set_ylim(0, tallest / (1 - headroom))


def _room_for_censored(
    scale: Scale, samples: Array, limits: Array, view: tuple[float, float]
) -> tuple[float, float]:
    """The view with a stretch beyond each limit that samples reach."""
    (low, high), room = view, (view[1] - view[0]) / 10
    if (samples <= limits[0]).any():
        low = min(low, float(place(scale, limits[0])) - room)
    if (samples >= limits[1]).any():
        high = max(high, float(place(scale, limits[1])) + room)
    return low, high


def draw(model: Model, data: Any, ax: Any, is_panel: bool = False) -> None:
    """All but the legend, of a model without NaN."""
    scale = Scale(model._kind.item(), model._cofactor.item())
    samples = np.empty(0) if data is None else as_operand("data", data).floats().ravel()
    samples, edges = samples[np.isfinite(samples)], model.regions().edges.astype(np.float64)
    limits = np.where(is_outside(scale, model._limits), [-np.inf, np.inf], model._limits)
    drawn = np.clip(samples, *limits)
    view = _view(model, scale, edges, drawn)
    view = _room_for_censored(scale, samples, limits, view)
    whole = scale.kind not in (LINEAR, LOGIT) and samples.size > 0 and (samples % 1 == 0).all()
    if whole and samples.min() == 0 > limits[0]:  # 0 stands for all that is below it
        view = bars.zero_start(scale), max(view[1], float(place(scale, 1.5)))
        drawn = drawn[drawn > 0]  # those have a bar, wherever the scale puts them
    first, last = value(scale, view)
    shown = edges[(first < edges) & (edges < last)]

    tallest_bar = _draw_data(ax, scale, samples, limits, view) if samples.size else 0
    peaks = _draw_classes(ax, model, scale, view)
    for edge in shown:
        ax.axvline(edge, color="0.25", linewidth=0.8, linestyle=(0, (4, 3)))
    most, span = _PANEL_TICKS if is_panel else _TICKS, view[1] - view[0]
    crowded = len(shown) > 1 and np.diff(place(scale, shown)).min() < span / most
    ruler.set_axis(ax, scale, view, most, bool(whole))
    _set_heights(ax, peaks, tallest_bar, 0.08 * (1 + is_panel) * (1 + crowded))
    ax.set_ylabel("density" if np.ptp(model.cost) == 0 else "density, weighted by cost")
    ax.spines[["top", "right"]].set_visible(False)
    if model._n_classes <= MOST_NAMED:
        _label_edges(ax, scale, shown, span, crowded)
    mark_off_axis(ax, scale, drawn, view, _OFF_AXIS_HEIGHT)


def error_text(model: Model, separator: str) -> str:
    """No fit can vouch for less than one error among its samples."""
    if math.isnan(rate := model._error_rate()):
        return f"errors{separator}unknown"
    n_samples = model._n.sum() if isinstance(model, Fit) and model._has_size else math.inf
    if rate < 1 / n_samples:
        return f"errors{separator}under {100 / n_samples:.2g}%"
    return f"errors{separator}{100 * rate:.3g}%"


def why_not_drawable(model: Model) -> str | None:
    """Why there is nothing to draw. `find_threshold` gives constant data a model with no spread."""
    if np.isnan(model.thresholds).any():
        return "holds NaN"
    low, high = _extent(model)
    return "has no spread" if high - low < _LEAST_EXTENT * max(abs(low), abs(high), _TINY) else None


def plot_one(model: Model, data: Any, ax: Any) -> Any:
    if reason := why_not_drawable(model):
        raise ValueError(f"the model {reason}, so there is nothing to draw")
    ax = pyplot().subplots(figsize=(6.8, 3.6), layout="constrained")[1] if ax is None else ax
    draw(model, data, ax)
    if model._n_classes <= MOST_NAMED:
        ax.plot([], [], linestyle="none", label=error_text(model, "\n"))
        add_legend(ax, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    return ax
