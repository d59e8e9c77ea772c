"""The picture of a batch: a titled panel for each model."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._inputs.arrays import as_operand
from .._inputs.faults import subscript
from .._inputs.identity import comparable
from .._inputs.labels import axis_labels
from .._inputs.libraries import as_one_array
from .._types import Array
from .plot import MOST_NAMED, add_legend, draw, error_text, literal, pyplot, why_not_drawable
from .samples import own_samples
from .storage import ModelBatch

_MOST_PANELS = 100  # a plate has 96 wells
_PANEL_INCHES = 3.0, 2.0
_WARNING_COLOUR = "#B2182B"


def _name(model: ModelBatch) -> Any:
    """Of one model: a label, a tuple of them, or None."""
    labels = [each.labels.tolist() for each in model._names if each.labels is not None]
    return tuple(labels) if len(labels) > 1 else next(iter(labels), None)


def _from_mapping(model: ModelBatch, data: Mapping[Any, Any]) -> Any:
    """By the model's whole name, or by its group and then its column."""
    groups = [each.labels.tolist() for each in model._names if each.by and each.labels is not None]
    # A groupby of Polars, or of a list of one key, names its groups by tuples of one.
    for name in map(comparable, (_name(model), *groups, tuple(groups))):
        if name in data:
            return own_samples(data[name], model._names)
    raise ValueError(f"data lacks the model {_name(model)!r}")


def _known_shape(labelled: Any) -> list[int]:
    """A Dask table does not know its length."""
    return [length for length in labelled.shape if isinstance(length, int)]


def _samples_of_each(batch: ModelBatch, models: list[ModelBatch], data: Any) -> list[Any]:
    if data is None:
        return [None] * len(models)
    if isinstance(data, Mapping) and not axis_labels(data):
        data = {comparable(name): samples for name, samples in data.items()}
        return [_from_mapping(model, data) for model in models]
    if len(models) > 1 and any(each.by and each.codes.size > 1 for each in batch._names):
        raise ValueError(
            "data must be a mapping from each group to its samples, such as "
            "dict(list(x.groupby(keys)))"
        )
    shape = batch._batch
    if batch._names and axis_labels(whole := as_one_array("data", data)):
        parts = [own_samples(data, model._names) for model in models]
        if _known_shape(parts[0]) != _known_shape(whole):
            return parts
    values = as_operand("data", data).floats()
    if values.ndim == 1 and (batch._kind is None or len(models) == 1):
        return [values] * len(models)  # they are rival models of the same samples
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


def _titles(models: list[ModelBatch], batch: tuple[int, ...]) -> list[str]:
    """Their names, and their positions unless the names tell them apart."""
    names = [() if n is None else n if isinstance(n, tuple) else (n,) for n in map(_name, models)]
    if len(set(names)) < len(names) or not names[0]:
        names = [(*n, subscript(i)) for n, i in zip(names, np.ndindex(batch), strict=True)]
    return [literal(", ".join(map(str, name))) for name in names]


def _draw_panel(model: ModelBatch, data: Any, ax: Any, title: str) -> None:
    reason = why_not_drawable(model)
    is_sound = bool(getattr(model, "separated", not reason))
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


def plot_grid(batch: ModelBatch, data: Any, given: Any) -> Array:
    """Returns the axes, in the batch shape."""
    count = batch._rows.size
    if not 1 <= count <= _MOST_PANELS:
        raise ValueError(
            f"plot draws from one model to {_MOST_PANELS}, not a batch of shape {batch._batch}: "
            "index it"
        )
    if given is not None and np.size(given) < count:
        raise ValueError(f"ax holds {np.size(given)} axes, but there are {count} models to draw")
    models = [batch._take(row) for row in range(count)]
    samples = _samples_of_each(batch, models, data)
    axes = _new_grid(batch._batch) if given is None else np.ravel(given)[:count]
    for panel in zip(models, samples, axes, _titles(models, batch._batch), strict=True):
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
