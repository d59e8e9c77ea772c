"""The element-wise operations in blocks of float64; extreme problems are redone in Extended."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._math.formulas import FORMULAS, Problem, is_invalid, log_peak_ratio
from .._operations import PARAMETERS, Operation, Result, effective_prior
from .._types import Array, Operand, Shape
from . import extended, plain

BLOCK = 4096
_PRIORS = PARAMETERS.index("prior1"), PARAMETERS.index("prior2")
_LIMIT = 1e75  # between this and its inverse, squares and ratios of products stay normal


def _evaluate(xp: Any, operation: Operation, arguments: Sequence[Any]) -> tuple[Any, ...]:
    mu1, sigma1, mu2, sigma2, prior1, prior2, cost1, cost2, x = arguments
    k = log_peak_ratio(xp, sigma1, sigma2, prior1 * cost1, prior2 * cost2)
    return FORMULAS[operation](xp, Problem(mu1, sigma1, mu2, sigma2, prior1, prior2, x, k))


def _evaluate_extended(operation: Operation, arguments: Array) -> list[Array]:
    *parameters, x = arguments + 0.0  # a weight of -0.0 would turn its ratio negative
    # A finite x beyond every crossing gives the limit, with no infinity to multiply by 0.
    far_x = extended.Extended(
        np.where(np.isinf(x), np.sign(x), x), np.where(np.isinf(x), extended.FAR, 0)
    )
    results = _evaluate(extended, operation, [*map(extended.Extended, parameters), far_x])
    return [r.rounded() if isinstance(r, extended.Extended) else r for r in results]


def solve(operation: Operation, arguments: Array) -> tuple[list[Array], bool]:
    """The results for a block with one row for each argument, and whether any is invalid."""
    mu1, sigma1, mu2, sigma2, prior1, prior2, cost1, cost2, x = arguments
    invalid = is_invalid(plain, *arguments[:-1])
    missing = invalid | np.isnan(arguments).any(axis=0)
    extreme = (abs(x - mu1) > _LIMIT) | ((x != mu1) & (abs(x - mu1) < 1 / _LIMIT))
    distance = np.where(mu1 == mu2, 1, abs(mu2 - mu1))
    for size in (sigma1, sigma2, distance, prior1 * cost1, prior2 * cost2, prior1 + prior2):
        extreme |= (size > _LIMIT) | (size < 1 / _LIMIT)
    extreme &= ~missing

    results = list(_evaluate(plain, operation, list(arguments)))
    if extreme.any():
        for result, redone in zip(
            results, _evaluate_extended(operation, arguments[:, extreme]), strict=True
        ):
            result[extreme] = redone
    return [
        np.where(missing, 0, r + 1) if kind is Result.CLASS else np.where(missing, np.nan, r)
        for r, kind in zip(results, operation.results, strict=True)
    ], bool(invalid.any())


def elementwise(
    operation: Operation,
    operands: Sequence[Operand | None],
    results: Sequence[Array],
    shape: Shape,
    dtype: np.dtype[Any],
    refuse: bool,
    threads: int | None,
    undo: bool = False,
) -> bool:
    """Fill `results`, with arguments rounded to `dtype`, and return whether any is invalid."""
    backup = results[0].copy() if undo else None
    parts = [
        (row, np.broadcast_to(array, shape), is_mask)
        for row, operand in enumerate(operands)
        for is_mask, array in enumerate(operand or ())
        if array is not None
    ]
    flags: Any = ["external_loop", "buffered", "zerosize_ok"]
    access: Any = [["readonly"]] * len(parts) + [["writeonly"]] * len(results)
    arrays = [array for _, array, _ in parts] + list(results)
    storage = np.ones((len(operands), min(BLOCK, math.prod(shape))))
    any_invalid = False
    with np.errstate(all="ignore"), np.nditer(arrays, flags, access, buffersize=BLOCK) as blocks:
        for block in blocks:
            arguments = storage[:, : len(block[0])]
            for (row, _, is_mask), values in zip(parts, block, strict=False):
                if is_mask:
                    arguments[row, values] = np.nan
                else:
                    arguments[row] = values.astype(dtype, copy=False)
            one, two = (None if operands[row] is None else arguments[row] for row in _PRIORS)
            for row, prior in zip(
                _PRIORS, (effective_prior(one, two), effective_prior(two, one)), strict=True
            ):
                arguments[row] = prior
            solved, invalid = solve(operation, arguments)
            for target, values in zip(block[len(parts) :], solved, strict=False):
                target[...] = values
            any_invalid |= invalid
            if invalid and refuse:
                break
    if any_invalid and undo:
        results[0][...] = backup
    return any_invalid
