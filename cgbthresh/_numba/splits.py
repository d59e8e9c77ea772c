"""find_threshold of a 1-D array inside Numba's nopython mode."""
# Numba's decorators and code generators have no types.
# mypy: allow-untyped-calls, allow-untyped-decorators

from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, errors, types
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype

from .._fitting.automatic import find_threshold
from .._types import Status
from .declaring import SPLIT_SAMPLES, Body, declare

_VALID = Status.VALID.value


class Cut(NamedTuple):
    """A `Split` with the confidence in place of the model. Users' caches name it by this path."""

    threshold: float
    separated: bool
    confidence: float


@intrinsic
def _split_samples(context: Any, x: Any) -> Any:
    """The status, and then the fields of cython_api's Split."""
    returned = types.Tuple([types.intc, types.float64, types.float64, types.intc])
    dtype = as_dtype(x.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integer, length, real = ir.IntType(32), ir.IntType(64), ir.DoubleType()
        samples = context.make_array(x)(context, builder, values[0])
        split = cgutils.alloca_once(builder, ir.LiteralStructType([real, real, integer]))
        arguments = [
            builder.bitcast(samples.data, cgutils.voidptr_t),
            builder.sext(samples.nitems, length),
            builder.sext(builder.extract_value(samples.strides, 0), length),
            integer(ord(dtype.kind)),
            integer(dtype.itemsize),
            split,
        ]
        prototype = ir.FunctionType(integer, [each.type for each in arguments])
        core = cgutils.get_or_insert_function(builder.module, prototype, SPLIT_SAMPLES)
        status = builder.call(core, arguments)
        fields = cgutils.unpack_tuple(builder, builder.load(split), 3)
        return context.make_tuple(builder, returned, [status, *fields])

    return returned(x), generate


def _check(name: str, kind: Any) -> None:
    is_row = isinstance(kind, types.Array) and kind.ndim == 1
    if not (is_row and isinstance(kind.dtype, types.Integer | types.Float | types.Boolean)):
        raise errors.TypingError(
            f"{name} must be a 1-D array of real numbers inside Numba, not {kind}"
        )


def _find_threshold(refuse: bool) -> Body:
    def body(x: Any, invalid: str = "nan") -> Any:
        found: Any = _split_samples(x)  # type: ignore[call-arg]
        status, threshold, confidence, separated = found
        if refuse and status > _VALID:  # without weights or controls, there is no other fault
            raise ValueError("x has no samples: it is empty, or all are NaN or infinite")
        if refuse and status < _VALID:
            raise MemoryError("cgbthresh could not allocate its working memory")
        return Cut(threshold, separated != 0, confidence)

    return body


declare(find_threshold, _find_threshold, _check)
