"""How a batch of models is held and indexed."""

import inspect
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np

from .._forks import cached_property
from .._inputs.axes import UNNAMED, Axis
from .._inputs.labels import comparable, position_table
from .._types import FLOAT64, Array, Shape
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

    _FIELDS: ClassVar[dict[str, str]] = {}  # for the name of each, its attribute
    _header: Header = Header()

    def __init_subclass__(cls) -> None:
        own = inspect.get_annotations(cls).items()
        cls._FIELDS = cls._FIELDS | {name[1:]: name for name, kind in own if kind == "Field"}

    def _assign(self, header: Header, arrays: Mapping[str, Array]) -> Self:
        state = vars(self)
        state["_header"] = header
        for name, attribute in self._FIELDS.items():
            # As the kernels read it, though it be a view or come from Dask.
            state[attribute] = frozen(a if (a := arrays[name]).flags.carray else a.copy())
        return self

    @property
    def _arrays(self) -> dict[str, Array]:
        return {name: getattr(self, attribute) for name, attribute in self._FIELDS.items()}

    def _flat(self, name: str) -> Array:
        """A field with a row for each model."""
        array: Array = getattr(self, "_" + name)
        return array.reshape(math.prod(self._batch), *array.shape[len(self._batch) :])

    def _with(self, arrays: Mapping[str, Array], **header: Any) -> Self:
        other = object.__new__(type(self))
        return other._assign(self._header._replace(**header), self._arrays | dict(arrays))

    def __setattr__(self, *_: object) -> None:
        raise AttributeError("a result is immutable; replace() makes a changed copy of a model")

    __delattr__ = __setattr__

    @property
    def _batch(self) -> Shape:
        raise NotImplementedError

    @cached_property
    def _rows(self) -> Array:
        return np.arange(math.prod(self._batch)).reshape(self._batch)

    def _take(self, rows: Any, axes: Sequence[Axis] = (), picked: Sequence[Axis] = ()) -> Self:
        """The models at these flat positions, as a batch of that shape with these last axes."""
        rows = np.asarray(rows)
        return self._with(
            {name: self._flat(name)[rows, ...] for name in self._FIELDS},
            axes=(UNNAMED,) * (rows.ndim - len(axes)) + tuple(axes),
            picked=(*self._header.picked, *picked),
        )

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
