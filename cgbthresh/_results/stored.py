"""What pickles and dictionaries hold: its earlier formats, and whether it is whole.

It comes from outside, so nothing may read it before its shapes and indices have been checked.
"""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._inputs.axes import UNNAMED, Axis
from .._inputs.labels import label_array
from .._math.criteria import LEAST_SEPARATION, bic, n_parameters, separation
from .._math.information import packed, packed_sizes
from .._math.runs import reduce_runs
from .._math.transforms import NAMES
from .._types import MAX_CLASSES, N_ROUNDING, Array, Results, Shape, Sketches
from .rules import thresholds_of
from .storage import Header

MODEL_FORMAT, SKETCH_FORMAT, CUTPOINT_FORMAT = 5, 2, 1
CUTPOINT = "cutpoint"  # as a kind

# Modules that pickles name, and that are gone. All that they held is public.
OLD_MODULES = "cgbthresh._classes", "cgbthresh._rules", "cgbthresh._fitting.result"

State = dict[str, Any]


def refuse_later(kind: str, version: Any, newest: int) -> None:
    if isinstance(version, int | float) and version > newest:
        raise ValueError(
            f"this {kind} was stored in format {version} by a later cgbthresh; this one reads up "
            f"to format {newest}"
        )


@contextlib.contextmanager
def loading(kind: str, state: State, newest: int) -> Iterator[None]:
    """Gives one error for whatever is missing from the state, or of the wrong type or size."""
    refuse_later(kind, version := state.get("version") if isinstance(state, dict) else None, newest)
    try:
        require(version in range(1, newest + 1), "it names no format")
        with np.errstate(all="ignore"):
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


# Names


def axes_state(axes: Sequence[Axis]) -> list[State]:
    return [each._asdict() for each in axes]


def _restored_axes(stored: list[State], shape: Shape) -> tuple[Axis, ...]:
    axes = tuple(Axis(**fields) for fields in stored)
    for axis, length in zip(axes, shape, strict=True):
        require(axis.labels is None or axis.labels.shape == (length,), "a name is missing")
    return axes


def _axes_of_names(names: list[State], shape: Shape) -> State:
    """Before axes, each model had a code for each set of names. One that all shared is picked."""
    axes, picked = [UNNAMED] * len(shape), []
    for each in names:
        kind = "group" if each.get("by") else "column" if each["of_columns"] else "label"
        codes, place = np.broadcast_to(each["codes"], shape).ravel(), each["axis"]
        labels = None if each["keys"] is None else label_array(each["keys"])
        titles = each.get("by") or [each["dim"]]
        if (
            labels is not None
            and type(first := next(iter(labels), 0)) is tuple
            and len(titles) == 1
        ):
            titles = [None] * len(first)  # the levels of a stacked dimension
        axis = Axis(each["dim"], labels, kind, tuple(titles))  # type: ignore[arg-type]
        if place is not None and axes[place] is UNNAMED:
            own = np.resize(each["codes"], shape[place])
            axes[place] = axis._replace(labels=None if labels is None else labels[own])
        elif labels is not None and len(set(codes.tolist())) == 1:
            picked.append(axis._replace(labels=labels[codes[:1]]))
        elif labels is not None and len(shape) == 1:  # as a mask of two axes left them
            pairs = label_array(zip(axes[0].labels.tolist(), labels[codes].tolist(), strict=True))
            axes[0] = Axis(None, pairs, "label", (None, None))
    return {"axes": axes_state(axes), "picked": axes_state(picked)}


# Sketch

_LEAST_MEAN, _WHOLES, _TOLERANCE = 0.25, (1, 100), 1e-5
_NOMINAL_SIZES = 200, 10_000


def _from_sketch_format_1(state: State, sketches: Sketches) -> State:
    """It did not say what its weights were. Fractions were only relative if they added up to a
    whole or were slight. They then counted as the sample in which the least is 1, within bounds."""
    _, weights, lengths, step, *_ = sketches
    total, least = (reduce_runs(f, weights, lengths, 1) for f in (np.add, np.minimum))
    sums = np.array([total / _WHOLES[0], total / _WHOLES[1], total * step])
    is_relative = (abs(sums - 1) < _TOLERANCE).any(axis=0) | (total < _LEAST_MEAN * lengths)
    is_relative &= state["sketches"]["has_fractions"]
    unit = np.where(
        is_relative, least.clip(total / _NOMINAL_SIZES[1], total / _NOMINAL_SIZES[0]), 1
    )
    norms = np.sqrt(total) * np.sqrt(unit) if is_relative.any() else None
    names = _axes_of_names(state["names"], tuple(state["shape"]))
    return state | names | {"norms": norms, "has_size": norms is None}


