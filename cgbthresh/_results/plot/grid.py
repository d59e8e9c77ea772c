"""The picture of a batch: the samples and the title of each model, and a panel for each."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..._inputs.arrays import as_operand
from ..._inputs.axes import axes_of, columns_of
from ..._inputs.faults import subscript
from ..._inputs.labels import comparable, position_table
from ..._inputs.libraries import as_one_array, is_table
from ..._inputs.matching import part_named
from ..._inputs.options import brief
from ..._types import Array
from ..model import Model
from ..storage import Stored
from ..types import Fit
from .map import draw_map
from .panel import (
    MOST_NAMED,
    add_legend,
    draw,
    error_text,
    literal,
    plot_one,
    pyplot,
    why_not_drawable,
)

_MOST_PANELS = 100  # a plate has 96 wells
_PANEL_INCHES = 3.0, 2.0
_WARNING_COLOUR = "#B2182B"


def _names(model: Stored) -> tuple[Any, ...]:
    """Of one model, with its group first."""
    picked = sorted(model._header.picked, key=lambda each: each.kind != "group")
    return tuple(each.labels.item() for each in picked)


def _own_entries(models: list[Model], data: Any) -> list[Any]:
    """Of data that may be a mapping, the entry that has the names of each model."""
    if not isinstance(data, Mapping) or is_table(data):
        return [data] * len(models)
    keys, table, entries = list(data), position_table(list(data)), []
    for names in map(_names, models):
        # A groupby of Polars, or of a list of one key, names its groups by tuples of one.
        if not (
            found := [table[n] for n in map(comparable, (names, *names, names[:1])) if n in table]
        ):
            raise ValueError(f"data lacks the model {names[0] if len(names) == 1 else names!r}")
        entries.append(data[keys[found[0]]])
    return entries


def _own_samples(model: Model, data: Any) -> Any:
    """Of data that may be a whole batch's, the part that has the names of this one model."""
    picked = model._header.picked
    if is_table(data):  # whose columns may have the names of any axis
        own = (a for a in picked if a.kind != "label" or a.labels.item() in columns_of(data))
        picked = tuple(a if a.kind == "group" else a._replace(kind="column") for a in own)
    return part_named("data", as_one_array("data", data), picked)


def _samples_of_each(batch: Model, models: list[Model], data: Any) -> list[Any]:
    shape, is_mapping = batch._batch, isinstance(data, Mapping) and not is_table(data)
    if not is_mapping and any(a.kind == "group" and len(a.labels) > 1 for a in batch._header.axes):
        raise ValueError(
            "data must be a mapping from each group to its samples, such as "
            "dict(list(x.groupby(keys)))"
        )
    parts = list(map(_own_samples, models, _own_entries(models, data)))
    for a, axis in enumerate(batch._header.axes):  # a dimension without labels goes by position
        if axis.name in getattr(parts[0], "dims", ()):
            parts = [
                part[{axis.name: i[a]}] for part, i in zip(parts, np.ndindex(shape), strict=True)
            ]
    if is_mapping or len(axes_of(parts[0])) < len(axes_of(as_one_array("data", data))):
        return parts
    values = as_operand("data", data).floats()
    if values.ndim == 1 and (not isinstance(batch, Fit) or len(models) == 1):
        return parts  # they are rival models of the same samples
    comes_first, comes_last = (
        values.shape[: len(shape)] == shape,
        values.shape[-len(shape) :] == shape,
    )
    if comes_first == comes_last or values.ndim == len(shape):
        raise ValueError(
            f"data has shape {values.shape}, which does not say which samples go with each model "
            f"of a batch of shape {shape}. Pass them with the batch's axes first or last, as a "
            "table, or as a mapping from each model's name"
        )
    return list(
        values.reshape(len(models), -1) if comes_first else values.reshape(-1, len(models)).T
    )


