"""The picture of a large batch: a row of shading for each histogram, with its cuts."""

import math
from typing import Any

import numpy as np

from ..._inputs.arrays import as_operand
from ..._math.transforms import Scale
from ..._types import Array
from ..model import Model
from . import bars, ruler
from .panel import COLOURS, add_legend, mark_off_axis, pyplot
from .view import scale_for, view_of

_MOST_FOR_VIEW = 50_000  # samples, about, by which the axis is chosen
_LEAST_ROWS, _MOST_ROWS, _MOST_NAMES, _TICKS = 4, 350, 50, 10
_WIDTH, _ROW, _FRAME = 8.0, 0.18, 1.3  # inches
_SURE = 0.75  # the confidence below which a cut is flagged
_DARKEST = 0.7  # of the shading, so that the cuts stand out from it
_FLAG_PLACE = 1.012  # beside the axes, in their width
_REACH = 0.45  # of a cut's line each way, in rows
_FINENESS = 4  # a row gets the bars of a panel with so many times its samples
_ODD_CUTS = 20  # one in so many at each end may lie beyond the view
_INSET = np.array([0.005, -0.005])  # of the view, at which those are drawn
_KINDS = (
    ("cut", "", COLOURS[0]),
    ("not separated", "o", COLOURS[4]),
    (f"confidence under {_SURE}", "x", COLOURS[1]),
    ("no cut", "_", COLOURS[6]),
)


def _draw_cuts(ax: Any, batch: Model, cuts: Array, ends: Array) -> None:
    has_none = np.isnan(cuts[:, 0]).reshape(batch._batch)
    is_unsure = getattr(batch, "_confidence", np.nan) < _SURE
    kinds = np.select([has_none, ~batch._separated, is_unsure], [3, 1, 2]).ravel()  # of _KINDS
    beside = {"transform": ax.get_yaxis_transform(), "clip_on": False, "linestyle": ""}
    for kind in np.unique(kinds).tolist():
        rows = np.flatnonzero(kinds == kind)
        label, marker, colour = _KINDS[kind]
        x, y = cuts[rows].ravel().clip(*ends), rows.repeat(cuts.shape[1])
        ax.vlines(x, y - _REACH, y + _REACH, color=colour, linewidth=1.8, capstyle="projecting")
        flags = [_FLAG_PLACE] * len(rows)
        ax.plot(flags, rows, marker=marker, markersize=4, color=colour, **beside)
        ax.plot([], [], marker or "|", color=colour, markeredgewidth=2, label=label)


def _draw_shades(ax: Any, scale: Scale, samples: list[Array], edges: Array) -> None:
    widths = np.diff(ruler.place(scale, edges))
    densities = [bars.densities(scale, x, edges) for x in samples]
    # Logarithms, so that a rare class shows. No bar with a sample in it is left blank.
    shades = np.log1p(np.nan_to_num(densities, posinf=0) * widths.max())
    shades /= np.maximum(shades.max(axis=1, keepdims=True), math.log(2))
    # Rows that are thinner than a pixel would vanish, so neighbours then share their darkest.
    firsts = np.arange(0, len(samples), math.ceil(len(samples) / _MOST_ROWS))
    rows, shades = np.r_[firsts, len(samples)] - 0.5, np.maximum.reduceat(shades, firsts)
    ax.pcolormesh(edges, rows, shades, cmap="Greys", vmin=0, vmax=1 / _DARKEST, rasterized=True)
    ax.set_ylim(rows[-1], rows[0])


@np.errstate(all="ignore")
def draw_map(batch: Model, data: list[Any], titles: list[str], ax: Any) -> Any:
    """`data` and `titles` have an entry for each model."""
    samples = [(x := as_operand("data", own).floats())[np.isfinite(x)] for own in data]
    cuts = np.reshape(batch.thresholds, (len(data), -1))
    n_samples = sum(map(len, samples))
    step = n_samples // _MOST_FOR_VIEW + 1
    some = [x[i % step :: step] for i, x in enumerate(samples)]
    pooled = np.concatenate(some)
    is_upper = np.concatenate(list(map(np.greater, some, cuts[:, 0])))
    sides = [side for side in (pooled[~is_upper], pooled[is_upper]) if side.size] or [np.zeros(1)]
    usual = np.sort(cuts[np.isfinite(cuts)])
    usual = usual[len(usual) // _ODD_CUTS : len(usual) - len(usual) // _ODD_CUTS]
    scale = scale_for(sides, usual)
    view = view_of(scale, sides, usual)
    edges = bars.bar_edges(scale, np.concatenate(sides), view, _FINENESS * n_samples / len(data))

    if ax is None:
        size = _WIDTH, _FRAME + _ROW * np.clip(len(data), _LEAST_ROWS, _MOST_NAMES)
        ax = pyplot().subplots(figsize=size, layout="constrained")[1]
    _draw_shades(ax, scale, samples, edges)
    _draw_cuts(ax, batch, cuts, ruler.value(scale, view + np.ptp(view) * _INSET))
    ruler.set_axis(ax, scale, view, _TICKS, False)
    named = slice(None, None, math.ceil(len(data) / _MOST_NAMES))
    ax.set_yticks(range(len(data))[named], titles[named], fontsize="small")
    mark_off_axis(ax, scale, np.concatenate(samples), view, 1.01)
    add_legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, fontsize="small")
    return ax