def restored_summary(state: State) -> State:
    """The fields of a sketch's Summary, from a state in any format."""
    shape, stored, edges = tuple(state["shape"]), state["sketches"], state["edges"]
    require(min(shape, default=0) >= 0, f"its shape is {shape}")
    size, count = len(stored["values"]), math.prod(shape)
    lengths = (size, size, count, count, count, count)
    layouts = zip(
        Sketches._fields, (float, float, np.intp, float, bool, bool), lengths, strict=True
    )
    found = Sketches(*(restored(name, stored[name], dtype, (n,)) for name, dtype, n in layouts))
    adds_up = _are_below(found.lengths, size + 1) and found.lengths.sum(dtype=np.int64) == size
    require(adds_up, f"its lengths do not add up to its {size} values")
    require(np.isfinite(found.values).all(), "a value is not finite")
    require((found.weights > 0).all(), "a weight is not positive")
    state = _from_sketch_format_1(state, found) if state["version"] == 1 else state
    if edges is not None:
        edges = restored("edges", edges, float, (1 if len(edges) == 1 else count, edges.shape[1]))
    return {
        "parts": (found,),
        "shape": shape,
        "axes": _restored_axes(state["axes"], shape),
        "dtype": np.dtype(state["dtype"]),
        "edges": edges,
        "norms": None
        if state["norms"] is None
        else restored("norms", state["norms"], float, (count,)),
        "has_size": bool(state["has_size"]),
    }


# Classes and Fit

_FLAGS = (
    "converged equal_sigma gaussian has_size is_checked may_nest one_cut prior_is_known separated"
)
_SINCE_FORMAT_5 = "is_checked margin may_nest n_outliers rivals rounding spreads tails"


def model_state(kind: str, header: Header, arrays: Results) -> State:
    axes = {"axes": axes_state(header.axes), "picked": axes_state(header.picked)}
    own = {"kind": kind, "arrays": arrays, "labels": header.labels, "dtype": header.dtype.name}
    return {"version": CUTPOINT_FORMAT if kind == CUTPOINT else MODEL_FORMAT} | own | axes


def _from_format_1(state: State) -> State:
    """It held each model's column name among the arrays, nothing that says a Fit's kind, and
    the BIC of one class where later formats have a verdict."""
    arrays, names = dict(state["arrays"]), []
    if (columns := arrays.pop("columns", None)) is not None:
        codes, long = np.arange(columns.size).reshape(columns.shape), np.array(columns.shape) > 1
        axis = int(long.argmax()) if long.sum() == 1 or columns.ndim == 1 else None
        own = {"keys": columns.ravel().tolist(), "codes": codes, "axis": axis}
        names.append(own | {"dim": None, "of_columns": True})
    kind = "mixture" if "information" in arrays else "labelled" if "n" in arrays else None
    if kind:
        count = n_parameters(arrays["mu"].shape[-1], arrays["equal_sigma"])
        found = bic(arrays["log_likelihood"], count, arrays["n"].sum(axis=-1))
        arrays["distinct"] = found < arrays["rival_bic"]
    return state | {"arrays": arrays, "names": names, "kind": kind}


def _from_format_3(state: State) -> State:
    """Formats 2 and 3 left out the arrays that a model did not need, and told the kinds of fit
    apart by which they had. Format 2 held whole information matrices."""
    old, kind = state["arrays"], state["kind"] or "classes"
    batch = old["mu"].shape[:-1]
    old = {
        name: np.reshape(a, (math.prod(batch), *np.shape(a)[len(batch) :]))
        for name, a in old.items()
    }
    mu, no = old["mu"], np.zeros(len(old["mu"]), bool)
    new = {"kind": old.get("transform", no.astype(np.int8)), "cofactor": no + 1.0}
    new |= {"one_cut": no, "counts": no}
    if kind != "classes":
        kind = "priors" if "classes_are_known" in old else "split" if "separated" in old else kind
        n, apart = old["n"], separation(mu, old["sigma"], old["step"][:, None])
        new |= {"has_size": ~no, "confidence": no + np.nan}
        new |= {
            "limits": np.tile([-np.inf, np.inf], (len(mu), 1)),
            "curvatures": np.stack([n, 0 * n, 2 * (n - 1)], axis=2),
            "gaussian": ~(old.get("only_describes", no) | np.isnan(mu).any(axis=1)),
            "separation": apart,
            "separated": old["converged"] & old.get("distinct", no) & (apart > LEAST_SEPARATION),
        }
        if "information" in old and "is_free" not in old:
            old |= packed(old["information"])
    arrays = _restored_arrays(new | old) | {"counts": (new | old)["counts"]}
    arrays["thresholds"] = old["cut"][:, None] if "cut" in old else thresholds_of(arrays)
    arrays = {name: a.reshape(batch + a.shape[1:]) for name, a in arrays.items()}
    return state | _axes_of_names(state["names"], batch) | {"arrays": arrays, "kind": kind}


