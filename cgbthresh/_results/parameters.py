"""A caller's parameters and cuts: checked, and in the order of a model's batch and classes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._inputs.arrays import as_operand, broadcast_shape, is_python_number, result_dtype
from .._inputs.axes import Axis, axes_of
from .._inputs.faults import first_index, subscript
from .._inputs.labels import ABSENT, as_list, locate, positions
from .._inputs.libraries import library_of
from .._inputs.matching import as_parameter, per_problem, row_per_problem
from .._inputs.options import brief
from .._inputs.validity import fault
from .._two_class import threshold
from .._types import FLOAT32, MAX_CLASSES, Array, Shape
from .defaults import WithDefaults
from .storage import Header, frozen

_SEQUENCES, _NUMBERS, _LARGEST = (list, tuple), (float, int), 1e308
_NO_NAMES = Header()


def plain_model(mu: Any, sigma: Any, prior: Any) -> dict[str, Any] | None:
    """The attributes of one model in Python numbers. Anything unusual or invalid gives None."""
    if type(mu) not in _SEQUENCES or not 2 <= len(mu) <= MAX_CLASSES:
        return None
    ones = [1] * len(mu)
    sigma = [sigma] * len(mu) if type(sigma) in _NUMBERS else sigma
    rows = mu, sigma, ones if prior is None else prior
    for row, least in zip(rows, (-_LARGEST, 0, 0), strict=True):
        if type(row) not in _SEQUENCES or len(row) != len(mu):
            return None
        for value in row:
            if type(value) not in _NUMBERS or not least < value < _LARGEST:
                return None
    table = np.array([*rows, ones], np.float64)[:, None]
    fields = {"mu": table[0], "sigma": table[1], "prior": table[2], "cost": table[3]}
    own = {"_header": _NO_NAMES, "_batch": (), "_flat": WithDefaults(fields)}
    if len(mu) == 2:  # at a tenth of the cost of a batch's cuts
        cut = threshold(mu[0], sigma[0], mu[1], sigma[1], *rows[2])
        own["_thresholds"] = frozen(np.array([cut]))
    return own


def checked_tables(arguments: Mapping[str, Any]) -> tuple[dict[str, Array], np.dtype[Any]]:
    """Each argument as a float64 array of the full shape, and the dtype of results."""
    operands = {name: as_operand(name, value) for name, value in arguments.items()}
    shape = broadcast_shape({name: operand.values.shape for name, operand in operands.items()})
    n_classes = shape[-1] if shape else 1
    if not 2 <= n_classes <= MAX_CLASSES:
        raise ValueError(
            f"the last axis holds the classes; it has {n_classes}, and must have from 2 to "
            f"{MAX_CLASSES}"
        )
    for name, operand in operands.items():
        if found := fault(name, operand, name if name in ("mu", "sigma") else "weight"):
            raise found.error(hint="")
    for name in ("prior", "cost"):
        _refuse_shared(name, operands[name].values)
    tables = {n: np.broadcast_to(o.floats(), shape).copy() for n, o in operands.items()}
    weightless = ((tables["prior"] == 0) | (tables["cost"] == 0)).all(axis=-1)
    if weightless.any():
        where = subscript(first_index(weightless))
        raise ValueError(f"every class of model{where} has a prior or a cost of 0")
    typed = (
        operands[name].values for name, value in arguments.items() if not is_python_number(value)
    )
    return tables, result_dtype(typed)


def _refuse_shared(name: str, weights: Array) -> None:
    """One weight for all classes changes no decision, and `threshold` reads it as a probability."""
    if name == "prior" and not weights.ndim and weights != 1:
        raise ValueError(f"prior is the single number {weights}, but needs one for each class")
    if weights.shape[-1:] == (1,):
        raise ValueError(
            f"{name} has shape {weights.shape}, but its last axis needs a {name} for each class: "
            f"for two, pass numpy.stack([{name}1, {name}2], -1)"
        )


def with_classes_last(given: dict[str, Any]) -> dict[str, Any]:
    """If the classes' dimension has a name in mu, that finds it in each other DataArray."""
    for last in axes_of(given["mu"])[-1:]:
        for name, value in given.items():
            names = [each.name for each in axes_of(value)]
            if last.name and last.name in names:
                given[name] = value.transpose(..., last.name)
            elif last.name and names and names[-1] not in (None, *given["mu"].dims):
                raise ValueError(f"{name} lacks {last.name!r}, the dimension of the classes in mu")
    return given


