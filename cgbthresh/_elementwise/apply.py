"""The general path of every element-wise function: check, allocate, run a backend, report."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import _backend
from .._inputs.arrays import as_operand, broadcast_shape, is_python_number, mask_of, result_dtype
from .._inputs.libraries import PLAIN_TYPES, refuse_units
from .._inputs.options import check_options
from .._inputs.validity import check_is_array, check_writable, two_class_fault
from .._operations import PROTECTED_BYTES, Operation, both_priors
from .._types import FLOAT32, FLOAT64, Array, Invalid, Operand, Shape
from .call import Call
from .routes import route

_FLOAT32_LEAST, _FLOAT32_MOST = 2.0**-126, float(np.finfo(np.float32).max)


def apply(
    operation: Operation,
    arguments: tuple[Any, ...],
    out: Array | None,
    invalid: Invalid,
    threads: int | None,
) -> Any:
    """The operation's result, or a tuple of them."""
    refuse = check_options(invalid, threads)
    given = {
        name: value
        for name, value in zip(operation.argument_names, arguments, strict=True)
        if value is not None or not name.startswith("prior")
    }
    if not PLAIN_TYPES.issuperset(map(type, given.values())) and (solve := route(given, out)):
        values = solve(Call(apply, operation, given, invalid, threads))
        return values[0] if len(values) == 1 else tuple(values)

    operands = {name: as_operand(name, value) for name, value in given.items()}
    numbers = {n: float(operands[n].values) for n, v in given.items() if is_python_number(v)}
    arrays = [operand.values for name, operand in operands.items() if name not in numbers]
    shape = broadcast_shape({name: operand.values.shape for name, operand in operands.items()})
    dtype = result_dtype(arrays)
    if out is not None:
        shape = _check_out(out, shape, dtype)
    inputs, working_dtype = _backend_inputs(operation, operands, numbers, dtype)

    def run(results: list[Array], undo: bool = False) -> None:
        any_invalid = _backend.active.elementwise(
            operation, inputs, results, shape, working_dtype, refuse, threads, undo
        )
        # An empty result hides bad parameters from the backend.
        if refuse and (any_invalid or 0 in shape) and (fault := two_class_fault(operands)):
            raise fault.error()

    if out is not None:
        target = np.asarray(out)
        shared = [array for array in arrays if _overlap(array, target)]
        undo = refuse and out.nbytes <= PROTECTED_BYTES
        if not all(_same(array, target) for array in shared):
            staged = np.empty_like(target)
            run([staged])
            target[...] = staged
        else:
            if shared and refuse and not undo:
                run([])  # a refusal halfway would have destroyed the caller's input
            run([target], undo)
        if (mask := mask_of(out)) is not None:  # it would hide the results
            mask[...] = False
        return out

    results = [_allocate(shape, each, arrays) for each in operation.result_dtypes(dtype)]
    run(results)
    values = (
        [result[()] if arrays else result.item() for result in results] if not shape else results
    )
    return values[0] if len(values) == 1 else tuple(values)


def _backend_inputs(
    operation: Operation,
    operands: dict[str, Operand],
    numbers: dict[str, float],
    dtype: np.dtype[Any],
) -> tuple[list[Operand | None], np.dtype[Any]]:
    """The operands in a backend's order, and the dtype in which to compute."""
    # A number's complement is taken here, in float64; a backend takes that of an array.
    inputs = {name: Operand(np.asarray(number)) for name, number in both_priors(numbers).items()}
    inputs |= {name: operand for name, operand in operands.items() if name not in numbers}
    for name in ("cost1", "cost2"):
        if numbers.get(name) == 1:
            del inputs[name]
    # A valid Python number must not turn into an invalid float32.
    if dtype == FLOAT32 and any(
        0 < size < _FLOAT32_LEAST or _FLOAT32_MOST < size < math.inf
        for size in map(abs, numbers.values())
    ):
        dtype = FLOAT64
    return [inputs.get(name) for name in operation.argument_names], dtype


def _allocate(shape: Shape, dtype: np.dtype[Any], arrays: Iterable[Array]) -> Array:
    """In the memory order of the input, so that both can be walked through together."""
    for array in arrays:
        if array.shape == shape and all(array.strides):
            return np.empty_like(array, dtype)
    return np.empty(shape, dtype)


def _check_out(out: Any, shape: Shape, dtype: np.dtype[Any]) -> Shape:
    check_is_array(out)
    refuse_units("out", out)
    if out.dtype.char != dtype.char:
        raise TypeError(f"out has dtype {out.dtype}, but the result is {dtype} and is never cast")
    check_writable(out)
    if broadcast_shape({"the arguments": shape, "out": out.shape}) != out.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    return tuple(out.shape)


def _overlap(a: Array, b: Array) -> bool:
    try:
        return np.shares_memory(a, b, max_work=1000)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def _same(a: Array, b: Array) -> bool:
    """Whether each element of one is the same element of the other."""
    return (a.ctypes.data, a.shape, a.strides, a.itemsize) == (
        (b.ctypes.data, b.shape, b.strides, b.itemsize)
    )