def _from_format_4(state: State) -> State:
    """Its fits took their Gaussians as true, and knew no grid but that of counts."""
    old = state["arrays"]
    *batch, n_classes = old["mu"].shape
    layouts = {name: _layouts(n_classes)[name] for name in _SINCE_FORMAT_5.split()}
    new = {name: np.zeros((*batch, *own), dtype) for name, (dtype, own) in layouts.items()}
    new["rounding"][..., 0] = old["counts"]  # the step
    new["tails"] += np.nan
    return state | {"arrays": old | new}


def _layouts(n_classes: int) -> dict[str, tuple[Any, Shape]]:
    """The dtype of each field of any type, and its shape for one model."""
    return {
        **dict.fromkeys(("mu", "sigma", "prior", "cost", "n", "spreads"), (float, (n_classes,))),
        **dict.fromkeys(("cofactor", "confidence", "log_likelihood", "separation"), (float, ())),
        **dict.fromkeys(("margin", "n_outliers"), (float, ())),
        **dict.fromkeys(_FLAGS.split(), (bool, ())),
        **dict.fromkeys(("curvatures", "tails"), (float, (n_classes, 3))),
        "information": (object, ()),
        "is_free": (bool, (3 * n_classes,)),
        "kind": (np.int8, ()),
        "limits": (float, (2,)),
        "rivals": (float, (2,)),
        "rounding": (float, (N_ROUNDING,)),
        "thresholds": (float, (n_classes - 1,)),
    }


def _restored_arrays(stored: State) -> Results:
    batch, n_classes = stored["mu"].shape[:-1], stored["mu"].shape[-1]
    require(2 <= n_classes <= MAX_CLASSES, f"it has {n_classes} classes")
    arrays = {
        name: restored(name, stored[name], dtype, batch + own)
        for name, (dtype, own) in _layouts(n_classes).items()
        if name in stored
    }
    require(_are_below(arrays["kind"], len(NAMES)), "its transform is unknown")
    if "information" in arrays:
        sizes = list(map(len, arrays["information"].flat))
        require(sizes == packed_sizes(arrays["is_free"]).ravel().tolist(), "it lacks information")
    return arrays


def restored_model(state: State) -> tuple[str, Header, Results]:
    """What `model_state` took, from a state in any format."""
    state = _from_format_1(state) if state["version"] == 1 else state
    state = _from_format_3(state) if state["version"] <= 3 else state
    state = _from_format_4(state) if state["version"] <= 4 else state
    arrays = _restored_arrays(state["arrays"])
    return state["kind"], _restored_header(state, arrays["mu"].shape), arrays


def _restored_header(state: State, shape: Shape) -> Header:
    """The shape has the batch's axes, and then the classes."""
    labels = state["labels"]
    require(labels is None or labels.shape == shape[-1:], "its labels are not its classes'")
    axes = _restored_axes(state["axes"], shape[:-1])
    picked = _restored_axes(state["picked"], (1,) * len(state["picked"]))
    return Header(axes, labels, np.dtype(state["dtype"]), picked)


# Cutpoint


def restored_cutpoint(state: State, table: Shape) -> tuple[Header, Results]:
    """`table` is the shape of one cut's figures."""
    stored, batch = state["arrays"], np.shape(state["arrays"]["level"])
    layouts = {"figures": (float, table), "n": (float, (2,))}
    layouts |= {"is_above": (bool, ()), "level": (float, ())}
    arrays = {n: restored(n, stored[n], dtype, batch + own) for n, (dtype, own) in layouts.items()}
    return _restored_header(state, (*batch, 2)), arrays
