"""The rules for valid input. A backend has found that one is broken; this finds where."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._operations import effective_prior
from .._types import Array, Operand, Shape
from .faults import Element, Fault

_SEARCH_BLOCK = 1 << 15

# For each kind of argument: which values are invalid, and what a finite one should have been.
_RULES: dict[str, tuple[Callable[[Array], Any], str]] = {
    "mu": (np.isinf, ""),
    "sigma": (lambda v: (v <= 0) | np.isinf(v), "be positive"),
    "weight": (lambda v: (v < 0) | np.isinf(v), "not be negative"),
    "count": (lambda v: np.floor(v).clip(0) < v, "be a whole number"),
    "rate": (lambda v: (v <= 0) | (v >= 1), "be between 0 and 1"),
    "probability": (lambda v: (v < 0) | (v > 1), "be from 0 to 1 when it is the only prior"),
}


def _first(test: Callable[..., Any], operands: Sequence[Operand]) -> Shape | None:
    """The first index, in C order, where `test` holds of the operands, in bounded memory."""
    arrays = [a for v, mask in operands for a in (v, np.False_ if mask is None else mask)]
    views = np.broadcast_arrays(*arrays)
    # An axis along which nothing changes may be far too long to search.
    once = [slice(None if any(v.strides[i] for v in views) else 1) for i in range(views[0].ndim)]
    views = tuple(view[(*once, ...)] for view in views)
    flags: Any = ["external_loop", "buffered", "zerosize_ok"]
    blocks = np.nditer(views, flags, order="C", buffersize=_SEARCH_BLOCK)
    for block in blocks:
        found = test(*(Operand(*block[i : i + 2]).floats() for i in range(0, len(block), 2)))
        if found.any():
            position = blocks.iterindex + int(found.argmax())
            return tuple(map(int, np.unravel_index(position, views[0].shape)))
    return None


def check_is_array(out: object) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")


def check_writable(out: Array) -> None:
    if not out.flags.writeable:
        raise ValueError("out is read-only")


def fault(name: str, operand: Operand, rule: str) -> Fault | None:
    """What is wrong with the first invalid element of one argument."""
    index = _first(_RULES[rule][0], [operand])
    if index is None:
        return None
    value = operand.values[index]
    requirement = "be finite" if np.isinf(Operand(np.asarray(value)).floats()) else _RULES[rule][1]
    return Fault((Element(name, index, value),), f" and must {requirement}", rule)


def argument_fault(operands: Mapping[str, Operand]) -> Fault | None:
    """The part of `two_class_fault` that looks at each argument alone, whatever their shapes."""
    lone_prior = ("prior1" in operands) != ("prior2" in operands)
    kinds = {"mu": "mu", "sigma": "sigma", "cost": "weight"}
    kinds["prior"] = "probability" if lone_prior else "weight"
    for name, operand in operands.items():
        if name[:-1] in kinds and (found := fault(name, operand, kinds[name[:-1]])):
            return found
    return None


def two_class_fault(operands: Mapping[str, Operand]) -> Fault | None:
    """What is wrong with the arguments of an element-wise function; absent priors are left out."""
    if found := argument_fault(operands):
        return found
    lone_prior = ("prior1" in operands) != ("prior2" in operands)
    factors = {n: operand for n, operand in operands.items() if n[:-1] in ("prior", "cost")}

    def both_zero(*blocks: Array) -> Any:
        given = dict(zip(factors, blocks, strict=True))
        one, two = given.get("prior1"), given.get("prior2")
        prior1, prior2 = effective_prior(one, two), effective_prior(two, one)
        return ((prior1 == 0) | (given["cost1"] == 0)) & ((prior2 == 0) | (given["cost2"] == 0))

    index = _first(both_zero, list(factors.values()))
    if index is None:
        return None
    causes = []
    for name, (values, _) in factors.items():
        aligned = zip(index[len(index) - values.ndim :], values.shape, strict=True)
        own = tuple(min(i, length - 1) for i, length in aligned)
        if values[own] == 0 or (lone_prior and name.startswith("prior")):
            causes.append(Element(name, own, values[own]))
    return Fault(tuple(causes), ", so both weights (prior times cost) are 0; one must be positive")
