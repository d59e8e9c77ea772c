"""The picture of a cutpoint: its two classes, beside their ROC curve."""

from itertools import count, pairwise
from typing import Any

import numpy as np

from ..._batches.batch import Task, as_result
from ..._types import Array, Operand, Ragged
from ..cutpoint import Cutpoint
from ..evaluation import labelled_pairs
from . import bars, ruler
from .grid import given_axes, titles_of
from .panel import COLOURS, add_legend, legend_label, mark_off_axis, pyplot
from .view import scale_for, view_of

_MOST_ROWS = 24
_ROW_INCHES, _WIDTHS = (9.0, 3.4), (1.7, 1)
_TICKS = 8
_TOP, _OFF_AXIS_HEIGHT = 0.82, 0.7  # as shares of the plot's height; the legend lies above


def _tables(samples: Ragged, _: bool) -> Array:
    """For each problem, rows of its values, classes and weights."""
    assert samples.codes is not None
    operands = samples.x, Operand(samples.codes), samples.weights or Operand(np.ones(()))
    table = np.reshape(np.broadcast_arrays(*(each.floats() for each in operands)), (3, -1))
    own = (table[:, start:stop] for start, stop in pairwise(samples.offsets))
    return np.fromiter(own, object)


def _cut_as_text(cut: float, x: Array) -> str:
    """With enough digits to make the same calls."""
    digits = next(d for d in count(4) if ((x > float(f"{cut:.{d}g}")) == (x > cut)).all())
    return ruler.text(cut, digits)


def _draw_classes(ax: Any, cut: Cutpoint, x: Array, codes: Array, weights: Array) -> None:
    classes = [own for c in (0, 1) if (own := x[(codes == c) & np.isfinite(x)]).size] or [
        np.zeros(1)
    ]
    scale = scale_for(classes, cuts := np.array([cut.threshold]))
    view = view_of(scale, classes, cuts)
    edges = bars.bar_edges(scale, np.concatenate(classes), view, min(map(len, classes)) / 2)
    for c, label in enumerate(cut._class_labels.tolist()):
        shares = weights[codes == c] / weights[codes == c].sum()
        heights = bars.densities(scale, x[codes == c], edges, shares)
        name = legend_label(f"{label} (n = {weights[codes == c].sum():,.6g})")
        ax.stairs(heights, edges, fill=True, alpha=0.45, color=COLOURS[c], label=name)
    ends = np.clip(cut.interval(), *ruler.value(scale, view))
    ax.axvspan(*ends, ymax=_TOP, color="0.9", zorder=0, label=f"{100 * cut._level:g}% interval")
    rule = f"positive if x {'>' if cut._is_above else '≤'} {_cut_as_text(cut.threshold, x)}"
    ax.axvline(
        np.clip(cut.threshold, *ends), ymax=_TOP, color="0.25", linestyle=(0, (4, 3)), label=rule
    )
    ruler.set_axis(ax, scale, view, _TICKS, False)
    ax.set(ylabel="density in each class", ylim=(0, ax.get_ylim()[1] / _TOP))
    mark_off_axis(ax, scale, x, view, _OFF_AXIS_HEIGHT)
    add_legend(ax, loc="upper right", ncols=2, fontsize="small")


def _draw_curve(ax: Any, cut: Cutpoint, x: Array, codes: Array, weights: Array) -> None:
    _, levels = np.unique(-x if cut._is_above else x, return_inverse=True)
    sums = (np.bincount(levels, weights * (codes == c)).cumsum() for c in (0, 1))
    auc = "AUC {:.3f} ({:.3f} to {:.3f})".format(*cut._figures[3])
    ax.plot([0, 1], [0, 1], color="0.8", linewidth=0.8)
    ax.plot(*(np.r_[0, own / own[-1]] for own in sums), color="0.2", label=auc)
    true, false = cut._figures[1], 1 - cut._figures[2, [0, 2, 1]]
    reaches = [abs(rate[1:, None] - rate[0]) for rate in (true, false)]
    label = f"sensitivity {cut.sensitivity:.3f}\nspecificity {cut.specificity:.3f}"
    ax.errorbar(false[0], true[0], *reaches, fmt="o", color=COLOURS[2], label=label)
    ax.set(xlabel="1 \N{MINUS SIGN} specificity", ylabel="sensitivity", aspect="equal")
    add_legend(ax, loc="lower right", fontsize="small")


@np.errstate(all="ignore")
def plot(batch: Cutpoint, given: Any, *options: Any, **samples: Any) -> Array:
    """Returns the axes, with the two of each cut on a last axis."""
    problems, pairs = labelled_pairs(batch, *options, **samples)
    shape, n_rows = pairs[0].shape, pairs[0].size
    if not 1 <= n_rows <= _MOST_ROWS:
        raise ValueError(
            f"plot draws from one cut to {_MOST_ROWS}, not a batch of shape {shape}: index it"
        )
    problems.make_whole(at_any_size=True)
    tables = problems.compute(Task(_tables, None, as_result))["summary"]
    cuts = [batch.iloc[np.unravel_index(row, batch._batch)] for row in pairs[1].flat]
    if (axes := given_axes(given, 2 * n_rows)) is None:
        size = _ROW_INCHES[0], _ROW_INCHES[1] * n_rows
        figure = pyplot().figure(figsize=size, layout="constrained")
        axes = figure.subplots(n_rows, 2, width_ratios=_WIDTHS)
    rows = zip(cuts, pairs[0].flat, axes.reshape(-1, 2), titles_of(cuts, shape), strict=True)
    for cut, problem, own, title in rows:
        table = tables[problem] if problem >= 0 else np.empty((3, 0))
        table = table[:, ~np.isnan(table[0]) & (table[1] >= 0) & (table[2] > 0)]
        if cut.direction and table.size:
            _draw_classes(own[0], cut, *table)
            _draw_curve(own[1], cut, *table)
        else:
            own[0].text(0.5, 0.5, "no samples" if cut.direction else "no cut", ha="center")
        own[0].set_title(title if shape or cut._header.picked else "", loc="left")
        for ax in own:
            ax.spines[["top", "right"]].set_visible(False)
    return np.reshape(axes, (*shape, 2))
