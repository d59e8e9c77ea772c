"""Checks of the parameters of Classes."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arguments import Array, as_operand, broadcast_shape, result_dtype
from ._validity import fault, subscript

MAX_CLASSES = 4096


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
            raise ValueError(found)
    tables = {n: np.broadcast_to(o.floats(), shape).copy() for n, o in operands.items()}
    weightless = ((tables["prior"] == 0) | (tables["cost"] == 0)).all(axis=-1)
    if weightless.any():
        where = subscript(tuple(map(int, np.argwhere(weightless)[0])))
        raise ValueError(f"every class of model{where} has a prior or a cost of 0")
    typed = (operands[name].values for name, value in arguments.items() if is_typed(value))
    return tables, result_dtype(typed)


def refuse_lone_prior(prior: object) -> None:
    """It would broadcast to equal priors, where `threshold` reads it as a probability."""
    if isinstance(prior, numbers.Real) and prior != 1:
        raise ValueError(f"prior is the single number {prior}, but needs one for each class")


def is_typed(value: object) -> bool:
    """Whether it has a say in the dtype of results, as a Python number has not."""
    return not isinstance(value, int | float) or isinstance(value, np.generic)
