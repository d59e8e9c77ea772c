"""How a batch of models is held and indexed."""

import inspect
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np

from .._forks import cached_property
from .._inputs.axes import UNNAMED, Axis
from .._inputs.labels import comparable, position_table
from .._types import FLOAT64, Array, Results, Shape
from .indexing import by_position, indexed

# Declares an array that every model of a type has, in the batch shape and perhaps with more axes.
Field: TypeAlias = Array


def frozen(array: Array) -> Array:
    array.setflags(False)  # type: ignore[call-arg]  # write; by keyword it takes twice as long
    return array


class Header(NamedTuple):
    """What a batch has besides its fields."""

    axes: tuple[Axis, ...] = ()
    labels: Array | None = None  # of the classes
    dtype: np.dtype[Any] = FLOAT64  # of results
    picked: tuple[Axis, ...] = ()  # the axes that indexing dropped, each with its one label


class _Positions:
    def __init__(self, select: Callable[[Any], Any]) -> None:
        self.select = select

    def __getitem__(self, index: Any) -> Any:
        return self.select(index)


class Stored:
    """Immutable arrays that are indexed together. Each subtype declares its own."""

    _FIELDS: ClassVar[tuple[str, ...]] = ()  # each is the attribute of that name after a "_"
    _header: Header
    _batch: Shape
    _flat: Results  # the fields as the kernels read them, with a row for each model

    def __init_subclass__(cls) -> None:
        for attribute, kind in inspect.get_annotations(cls).items():
            if kind == "Field":
                cls._FIELDS += (name := attribute[1:],)
                setattr(cls, attribute, field := cached_property(partial(cls._shaped, name=name)))
                field.name = attribute

    def _shaped(self, name: str) -> Array:
        rows = self._flat[name]
        return frozen(rows.reshape(self._batch + rows.shape[1:]))

    def _assign(self, header: Header, batch: Shape, flat: Results) -> Self:
        vars(self).update(_header=header, _batch=batch, _flat=flat)
        return self

    def _assign_shaped(self, header: Header, arrays: Mapping[str, Array]) -> Self:
        """From fields in the batch shape, for which the header has the axes."""
        ndim, flat = len(header.axes), {}
        for name in self._FIELDS:
            batch, row = arrays[name].shape[:ndim], arrays[name].shape[ndim:]
            flat[name] = np.ascontiguousarray(arrays[name].reshape(math.prod(batch), *row))
        return self._assign(header, batch, flat)

    @property
    def _arrays(self) -> Results:
        return {name: self._shaped(name) for name in self._FIELDS}

    def _with(self, arrays: Results, **header: Any) -> Self:
        other = object.__new__(type(self))
        return other._assign_shaped(self._header._replace(**header), self._arrays | arrays)

    def __setattr__(self, *_: object) -> None:
        raise AttributeError("a result is immutable; replace() makes a changed copy of a model")

    __delattr__ = __setattr__

    @cached_property
    def _rows(self) -> Array:
        return np.arange(math.prod(self._batch)).reshape(self._batch)

    def _take(self, rows: Any, axes: Sequence[Axis] = (), picked: Sequence[Axis] = ()) -> Self:
        """The models at these flat positions, as a batch of that shape with these last axes."""
        rows = np.asarray(rows)
        header = self._header._replace(
            axes=(UNNAMED,) * (rows.ndim - len(axes)) + tuple(axes),
            picked=(*self._header.picked, *picked),
        )
        flat = {name: self._flat[name].take(rows.ravel(), 0) for name in self._FIELDS}
        return object.__new__(type(self))._assign(header, rows.shape, flat)

    def _broadcast(self, batch: Shape) -> Self:
        if batch == self._batch:
            return self
        axes = map(Axis.kept, self._header.axes, batch[len(batch) - len(self._batch) :])
        return self._take(np.broadcast_to(self._rows, batch), list(axes))

    @cached_property
    def _positions(self) -> list[dict[Any, int] | None]:
        return [None if a.labels is None else position_table(a.labels) for a in self._header.axes]

    def _select(self, index: Any, tables: Sequence[Any] = ()) -> Self:
        axes = self._header.axes
        items = by_position(index, axes, tables or [None] * len(axes))
        return self._take(self._rows[tuple(items)], *indexed(items, axes) or ())

    def __getitem__(self, index: Any) -> Self:
        """Index the batch: by name along an axis that has names, and otherwise by position.

        Several names go in a list, and each axis takes its own, as in ``model["plate 3", "IgG"]``.
        Slices and plain masks go by position, and labelled masks by name. An index that mixes
        axes, such as a mask of two, drops their names.
        """
        return self._select(index, self._positions)

    @property
    def iloc(self) -> _Positions:
        """Index the batch by position, as in ``model.iloc[model.auc.argmax()]``."""
        return _Positions(self._select)

    def __contains__(self, name: object) -> bool:
        """Whether a model along the first axis has this name."""
        table = next(iter(self._positions), None) or {}
        return isinstance(name, Hashable) and comparable(name) in table

    def __iter__(self) -> Iterator[Self]:
        if not self._batch:
            raise TypeError("this is one model, with no batch to go through")
        return map(self._select, range(self._batch[0]))