def _new_grid(batch: tuple[int, ...]) -> Array:
    count = math.prod(batch)
    is_table = len(batch) == 2 and count > 1 and max(batch) <= 12  # such as the wells of a plate
    n_columns = batch[1] if is_table else count if count <= 3 else math.ceil(math.sqrt(count))
    n_rows = math.ceil(count / n_columns)
    size = n_columns * _PANEL_INCHES[0], n_rows * _PANEL_INCHES[1] + 0.4
    figure = pyplot().figure(figsize=size, layout="constrained")
    return np.array([figure.add_subplot(n_rows, n_columns, i + 1) for i in range(count)])


def titles_of(models: Sequence[Stored], batch: tuple[int, ...]) -> list[str]:
    """Their names, and their positions unless the names tell them apart."""
    names = [n[0] if len(n) == 1 and isinstance(n[0], tuple) else n for n in map(_names, models)]
    if len(set(names)) < len(names) or not names[0]:
        names = [(*n, subscript(i)) for n, i in zip(names, np.ndindex(batch), strict=True)]
    return [literal(", ".join(map(str, name))) for name in names]


def _draw_panel(model: Model, data: Any, ax: Any, title: str) -> None:
    reason = why_not_drawable(model)
    is_sound = bool(model._separated) and not reason
    note = error_text(model, " ") if is_sound else "not separated"
    if reason:
        ax.set(xticks=[], yticks=[], frame_on=False)
        ax.text(0.5, 0.5, f"the model {reason}", ha="center", transform=ax.transAxes, color="0.4")
    else:
        draw(model, data, ax, is_panel=True)
        ax.set_ylabel("")
        ax.set_xlabel("" if model.transform is None else ax.get_xlabel(), fontsize="small")
        ax.tick_params(labelsize="small")
    colour = {} if is_sound else {"color": _WARNING_COLOUR, "fontweight": "bold"}
    ax.set_title(f"{title}\n{note}", fontsize="medium", **colour)


def given_axes(given: Any, count: int, hint: str = "") -> Array | None:
    """So many of a caller's, if there are any."""
    if given is None:
        return None
    if not all(hasattr(ax, "stairs") for ax in np.ravel(given)[:1]):
        raise TypeError(f"ax is {brief(given)} and must be matplotlib's axes{hint}")
    if np.size(given) < count:
        raise ValueError(f"ax holds {np.size(given)} axes, but there are {count} panels to draw")
    return np.ravel(given)[:count]


def plot(batch: Model, data: Any, given: Any, is_map: bool) -> Any:
    """Returns the axes: a map's one, or those of the panels in the batch shape."""
    count = batch._rows.size
    hint = ". plot takes the samples alone, without their labels"
    axes = given_axes(given, 1 if is_map else count, hint)
    if is_map and (data is None or not batch._batch):
        raise ValueError("kind='map' draws the histograms of a batch: it needs a batch, and data")
    if not batch._batch:
        return plot_one(batch, _own_samples(batch, *_own_entries([batch], data)), given)
    if not count or (count > _MOST_PANELS and not is_map):
        raise ValueError(
            f"plot draws from one model to {_MOST_PANELS}, not a batch of shape {batch._batch}: "
            "index it, or pass kind='map'"
        )
    models = [batch.iloc[index] for index in np.ndindex(batch._batch)]
    samples = [None] * count if data is None else _samples_of_each(batch, models, data)
    titles = titles_of(models, batch._batch)
    if is_map:
        return draw_map(batch, samples, titles, None if axes is None else axes[0])
    axes = _new_grid(batch._batch) if axes is None else axes
    for panel in zip(models, samples, axes, titles, strict=True):
        _draw_panel(*panel)
    if given is None and batch._n_classes <= MOST_NAMED:
        entries = {
            label: handle
            for ax in axes
            for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
        }
        style = {"loc": "outside lower center", "ncols": 2 * len(axes)}
        add_legend(axes[0].figure, entries.values(), entries.keys(), **style)
    return axes.reshape(batch._batch)
