"""Checks of the parameters of Classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._inputs.arrays import as_operand, broadcast_shape, result_dtype
from .._inputs.faults import first_index, subscript
from .._inputs.options import is_number
from .._inputs.validity import fault
from .._types import MAX_CLASSES, Array, Operand
from .._warnings import warn

_SEQUENCES, _NUMBERS, _LARGEST = (list, tuple), (float, int), 1e308


def plain_tables(mu: Any, sigma: Any, prior: Any) -> dict[str, Array] | None:
    """Of one model that is typed out in Python numbers. Anything unusual or invalid gives None."""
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
    table = np.array([*rows, ones], np.float64)
    table.setflags(write=False)
    return {"mu": table[0], "sigma": table[1], "prior": table[2], "cost": table[3]}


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
        _warn_if_shared(name, operands[name])
    tables = {n: np.broadcast_to(o.floats(), shape).copy() for n, o in operands.items()}
    weightless = ((tables["prior"] == 0) | (tables["cost"] == 0)).all(axis=-1)
    if weightless.any():
        where = subscript(first_index(weightless))
        raise ValueError(f"every class of model{where} has a prior or a cost of 0")
    typed = (operands[name].values for name, value in arguments.items() if is_typed(value))
    return tables, result_dtype(typed)


def _warn_if_shared(name: str, weights: Operand) -> None:
    """One weight for all classes changes no decision, so it is unlikely to be what was meant."""
    if weights.values.shape[-1:] in ((), (1,)):
        values = weights.floats()
        values = values[~np.isnan(values)]  # NaN is a way to blank a model
        if (values != (1 if name == "prior" else values[:1])).any():
            warn(
                f"{name} has shape {weights.values.shape}, so all classes get the same {name}. The "
                f"last axis holds the classes: for two, pass numpy.stack([{name}1, {name}2], -1)."
            )


def refuse_lone_prior(prior: object) -> None:
    """It would broadcast to equal priors, where `threshold` reads it as a probability."""
    if is_number(prior) and prior != 1:
        raise ValueError(f"prior is the single number {prior}, but needs one for each class")


def is_typed(value: object) -> bool:
    """Whether it has a say in the dtype of results, as a Python number has not."""
    return not isinstance(value, int | float) or isinstance(value, np.generic)
