"""How a batch of models is stored, pickled and indexed."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from ._arguments import FLOAT64, Array, Shape
from ._rules import Tables

_STATE_VERSION = 1


def frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array


class ModelBatch:
    """Named, immutable arrays that are indexed together."""

    # The whole state. Each array has the batch shape, and perhaps more axes after it. The prior is
    # kept as given, since normalising rounds it and can underflow.
    _arrays: dict[str, Array]
    _labels: Array | None
    _dtype: np.dtype[Any]

    def _assign(self, *, arrays: dict[str, Array], labels: Array | None, dtype: Any) -> None:
        vars(self).update(
            _arrays={n: frozen(np.require(a, None, ["C", "A"])) for n, a in arrays.items()},
            _labels=None if labels is None else frozen(labels),
            _dtype=np.dtype(dtype),
        )

    def __getstate__(self) -> dict[str, Any]:
        state = {"arrays": self._arrays, "labels": self._labels, "dtype": self._dtype.name}
        return {"version": _STATE_VERSION} | state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _STATE_VERSION:
            raise ValueError(
                f"this {type(self).__name__} was stored in format {state['version']} by a later "
                f"cgbthresh; this one reads up to format {_STATE_VERSION}"
            )
        self._assign(**{name: value for name, value in state.items() if name != "version"})

    def _with(self, **changes: Any) -> Self:
        other = object.__new__(type(self))
        other.__setstate__(self.__getstate__() | changes)
        return other

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable; replace() makes a changed copy")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    @property
    def _batch(self) -> Shape:
        return tuple(self._arrays["mu"].shape[:-1])

    @property
    def _columns(self) -> Array | None:
        """The name of each model, if they were fitted to the columns of a table."""
        return self._arrays.get("columns")

    @property
    def _n_classes(self) -> int:
        return int(self._arrays["mu"].shape[-1])

    @property
    def _tables(self) -> Tables:
        return Tables(*(self._arrays[name].reshape(-1, self._n_classes) for name in Tables._fields))

    def _in_dtype(self, values: Array) -> Array:
        with np.errstate(over="ignore", under="ignore"):
            return values.astype(self._dtype, copy=False)

    def _per_model(self, rows: Array) -> Any:
        """Results with a row for each model, in the batch shape."""
        rows = self._in_dtype(rows) if rows.dtype == FLOAT64 else rows
        return rows.reshape(self._batch + rows.shape[1:])[()]

    def _take(self, rows: Any) -> Self:
        """The models with these rows in the tables, as a batch of the shape of `rows`."""
        ndim, count = len(self._batch), math.prod(self._batch)
        flat = {name: a.reshape(count, *a.shape[ndim:]) for name, a in self._arrays.items()}
        # Without the ellipsis, one row would be the element itself, and a name may be a tuple.
        rows = np.asarray(rows)
        return self._with(arrays={name: a[rows, ...] for name, a in flat.items()})

    @cached_property
    def _rows(self) -> Array:
        return np.arange(math.prod(self._batch)).reshape(self._batch)

    def _broadcast(self, batch: Shape) -> Self:
        return self if batch == self._batch else self._take(np.broadcast_to(self._rows, batch))

    def __getitem__(self, index: Any) -> Self:
        """Index the batch."""
        if not self._batch and not isinstance(index, tuple | None | type(...)):
            raise IndexError(f"this {type(self).__name__} is one model, with no batch to index")
        return self._take(self._rows[index])

    def __iter__(self) -> Iterator[Self]:
        if not self._batch:
            raise TypeError(f"this {type(self).__name__} is one model, with no batch to go through")
        return (self[i] for i in range(self._batch[0]))
