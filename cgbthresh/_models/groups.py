"""Samples with keys, each of which meets the models of its own group."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._inputs.align import has_repeats, position_table
from .._inputs.axes import sample_axes
from .._inputs.keys import find_groups, order_of_parts, titles_of
from .._inputs.labels import axis_labels
from .._inputs.libraries import as_one_array
from .._inputs.pairing import paired
from .._types import Axis, Shape
from .names import Names
from .samples import samples_like, shape_of, sized


class Grouping(NamedTuple):
    """A batch as groups along its first axis, and the smaller batch that each group has."""

    table: dict[Any, int]  # the position of each group
    n_keys: int | None  # that a sample needs, if that is known
    titles: tuple[str | None, ...]  # what those keys called themselves in the fit
    names: list[Names]
    batch: Shape

    def codes(self, keys: Mapping[str, Any], shape: Shape, axis: Axis) -> Any:
        """Each sample's group or -1, with the axes of an x of this shape; lazy if a key is.

        Without `axis`, the keys run along the first axes of x.
        """
        axes, leads = sample_axes(axis, len(shape)), axis is None
        if self.n_keys not in (None, len(keys)):
            raise ValueError(
                f"by must hold as many keys as each group has, {self.n_keys}, not {len(keys)}"
            )
        items = list(keys.items())
        keys = dict(items[part] for part in order_of_parts(titles_of(keys), self.titles))
        return find_groups(self.table, keys, shape, axes, leads)


def grouping_of(names: Sequence[Names], batch: Shape) -> Grouping:
    """Any names will do as groups, except those of a table's columns."""
    first = next((each for each in names if each.axis == 0 and not each.of_columns), None)
    if first is None or first.labels is None or not batch[0]:
        raise ValueError(
            "by needs a batch with named groups along its first axis, as a fit with by= gives. "
            "The model of one group takes its samples without by"
        )
    table = position_table(np.broadcast_to(first.labels.ravel(), batch[:1]))
    if has_repeats(table):
        raise ValueError("by needs each group once, but this batch has one more than once")
    inner = [
        each._replace(codes=each.codes[0, ...], axis=each.axis - 1 if each.axis else None)
        for each in names
        if each is not first and (each.codes == each.codes[:1]).all()
    ]
    is_compound = isinstance(first.labels.flat[0], tuple)  # one key may hold tuples too
    n_keys = len(first.by) if len(first.by) > 1 else None if is_compound else 1
    return Grouping(table, n_keys, first.by, inner, batch[1:])


def samples_in_groups(x: Any, axis: Axis, by: Any, grouping: Grouping) -> tuple[Any, Axis, Any]:
    """As `samples_like`, with the group of each."""
    every = tuple(range(max(1, len(axis_labels(as_one_array("x", x))))))
    given = paired(every if axis is None else axis, by, x=x)
    x, keys = given.arguments["x"], given.keys
    x, axis = samples_like(x, given.is_table, axis, grouping.names, grouping.batch)
    x = sized(x)
    return x, axis, grouping.codes(keys, shape_of(x), axis)
