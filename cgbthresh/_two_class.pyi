# Each function has three overloads: floats give a float, NumPy arrays and lists give an array, and
# other libraries' arrays give their own kind.
# Floats also match the second overload, which holds only for what the first did not take.
# mypy: disable-error-code="overload-overlap"

from typing import Any, TypedDict, Unpack, overload

from ._types import Array, Boundaries, ErrorRates, Floats, Integers, Invalid, Numbers, Plain

class _Options(TypedDict, total=False):
    invalid: Invalid
    threads: int | None

# fmt: off
@overload
def threshold(
    mu1: float, sigma1: float, mu2: float, sigma2: float, prior1: float | None = ...,
    prior2: float | None = ..., *, cost1: float = ..., cost2: float = ..., out: None = ...,
    **options: Unpack[_Options],
) -> float: ...
@overload
def threshold(
    mu1: Plain, sigma1: Plain, mu2: Plain, sigma2: Plain, prior1: Plain | None = ...,
    prior2: Plain | None = ..., *, cost1: Plain = ..., cost2: Plain = ..., out: Array | None = ...,
    **options: Unpack[_Options],
) -> Floats: ...
@overload
def threshold(
    mu1: Numbers, sigma1: Numbers, mu2: Numbers, sigma2: Numbers, prior1: Numbers | None = ...,
    prior2: Numbers | None = ..., *, cost1: Numbers = ..., cost2: Numbers = ...,
    out: Array | None = ..., **options: Unpack[_Options],
) -> Any: ...

@overload
def boundaries(
    mu1: float, sigma1: float, mu2: float, sigma2: float, prior1: float | None = ...,
    prior2: float | None = ..., *, cost1: float = ..., cost2: float = ...,
    **options: Unpack[_Options],
) -> Boundaries[float, int]: ...
@overload
def boundaries(
    mu1: Plain, sigma1: Plain, mu2: Plain, sigma2: Plain, prior1: Plain | None = ...,
    prior2: Plain | None = ..., *, cost1: Plain = ..., cost2: Plain = ...,
    **options: Unpack[_Options],
) -> Boundaries[Floats, Integers]: ...
@overload
def boundaries(
    mu1: Numbers, sigma1: Numbers, mu2: Numbers, sigma2: Numbers, prior1: Numbers | None = ...,
    prior2: Numbers | None = ..., *, cost1: Numbers = ..., cost2: Numbers = ...,
    **options: Unpack[_Options],
) -> Boundaries[Any, Any]: ...

@overload
def log_odds(
    x: float, mu1: float, sigma1: float, mu2: float, sigma2: float, prior1: float | None = ...,
    prior2: float | None = ..., *, out: None = ..., **options: Unpack[_Options],
) -> float: ...
@overload
def log_odds(
    x: Plain, mu1: Plain, sigma1: Plain, mu2: Plain, sigma2: Plain, prior1: Plain | None = ...,
    prior2: Plain | None = ..., *, out: Array | None = ..., **options: Unpack[_Options],
) -> Floats: ...
@overload
def log_odds(
    x: Numbers, mu1: Numbers, sigma1: Numbers, mu2: Numbers, sigma2: Numbers,
    prior1: Numbers | None = ..., prior2: Numbers | None = ..., *, out: Array | None = ...,
    **options: Unpack[_Options],
) -> Any: ...

@overload
def posterior(
    x: float, mu1: float, sigma1: float, mu2: float, sigma2: float, prior1: float | None = ...,
    prior2: float | None = ..., *, out: None = ..., **options: Unpack[_Options],
) -> float: ...
@overload
def posterior(
    x: Plain, mu1: Plain, sigma1: Plain, mu2: Plain, sigma2: Plain, prior1: Plain | None = ...,
    prior2: Plain | None = ..., *, out: Array | None = ..., **options: Unpack[_Options],
) -> Floats: ...
@overload
def posterior(
    x: Numbers, mu1: Numbers, sigma1: Numbers, mu2: Numbers, sigma2: Numbers,
    prior1: Numbers | None = ..., prior2: Numbers | None = ..., *, out: Array | None = ...,
    **options: Unpack[_Options],
) -> Any: ...

@overload
def error_rates(
    mu1: float, sigma1: float, mu2: float, sigma2: float, prior1: float | None = ...,
    prior2: float | None = ..., *, cost1: float = ..., cost2: float = ..., at: float | None = ...,
    **options: Unpack[_Options],
) -> ErrorRates[float]: ...
@overload
def error_rates(
    mu1: Plain, sigma1: Plain, mu2: Plain, sigma2: Plain, prior1: Plain | None = ...,
    prior2: Plain | None = ..., *, cost1: Plain = ..., cost2: Plain = ..., at: Plain | None = ...,
    **options: Unpack[_Options],
) -> ErrorRates[Floats]: ...
@overload
def error_rates(
    mu1: Numbers, sigma1: Numbers, mu2: Numbers, sigma2: Numbers, prior1: Numbers | None = ...,
    prior2: Numbers | None = ..., *, cost1: Numbers = ..., cost2: Numbers = ...,
    at: Numbers | None = ..., **options: Unpack[_Options],
) -> ErrorRates[Any]: ...

@overload
def overlap(
    mu1: float, sigma1: float, mu2: float, sigma2: float, *, out: None = ...,
    **options: Unpack[_Options],
) -> float: ...
@overload
def overlap(
    mu1: Plain, sigma1: Plain, mu2: Plain, sigma2: Plain, *, out: Array | None = ...,
    **options: Unpack[_Options],
) -> Floats: ...
@overload
def overlap(
    mu1: Numbers, sigma1: Numbers, mu2: Numbers, sigma2: Numbers, *, out: Array | None = ...,
    **options: Unpack[_Options],
) -> Any: ...
