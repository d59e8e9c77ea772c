"""How a batch of models is stored, pickled and indexed."""

import datetime
import math
import operator
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Literal, NamedTuple, Self, SupportsIndex, TypeAlias

import numpy as np

from .._forks import cached_property
from .._math.transforms import Scale
from .._types import FLOAT64, Array, Floats, Regions, Shape
from .classifier import Classifier
from .indexing import Lookup, batch_index, lookup_of
from .names import Names
from .rules import Tables
from .scales import name_of
from .stored import MODEL_FORMAT, loading, restored_model

_FIELDS = "arrays", "labels", "dtype", "names", "kind"

Kind: TypeAlias = Literal["labelled", "mixture"]

# The type that restores a model of each stored kind. The module that defines a type enters it here.
STORED_TYPES: dict[Kind | None, type["ModelBatch"]] = {}


def frozen(array: Array) -> Array:
    array.setflags(False)  # type: ignore[call-arg]  # write; by keyword it takes twice as long
    return array


def _stored(array: Array) -> Array:
    """As the kernels read it. Indexing leaves views, and Dask may leave it unaligned."""
    flags = array.flags
    return frozen(array if flags.c_contiguous and flags.aligned else array.copy())


class _Folded(NamedTuple):
    """Unpickles as the time itself, whose `fold` pickle's protocols below 4 would drop."""

    time: datetime.datetime

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.methodcaller("replace", fold=1), (self.time,)


def _keeping_folds(value: Any) -> Any:
    """A state in which the two times of a repeated hour stay apart under any protocol."""
    if type(value) is dict:
        return {name: _keeping_folds(item) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_keeping_folds, value))
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.frompyfunc(_keeping_folds, 1, 1)(value, out=np.empty_like(value))
    return _Folded(value) if type(value) is datetime.datetime and value.fold else value


