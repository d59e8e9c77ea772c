"""What pickles and dictionaries hold: its earlier formats, and whether it is whole.

It comes from outside, so nothing may read it before its shapes and indices have been checked.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._inputs.labels import label_array
from .._math.criteria import bic, n_parameters
from .._math.information import packed, packed_sizes
from .._math.transforms import NAMES
from .._types import MAX_CLASSES, Array, Shape, Sketches
from .names import Names

MODEL_FORMAT, SKETCH_FORMAT = 3, 1

State = dict[str, Any]


@contextlib.contextmanager
def loading(kind: str, state: State, newest: int) -> Iterator[None]:
    """Gives one error for whatever is missing from the state, or of the wrong type or size."""
    version = state.get("version") if isinstance(state, dict) else None
    if isinstance(version, int | float) and version > newest:
        raise ValueError(
            f"this {kind} was stored in format {version} by a later cgbthresh; this one reads up "
            f"to format {newest}"
        )
    try:
        require(version in range(1, newest + 1), "it names no format")
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"this stored {kind} is damaged: {reason}") from error


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def restored(name: str, stored: Any, dtype: Any, shape: Shape) -> Array:
    """A copy as the core reads it: aligned, and in this processor's byte order and integers."""
    array = np.asarray(stored)
    require(array.shape == shape, f"{name} has shape {array.shape}, and not {shape}")
    require(array.dtype.kind == np.dtype(dtype).kind, f"{name} has dtype {array.dtype}")
    return array.astype(dtype, order="C")


def _are_below(indices: Array, stop: int) -> bool:
    return bool(((indices >= 0) & (indices < stop)).all())


def restored_names(stored: list[State], batch: Shape) -> tuple[Names, ...]:
    names = []
    for each in (Names(**fields) for fields in stored):
        codes = restored("the codes of its names", each.codes, np.intp, np.shape(each.codes))
        require(np.broadcast_shapes(codes.shape, batch) == batch, "its names are not its batch's")
        require(each.axis is None or each.axis in range(len(batch)), "its names have no axis")
        if each.keys is not None:
            require(each.keys.ndim == 1 and _are_below(codes, len(each.keys)), "a name is missing")
        names.append(each._replace(codes=codes))
    return tuple(names)


# Sketch


def restored_sketches(stored: State, count: int) -> Sketches:
    """Of so many problems."""
    size = len(stored["values"])
    layouts: dict[str, tuple[Any, Shape]] = {
        **dict.fromkeys(("values", "weights"), (float, (size,))),
        "lengths": (np.intp, (count,)),
        **dict.fromkeys(("n_samples", "step"), (float, (count,))),
        **dict.fromkeys(("are_whole", "has_fractions", "is_pooled"), (bool, (count,))),
    }
    found = Sketches(**{name: restored(name, stored[name], *own) for name, own in layouts.items()})
    adds_up = _are_below(found.lengths, size + 1) and found.lengths.sum(dtype=np.int64) == size
    require(adds_up, f"its lengths do not add up to its {size} values")
    require(np.isfinite(found.values).all(), "a value is not finite")
    require((found.weights > 0).all(), "a weight is not positive")
    return found


# Classes and Fit

_FLAGS = (
    "classes_are_known",
    "converged",
    "counts",
    "distinct",
    "equal_sigma",
    "has_size",
    "one_cut",
    "only_describes",
    "prior_is_known",
    "separated",
)


def _from_format_1(state: State) -> State:
    """It held each model's column name among the arrays, nothing that says a Fit's kind, and
    the BIC of one class where the verdict now stands."""
    arrays, names = dict(state["arrays"]), []
    if (columns := arrays.pop("columns", None)) is not None:
        keys, codes = label_array(columns.ravel().tolist()), np.arange(columns.size)
        flat = Names(None, keys, codes, 0, of_columns=True)
        names.append(flat.of_rows(codes.shape, codes.reshape(columns.shape))._asdict())
    kind = "mixture" if "information" in arrays else "labelled" if "n" in arrays else None
    if kind:
        count = n_parameters(arrays["mu"].shape[-1], arrays["equal_sigma"])
        own = bic(arrays["log_likelihood"], count, arrays["n"].sum(axis=-1))
        arrays["distinct"] = np.asarray(own < arrays.pop("rival_bic"))
        arrays["has_size"] = np.ones(own.shape, bool)
    return state | {"arrays": arrays, "names": names, "kind": kind}


def _from_format_2(state: State) -> State:
    """It held whole information matrices, and perhaps arrays that nothing reads."""
    known = _layouts(state["arrays"]["mu"].shape[-1])
    arrays = {name: array for name, array in state["arrays"].items() if name in known}
    if "information" in arrays:
        arrays |= packed(arrays["information"])
    return state | {"arrays": arrays}


def _layouts(n_classes: int) -> dict[str, tuple[Any, Shape]]:
    """The dtype of each array that a batch may have, and its shape for one model."""
    return {
        **dict.fromkeys(("mu", "sigma", "prior", "cost", "n"), (float, (n_classes,))),
        **dict.fromkeys(("cofactor", "confidence", "cut", "log_likelihood", "step"), (float, ())),
        **dict.fromkeys(_FLAGS, (bool, ())),
        "curvatures": (float, (n_classes, 3)),
        "limits": (float, (2,)),
        "is_free": (bool, (3 * n_classes,)),
        "information": (object, ()),
        "transform": (np.int8, ()),
    }


def _restored_arrays(stored: State) -> dict[str, Array]:
    batch, n_classes = stored["mu"].shape[:-1], stored["mu"].shape[-1]
    require(2 <= n_classes <= MAX_CLASSES, f"it has {n_classes} classes")
    layouts, arrays = _layouts(n_classes), {}
    for name in dict.fromkeys([*stored, "sigma", "prior", "cost"]):
        require(name in layouts, f"it has an unknown array {name!r}")
        dtype, own = layouts[name]
        arrays[name] = restored(name, stored[name], dtype, batch + own)
    if "transform" in arrays:
        require(_are_below(arrays["transform"], len(NAMES)), "its transform is unknown")
    if "information" in arrays:
        sizes = list(map(len, arrays["information"].flat))
        require(sizes == packed_sizes(arrays["is_free"]).ravel().tolist(), "it lacks information")
    return arrays


def restored_model(state: State) -> State:
    """The fields of a batch of models, from a state in any format."""
    for convert in (_from_format_1, _from_format_2)[int(state["version"]) - 1 :]:
        state = convert(state)
    arrays, labels = _restored_arrays(state["arrays"]), state["labels"]
    *batch, n_classes = arrays["mu"].shape
    require(labels is None or labels.shape == (n_classes,), "its labels are not its classes'")
    return state | {"arrays": arrays, "names": restored_names(state["names"], tuple(batch))}