def class_labels(value: Any) -> list[Any] | None:
    """Those by which a mapping, or the last axis of a container, holds each class's value."""
    if isinstance(value, Mapping):
        return list(value)
    labels = axes_of(value)[-1].labels if axes_of(value) else None
    # Outside pandas, one column broadcasts.
    has_labels = labels is not None and (len(labels) > 1 or library_of(value) == "pandas")
    return as_list(labels) if has_labels else None


def batch_axes(parameters: Iterable[Any]) -> tuple[Axis, ...]:
    """Those before the classes, of the first parameter that names the most."""
    found = [axes_of(value)[:-1] for value in parameters]
    mappings = (value for value in parameters if isinstance(value, Mapping))
    found += [axes_of(item) for mapping in mappings for item in mapping.values()]
    return max(found, key=lambda axes: (sum(each.labels is not None for each in axes), len(axes)))


def per_class(name: str, value: Any, labels: Array | None, batch: Sequence[Axis]) -> Any:
    """A parameter in the order of the batch, with the classes last."""
    if isinstance(value, Mapping):
        items = {f"{name}[{k!r}]": per_problem(name, v, batch).floats() for k, v in value.items()}
        broadcast_shape({key: item.shape for key, item in items.items()})
        values, own = np.stack(np.broadcast_arrays(*items.values()), -1), list(value)
    elif not axes_of(value):
        return value
    else:
        operand, last = row_per_problem(name, value, batch)
        values, own, is_pandas = operand.floats(), last.labels, library_of(value) == "pandas"
        if operand.values.dtype == FLOAT32 and not is_pandas:  # pandas counts as float64 here
            values = values.astype(FLOAT32)
        if own is None or (not is_pandas and len(own) == 1):
            return values
    wanted = list(range(len(own))) if labels is None else labels.tolist()
    if ABSENT in (found := locate(wanted, own)):
        unknown = as_list(own)[found.argmin()]
        raise ValueError(
            f"{name} has the unknown label {unknown!r}; the labels are {brief(wanted)}"
        )
    return values[..., positions(name, own, wanted, "label")]


def as_cuts(at: Any, axes: Sequence[Axis], batch: Shape, n_cuts: int) -> Array:
    """A new array of checked cuts on the last axis, broadcast against the batch."""
    shape = np.shape(at := as_parameter("at", at)) if axes_of(at) else ()
    if isinstance(at, Mapping):
        cuts = per_problem("at", at, axes, n_cuts > 1).floats()
        cuts = cuts if n_cuts > 1 else cuts[..., None]
    elif n_cuts > 1 or (len(shape) > len(batch) and shape[-1:] == (1,)):
        cuts = row_per_problem("at", at, axes)[0].floats()
    else:
        cuts = per_problem("at", at, axes).floats()
        if shape or cuts.shape[-1:] != (1,) or cuts.shape == batch:
            cuts = cuts[..., None]  # in the batch shape, like .threshold
        elif cuts.ndim == len(batch) and cuts.size > 1:
            raise ValueError(
                f"at has shape {cuts.shape}, which a batch of shape {batch} can read in two ways: "
                f"pass {(*cuts.shape, 1)} for its first axes, or {cuts.shape[:-1]} for its last"
            )
    if cuts.shape[-1:] != (n_cuts,):
        raise ValueError(f"at has shape {cuts.shape}, but its last axis must hold {n_cuts} cuts")
    if (falls := cuts[..., 1:] < cuts[..., :-1]).any():
        index = first_index(falls)
        raise ValueError(
            f"at must not decrease, but at{subscript(index)} is {cuts[index]} and the next is "
            f"{cuts[..., 1:][index]}"
        )
    batch = broadcast_shape({"the batch": batch, "that of at": cuts.shape[:-1]})
    return np.broadcast_to(cuts, (*batch, n_cuts)).copy()


def positive_class(label: Any, labels: Array | None) -> int | None:
    """Its index, or None for the upper one. Only True and 1 are positive by common consent."""
    if label is None and labels is None:
        return None
    known = [0, 1] if labels is None else labels.tolist()
    if label is None and set(known) not in ({0, 1}, {-1, 1}):
        raise ValueError(f"the classes are {brief(known)}: say which is positive, with positive=")
    label = 1 if label is None else label
    if not isinstance(label, Hashable) or (index := int(locate(known, [label])[0])) < 0:
        raise ValueError(f"positive is {brief(label)}, but the classes are {brief(known)}")
    return index
