"""The element-wise functions on numbers inside Numba's nopython mode, which calls the kernels."""
# Numba's decorators and code generators have no types.
# mypy: allow-untyped-calls, allow-untyped-decorators

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, errors, types
from numba.extending import intrinsic, register_jitable

from .. import _two_class
from .._inputs.arrays import as_operand
from .._inputs.faults import NAN_HINT
from .._inputs.validity import two_class_fault
from .._operations import PARAMETERS, Operation, effective_prior
from .._types import Boundaries, ErrorRates
from .declaring import SOLVE_ONE, Body, declare


class InvalidInputError(ValueError):
    """Compiled code cannot format a float, so it raises the numbers and this finds the words."""

    def __init__(self, *reported: Any) -> None:
        if len(reported) > 1:  # one alone is the finished message, from a pickle
            has_prior1, has_prior2, arguments = reported
            absent = {"prior1": not has_prior1, "prior2": not has_prior2}
            given = zip(PARAMETERS, arguments, strict=False)
            operands = {name: as_operand(name, v) for name, v in given if not absent.get(name)}
            reported = (f"{two_class_fault(operands)}{NAN_HINT}",)
        super().__init__(*reported)


@intrinsic
def _solve_one(context: Any, operation: Any, arguments: Any) -> Any:
    """Whether the problem is invalid, and its three results."""
    returned = types.Tuple([types.intc, types.UniTuple(types.float64, 3)])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integer, pointer = ir.IntType(32), ir.DoubleType().as_pointer()
        kernel = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(integer, [integer, pointer, pointer]), SOLVE_ONE
        )
        inputs = cgutils.alloca_once_value(builder, values[1])
        results = cgutils.alloca_once(builder, ir.ArrayType(ir.DoubleType(), 3), zfill=True)
        addresses = [builder.bitcast(each, pointer) for each in (inputs, results)]
        invalid = builder.call(kernel, [values[0], *addresses])
        return context.make_tuple(builder, returned, [invalid, builder.load(results)])

    return returned(types.intc, types.UniTuple(types.float64, 9)), generate


register_jitable(effective_prior)


@register_jitable
def _or(value: Any, default: Any) -> Any:
    if value is None:
        return default
    return np.float64(value + 0)  # the sum unwraps an optional number


@register_jitable
def _solve(
    operation: int, classes: Any, prior1: Any, prior2: Any, costs: Any, x: Any, refuse: bool
) -> Any:
    arguments = (
        _or(classes[0], np.nan),
        _or(classes[1], np.nan),
        _or(classes[2], np.nan),
        _or(classes[3], np.nan),
        _or(effective_prior(prior1, prior2), np.nan),
        _or(effective_prior(prior2, prior1), np.nan),
        _or(costs[0], np.nan),
        _or(costs[1], np.nan),
        _or(x, 1.0),
    )
    solved: Any = _solve_one(operation, arguments)  # type: ignore[call-arg]
    invalid, results = solved
    if invalid and refuse:
        raise InvalidInputError(prior1 is not None, prior2 is not None, arguments)
    return results


def _check(name: str, kind: Any) -> None:
    allowed: tuple[type, ...] = (types.Integer, types.Float, types.Boolean, int)
    if name in ("prior1", "prior2", "at"):
        allowed += (types.NoneType, type(None))
    if not isinstance(kind.type if isinstance(kind, types.Optional) else kind, allowed):
        raise errors.TypingError(f"{name} must be a real number inside Numba, not {kind}")


_THRESHOLD, _BOUNDARIES = Operation.THRESHOLD.value, Operation.BOUNDARIES.value
_FULL_RULE, _ONE_CUT = Operation.ERROR_RATES.value, Operation.CUT_ERROR_RATES.value
_OVERLAP = Operation.OVERLAP.value

# The bodies have the public signatures, without the keyword-only mark that Numba cannot overload.
# fmt: off

def _threshold(refuse: bool) -> Body:
    def body(
        mu1: float, sigma1: float, mu2: float, sigma2: float, prior1: Any = None,
        prior2: Any = None, cost1: float = 1, cost2: float = 1, invalid: str = "nan",
    ) -> Any:
        classes = mu1, sigma1, mu2, sigma2
        return _solve(_THRESHOLD, classes, prior1, prior2, (cost1, cost2), None, refuse)[0]

    return body


def _boundaries(refuse: bool) -> Body:
    def body(
        mu1: float, sigma1: float, mu2: float, sigma2: float, prior1: Any = None,
        prior2: Any = None, cost1: float = 1, cost2: float = 1, invalid: str = "nan",
    ) -> Any:
        classes = mu1, sigma1, mu2, sigma2
        found = _solve(_BOUNDARIES, classes, prior1, prior2, (cost1, cost2), None, refuse)
        return Boundaries(found[0], found[1], np.int8(found[2]))

    return body


def _at_a_point(operation: int, refuse: bool) -> Body:
    def body(
        x: float, mu1: float, sigma1: float, mu2: float, sigma2: float, prior1: Any = None,
        prior2: Any = None, invalid: str = "nan",
    ) -> Any:
        return _solve(operation, (mu1, sigma1, mu2, sigma2), prior1, prior2, (1, 1), x, refuse)[0]

    return body


def _error_rates(refuse: bool) -> Body:
    def body(
        mu1: float, sigma1: float, mu2: float, sigma2: float, prior1: Any = None,
        prior2: Any = None, cost1: float = 1, cost2: float = 1, at: Any = None,
        invalid: str = "nan",
    ) -> Any:
        operation, classes = _FULL_RULE if at is None else _ONE_CUT, (mu1, sigma1, mu2, sigma2)
        return ErrorRates(*_solve(operation, classes, prior1, prior2, (cost1, cost2), at, refuse))

    return body


def _overlap(refuse: bool) -> Body:
    def body(mu1: float, sigma1: float, mu2: float, sigma2: float, invalid: str = "nan") -> Any:
        return _solve(_OVERLAP, (mu1, sigma1, mu2, sigma2), None, None, (1, 1), None, refuse)[0]

    return body

# fmt: on

declare(_two_class.threshold, _threshold, _check)
declare(_two_class.boundaries, _boundaries, _check)
declare(_two_class.log_odds, partial(_at_a_point, Operation.LOG_ODDS.value), _check)
declare(_two_class.posterior, partial(_at_a_point, Operation.POSTERIOR.value), _check)
declare(_two_class.error_rates, _error_rates, _check)
declare(_two_class.overlap, _overlap, _check)
