"""What every overload needs: the core's functions by name, and the reading of `invalid`."""
# Numba's decorators have no types.
# mypy: allow-untyped-calls

import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import binding
from numba.core import errors, types
from numba.extending import overload

Body = Callable[..., Any]

# Cached machine code cannot hold an address, so it calls the core by these names. Users' caches
# outlive upgrades: the names, the signatures and the numbers of the operations must not change.
SOLVE_ONE, SPLIT_SAMPLES = "cgbthresh_point", "cgbthresh_split"

try:
    from ..cython_api import _SOLVE_ONE_ADDRESS, _SPLIT_SAMPLES_ADDRESS
except ImportError as error:
    _UNAVAILABLE = f"cgbthresh needs its compiled core inside Numba, and has none: {error}"
else:
    _UNAVAILABLE = ""
    binding.add_symbol(SOLVE_ONE, _SOLVE_ONE_ADDRESS)
    binding.add_symbol(SPLIT_SAMPLES, _SPLIT_SAMPLES_ADDRESS)


def declare(
    function: Body, build: Callable[[bool], Body], check: Callable[[str, Any], None]
) -> None:
    """`build` gives the function's body, told whether invalid input is to raise.

    `check` gets the name and the type of each other argument, and rejects what cannot be compiled.

    `invalid` is "nan" by default: an exception in a prange is lost, and so is the rest of that
    thread's share of the loop, which would leave results unwritten without a sign.
    """
    signature = inspect.signature(build(True))

    def choose(*positional: Any, **named: Any) -> Body:
        if _UNAVAILABLE:
            raise errors.TypingError(_UNAVAILABLE)
        bound = signature.bind(*positional, **named)
        bound.apply_defaults()
        # An argument that was left out arrives as its default, or wrapped in Omitted.
        kinds = {
            name: kind.value if isinstance(kind, types.Omitted) else kind
            for name, kind in bound.arguments.items()
        }
        invalid = kinds.pop("invalid")
        invalid = getattr(invalid, "literal_value", invalid)
        if invalid not in ("raise", "nan"):
            raise errors.TypingError("invalid must be the constant 'raise' or 'nan' inside Numba")
        for name, kind in kinds.items():
            check(name, kind)
        return build(bool(invalid == "raise"))

    choose.__signature__ = signature  # type: ignore[attr-defined]
    overload(function, prefer_literal=True)(choose)