class ModelBatch:
    """Named, immutable arrays that are indexed together."""

    # The whole state. Each array has the batch shape, and perhaps more axes after it. The prior is
    # kept as given, since normalising rounds it and can underflow.
    _arrays: dict[str, Array]
    _labels: Array | None
    _dtype: np.dtype[Any]
    _names: tuple[Names, ...]
    _kind: Kind | None  # of a Fit

    def _assign(
        self,
        *,
        arrays: dict[str, Array],
        labels: Array | None,
        dtype: Any,
        names: Iterable[Names],
        kind: Kind | None = None,
    ) -> None:
        vars(self).update(
            _arrays={name: _stored(array) for name, array in arrays.items()},
            _labels=None if labels is None else frozen(labels),
            _dtype=np.dtype(dtype),
            _names=tuple(names),
            _kind=kind,
        )

    def _assign_one(self, arrays: dict[str, Array]) -> None:
        """One float64 model with no name, from arrays that are already contiguous and frozen."""
        vars(self).update(_arrays=arrays, _labels=None, _dtype=FLOAT64, _names=(), _kind=None)

    def _state(self) -> dict[str, Any]:
        return {name: vars(self)[f"_{name}"] for name in _FIELDS}

    def __getstate__(self) -> dict[str, Any]:
        plain = {"dtype": self._dtype.name, "names": [each._asdict() for each in self._names]}
        return {"version": MODEL_FORMAT} | self._state() | plain

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        usual: Any = super().__reduce_ex__(protocol)
        create, arguments, state = usual[:3]
        return create, arguments, _keeping_folds(state) if int(protocol) < 4 else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        with loading(type(self).__name__, state, MODEL_FORMAT):
            fields = restored_model(state)
            self._assign(**{name: fields[name] for name in _FIELDS})

    def _with(self, **changes: Any) -> Self:
        other = object.__new__(type(self))
        other._assign(**self._state() | changes)
        return other

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable; replace() makes a changed copy")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    @property
    def mu(self) -> Floats:
        """The means, on the scale of `transform`."""
        return self._shown(self._arrays["mu"])

    @property
    def sigma(self) -> Floats:
        """The standard deviations, on the scale of `transform`."""
        return self._shown(self._arrays["sigma"])

    @property
    def prior(self) -> Floats:
        """The priors, which sum to 1."""
        return self._prior.view()

    @cached_property
    def _prior(self) -> Floats:
        weights = self._arrays["prior"]
        with np.errstate(under="ignore"):  # scaling by a power of two keeps the sum finite
            scaled = np.ldexp(weights, -np.frexp(weights.max(axis=-1, keepdims=True))[1])
            return frozen(self._in_dtype(scaled / scaled.sum(axis=-1, keepdims=True)))

    @property
    def cost(self) -> Floats:
        """The cost of misclassifying a member of each class."""
        return self._shown(self._arrays["cost"])

    @property
    def labels(self) -> Array | None:
        """The names of the classes, if they have any."""
        return None if self._labels is None else self._labels.view()

    @property
    def transform(self) -> Any:
        """The scale on which the classes are Gaussian; an array of them if the models differ."""
        return name_of(self._scale, self._batch)

    @property
    def _batch(self) -> Shape:
        return tuple(self._arrays["mu"].shape[:-1])

    @property
    def _has_groups(self) -> bool:
        """Whether they run along an axis of the batch."""
        return any(each.by and each.axis is not None for each in self._names)

    @cached_property
    def _lookups(self) -> dict[int, Lookup]:
        """For each axis of the batch that has names. Groups come first, and hide any others."""
        named = [each for each in reversed(self._names) if each.keys is not None]
        return {each.axis: lookup_of(each) for each in named if each.axis is not None}

    @property
    def _n_classes(self) -> int:
        return int(self._arrays["mu"].shape[-1])

    @cached_property
    def _tables(self) -> Tables:
        return Tables(*(self._arrays[name].reshape(-1, self._n_classes) for name in Tables._fields))

    @property
    def _scale(self) -> Scale | None:
        """With a row for each model. Linear models hold no such arrays."""
        if "transform" not in self._arrays:
            return None
        return Scale(self._arrays["transform"].ravel(), self._arrays["cofactor"].ravel())

    @cached_property
    def _classifier(self) -> Classifier:
        flagged = self._rows_with("one_cut"), self._rows_with("counts")
        cuts = self._arrays["cut"].reshape(-1, 1) if "cut" in self._arrays else None
        return Classifier(self._tables, self._dtype, self._scale, *flagged, cuts)

    def _regions(self) -> Regions:
        return Regions(*map(self._per_model, self._classifier.regions()))

    def _rule(self, cuts: Array | None) -> Regions:
        """That of cuts in the data's units, or the default."""
        is_kept = cuts is None and not self._batch  # a batch's could be larger than the batch
        return self._default_rule if is_kept else self._classifier.rule(cuts)

    @cached_property
    def _default_rule(self) -> Regions:
        return self._classifier.regions()

    def _error_rate(self) -> Any:
        """The fraction misclassified, without the K x K table of `confusion`."""
        return (self.prior * self._per_model(self._classifier.missed())).sum(axis=-1)

    def _rows_with(self, flag: str) -> Array | None:
        """None if there are none. A batch need not store a flag that is never set."""
        is_set = flag in self._arrays and self._arrays[flag].any()
        return np.flatnonzero(self._arrays[flag]) if is_set else None

    @property
    def _class_labels(self) -> Array:
        """Classes without labels are called 0, 1, ..."""
        return np.arange(self._n_classes) if self._labels is None else self._labels

    def _in_dtype(self, values: Array) -> Array:
        with np.errstate(over="ignore", under="ignore"):
            return values.astype(self._dtype, copy=False)

    def _shown(self, stored: Array) -> Array:
        """A caller only ever gets a view, since even a read-only array lets its shape be set."""
        return frozen(self._in_dtype(stored)).view()

    def _per_model(self, rows: Array) -> Any:
        """Results with a row for each model, in the batch shape."""
        rows = self._in_dtype(rows) if rows.dtype == FLOAT64 else rows
        return rows.reshape(self._batch + rows.shape[1:])[()]

    def _take(self, rows: Any) -> Self:
        """The models with these rows in the tables, as a batch of the shape of `rows`."""
        ndim, count = len(self._batch), math.prod(self._batch)
        flat = {name: a.reshape(count, *a.shape[ndim:]) for name, a in self._arrays.items()}
        rows = np.asarray(rows)
        return self._with(
            arrays={name: a[rows, ...] for name, a in flat.items()},
            names=[each.of_rows(self._batch, rows) for each in self._names],
        )

    @cached_property
    def _rows(self) -> Array:
        return np.arange(math.prod(self._batch)).reshape(self._batch)

    def _broadcast(self, batch: Shape) -> Self:
        return self if batch == self._batch else self._take(np.broadcast_to(self._rows, batch))

    def __getitem__(self, index: Any) -> Self:
        """Index the batch, by position or by its models' names.

        A name may be a string, a float, a timestamp or a tuple, and several go in a list. Each axis
        takes its own, as in ``model["plate 3", "IgG"]``.

        An integer is a position, except among groups whose keys are or begin with numbers, where it
        is a key. Slices, plain masks and iteration go by position, so the best group is
        ``list(model)[model.auc.argmax()]``. A labelled mask goes by name.
        """
        index = batch_index(index, self._lookups, len(self._batch), type(self).__name__)
        if not self._batch and not isinstance(index, tuple | None | type(...)):
            raise IndexError(f"this {type(self).__name__} is one model, with no batch to index")
        return self._take(self._rows[index])

    def __contains__(self, name: object) -> bool:
        """Whether a model along the first axis has this name."""
        return isinstance(name, Hashable) and 0 in self._lookups and self._lookups[0].has(name)

    def __iter__(self) -> Iterator[Self]:
        if not self._batch:
            raise TypeError(f"this {type(self).__name__} is one model, with no batch to go through")
        return map(self._take, self._rows)
