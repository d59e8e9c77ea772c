"""Which route answers a call that holds other libraries' arrays."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._forks import late_import
from .._inputs.libraries import Library, library_of, refuse_units
from .call import Call

# Each is a module here with a `solve`. An earlier one unwraps its arrays and calls again, so the
# order is that in which they can hold each other.
_ROUTES: tuple[Library, ...] = ("xarray", "pandas", "dask", "array_api", "columns")

# Reading the other as a plain array would lose its labels, its laziness or its gradients.
_CLASHES: dict[Library, list[Library]] = {
    "xarray": ["pandas"],
    "pandas": ["dask", "array_api"],
    "dask": ["array_api"],
}


def route(given: Mapping[str, Any], out: object) -> Callable[[Call], Sequence[Any]] | None:
    """What solves a call on these arguments, or None if they are read as NumPy arrays."""
    names = {library_of(value): name for name, value in reversed(list(given.items()))}
    chosen = next((each for each in _ROUTES if each in names), None)
    if chosen is None or (chosen == "columns" and out is not None):
        return None
    for name, value in given.items():
        refuse_units(name, value)

    def described(each: Library) -> str:
        kind = type(given[names[each]])
        return f"{names[each]} ({kind.__module__.partition('.')[0]} {kind.__name__})"

    if out is not None:
        raise TypeError(f"out is for NumPy results, and cannot be used with {described(chosen)}")
    for other in _CLASHES.get(chosen, ()):
        if other in names:
            raise TypeError(
                f"{described(chosen)} and {described(other)} cannot be combined: convert one"
            )
    module = late_import(f"{__package__}.{chosen}")
    solve: Callable[[Call], Sequence[Any]] = module.solve
    return solve
