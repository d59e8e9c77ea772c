"""Samples as a model takes them: in the order of its batch, and each with its group."""

from typing import Any

import numpy as np

from .._inputs import frames
from .._inputs.arrays import as_operand
from .._inputs.axes import Axis, numbered, sample_axes
from .._inputs.dask import as_dask_array
from .._inputs.factorize import recoded
from .._inputs.groups import groups_of
from .._inputs.labels import REPEATED, locate
from .._inputs.libraries import as_one_array, is_lazy, is_sparse, is_table, library_of
from .._inputs.matching import part_named, samples_like, spelled_like
from .._inputs.pairing import paired
from .._types import Array, AxisLike
from .storage import Header


def require_by(header: Header) -> None:
    """Without `by` or `axis`, samples as many as the groups would each get one of them."""
    if any(each.kind == "group" for each in header.axes):
        raise ValueError(
            "this is a fit of groups: pass by= to give each sample to its own group, or axis= to "
            "say which axes of x hold samples for every group"
        )


def group_rows(header: Header, groups: Axis) -> Array:
    """Where each of these groups lies along the first axis of the batch, or -1."""
    own = next(iter(header.axes), Axis())
    if own.labels is None or own.kind == "column":
        raise ValueError(
            "by needs a batch with named groups along its first axis, as a fit with by= gives. "
            "The model of one group takes its samples without by"
        )
    labels = spelled_like(own, groups)
    if labels is groups.labels and max(len(own.titles), 1) != len(groups.titles):
        raise ValueError(
            f"by must hold as many keys as each group has, {len(own.titles)}, not "
            f"{len(groups.titles)}"
        )
    if REPEATED in (rows := locate(own.labels, labels)):
        raise ValueError("by needs each group once, but this batch has one more than once")
    return rows


def own_column(header: Header, x: Any) -> Any:
    """The fit of one column of a table takes that column."""
    columns = [each for each in header.picked if each.kind == "column"]
    return part_named("x", x, columns) if columns else x


def samples_for(header: Header, x: Any, axis: AxisLike, by: Any) -> tuple[Any, AxisLike, Any]:
    """The samples, the axes that hold them, and each one's group or -1 if they have keys."""
    if by is None:
        x = own_column(header, as_one_array("x", x))
        if axis is None and header.axes and np.ndim(x):
            require_by(header)
        return *samples_like(x, axis, header.axes), None

    leads = axis is None  # then the keys run along the first axes

    def select(samples: Any) -> Any:
        nonlocal axis
        samples, axis = samples_like(own_column(header, samples), axis, header.axes[1:])
        return samples

    given = paired(0 if leads and is_table(x) else axis, by, select, x=x)
    x = given.arguments["x"]
    x = x if is_sparse(x) else as_dask_array("x", x) if is_lazy(x) else as_operand("x", x)
    shape = getattr(x, "shape", None) or x.values.shape
    labels, _, codes = groups_of(given.keys, shape, sample_axes(axis, len(shape)), leads)
    return x, axis, recoded(codes, group_rows(header, Axis(None, labels, "group", given.titles)))


def labelled_classes(header: Header, classes: Any, x: Any, axis: AxisLike, by: Any) -> Any:
    """With the index and the columns of x, if that is a pandas table that was taken by name."""
    if library_of(x) != "pandas" or x.ndim != 2:
        return classes
    axes = header.axes[by is not None :]
    columns = [frames.along(a) for a in (*axes, *header.picked) if a.kind == "column"]
    is_by_row = 1 not in sample_axes(numbered(axis or 0, x), 2)
    if not (columns and is_by_row and classes.ndim == 1 + len(axes) <= 2):
        return classes
    return frames.labelled(classes, [x.index, *columns][: classes.ndim], *columns[0][:1])
