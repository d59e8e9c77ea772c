"""Arrays of PyTorch, JAX, CuPy and other array API libraries, which stay on their device."""

import importlib
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._inputs.arrays import as_operand, broadcast_shape
from .._inputs.faults import NAN_HINT
from .._inputs.libraries import is_from, library_of, to_host
from .._inputs.validity import argument_fault, two_class_fault
from .._math.formulas import is_invalid
from .._math.scaled import Factor, evaluate
from .._operations import LENGTHS, PARAMETERS, Result, both_priors
from .._types import Array, Operand
from .call import Call

try:
    compat = importlib.import_module("array_api_compat")
except ImportError as error:
    raise ImportError(
        "arrays of PyTorch, JAX, CuPy and their like need the package array-api-compat, "
        "which is cgbthresh's extra 'array-api'; or convert them to NumPy arrays"
    ) from error

# The standard has no erfc.
_SPECIAL = {"torch": "torch.special", "jax": "jax.scipy.special", "cupy": "cupyx.scipy.special"}


class Namespace:
    """A library's namespace, with one dtype and device for the numbers in the formulas."""

    def __init__(self, arrays: dict[str, Any]) -> None:
        try:
            self.xp = xp = compat.array_namespace(*arrays.values())
        except TypeError:
            kinds = ", ".join(f"{n} is from {type(a).__module__}" for n, a in arrays.items())
            raise TypeError(f"the arrays must be of one library, but {kinds}") from None
        for name, array in arrays.items():
            if xp.isdtype(array.dtype, "complex floating"):
                raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
        self.library = self.xp.__name__.removeprefix("array_api_compat.").partition(".")[0]
        # PyTorch lets an array of no dimensions stay on the CPU. JAX places constants by itself.
        largest = max(arrays.values(), key=lambda array: array.ndim)
        self.device = None if self.library == "jax" else compat.device(largest)
        floats = [a.dtype for a in arrays.values() if xp.isdtype(a.dtype, "real floating")]
        floats = floats or [xp.asarray(0.0, device=self.device).dtype]
        self.dtype = xp.float64 if any(xp.finfo(d).bits > 32 for d in floats) else xp.float32
        self.limits = np.finfo(np.float32 if self.dtype == xp.float32 else np.float64)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.xp, name)

    def constant(self, value: float | Array) -> Any:
        return self.xp.asarray(value, dtype=self.dtype, device=self.device)

    def where(self, condition: Any, a: Any, b: Any) -> Any:
        a, b = (self.constant(v) if isinstance(v, int | float) else v for v in (a, b))
        return self.xp.where(condition, a, b)

    def nan_where(self, condition: Any, values: Any) -> Any:
        # Under jax_debug_nans, to make an array of NaN is an error even if none of it is chosen.
        nan = math.nan if self.library == "jax" else self.constant(math.nan)
        return self.xp.where(condition, nan, values)

    @property
    def erfc(self) -> Callable[[Any], Any]:
        if self.library not in _SPECIAL:
            raise TypeError(
                f"error rates and overlaps need erfc, which {self.library} does not have: "
                "convert the arguments to NumPy arrays"
            )
        erfc: Callable[[Any], Any] = importlib.import_module(_SPECIAL[self.library]).erfc
        return erfc


def _any(xp: Namespace, anywhere: Any) -> bool | None:
    """None while a function is being traced, since no value is known then."""
    if xp.library == "torch" and sys.modules["torch"].compiler.is_compiling():
        return None
    found = xp.any(anywhere)
    try:
        return bool(found)
    except (TypeError, ValueError, RuntimeError):  # each library refuses in its own way
        return None


def _to_host(xp: Namespace, array: Any) -> Array:
    if xp.library == "jax":
        return np.asarray(sys.modules["jax"].lax.stop_gradient(array))
    if is_from("torch", array):  # inside torch.func.grad, a tensor has no memory to share
        return np.array(array.detach().tolist(), xp.limits.dtype).reshape(array.shape)
    return np.asarray(to_host(array) if xp.library == "cupy" else np.from_dlpack(array))


def _check_range(xp: Namespace, name: str, values: Array) -> None:
    """A valid number must not turn into an invalid one on its way to the device."""
    least = xp.limits.smallest_normal if name.startswith("sigma") else 0
    sizes = np.abs(values)
    beyond = ((sizes > xp.limits.max) & (sizes < math.inf)) | ((values > 0) & (values < least))
    if beyond.any():
        raise ValueError(
            f"{name} holds {values[beyond][0]}, which is beyond the range of the other arguments' "
            f"dtype, {xp.limits.dtype}"
        )


@np.errstate(over="ignore", under="ignore", invalid="ignore")  # some libraries compute with NumPy
def solve(call: Call) -> Sequence[Any]:
    arrays = call.of("array_api")
    operands = {name: as_operand(name, v) for name, v in call.given.items() if name not in arrays}
    host = {name: operand.floats() for name, operand in operands.items()}
    broadcast_shape({name: tuple((host | arrays)[name].shape) for name in call.given})
    xp = Namespace(arrays)
    arrays = {name: xp.astype(array, xp.dtype, copy=False) for name, array in arrays.items()}

    completed = both_priors(host | arrays)
    values = {name: v for name, v in completed.items() if library_of(v) == "array_api"}
    host = {name: v for name, v in completed.items() if name not in values}
    exponents = {}
    for name, array in host.items():
        if name in LENGTHS:
            _check_range(xp, name, array)
        elif array.ndim == 0 and array == 1:
            continue
        else:  # a weight may be beyond the range of the dtype
            array, exponent = np.frexp(array)
            exponents[name] = xp.constant(np.array(exponent, xp.limits.dtype))
        values[name] = xp.constant(np.array(array, xp.limits.dtype))

    one = xp.constant(1.0)
    missing = invalid = is_invalid(xp, *(values.get(name, one) for name in PARAMETERS))
    x = values.pop(call.operation.argument_names[-1])
    # Broadcasting against an empty array hides bad parameters.
    if call.invalid == "raise" and 0 in invalid.shape:
        for name, array in arrays.items():
            is_known = _any(xp, xp.isnan(array)) is not None
            operands[name] = Operand(_to_host(xp, array) if is_known else np.empty(0))
        if fault := argument_fault(operands):
            raise fault.error()
    # vmap may trace x alone, and leave the parameters known.
    elif call.invalid == "raise" and _any(xp, invalid) and _any(xp, xp.isnan(x)) is not None:
        operands |= {name: Operand(_to_host(xp, array)) for name, array in arrays.items()}
        if fault := two_class_fault({name: operands[name] for name in call.given}):
            raise fault.error()
        raise ValueError(f"{xp.library} reads a subnormal argument as 0{NAN_HINT}")

    # A NaN that is masked only afterwards would still reach the gradients of shared arguments.
    for value in values.values():
        missing = missing | xp.isnan(value)
    values = {name: xp.where(missing, 1.0, value) for name, value in values.items()}
    missing, x = missing | xp.isnan(x), xp.where(xp.isnan(x), 1.0, x)

    lengths = [values.pop(name) for name in PARAMETERS[:4]]
    factors = {name: Factor(value, exponents.get(name, 0.0)) for name, value in values.items()}
    results = evaluate(xp, call.operation, lengths, factors, x)
    return [
        xp.astype(xp.where(missing, 0.0, xp.where(result, 2.0, 1.0)), xp.int8)
        if kind is Result.CLASS
        else xp.nan_where(missing, result)
        for result, kind in zip(results, call.operation.results, strict=True)
    ]
