"""A call on its way through the routes for other libraries' arrays."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._inputs.arrays import as_operand
from .._inputs.faults import fault_of
from .._inputs.libraries import Library, is_dataset, is_lazy, library_of
from .._inputs.validity import fault
from .._operations import Operation
from .._types import Invalid


class Call(NamedTuple):
    apply: Callable[..., Any]  # the general path, to which a route returns with plainer arrays
    operation: Operation
    given: Mapping[str, Any]  # absent priors are left out
    invalid: Invalid
    threads: int | None

    def of(self, library: Library) -> dict[str, Any]:
        """The arguments that are from this library."""
        return {name: value for name, value in self.given.items() if library_of(value) == library}

    def run(self, replacements: Mapping[str, Any]) -> tuple[Any, ...]:
        """The results, with some of the arguments replaced."""
        given = {**self.given, **replacements}
        arguments = tuple(map(given.get, self.operation.argument_names))
        results = self.apply(self.operation, arguments, None, self.invalid, self.threads)
        return results if isinstance(results, tuple) else (results,)

    def run_aligned(self, replacements: Mapping[str, Any]) -> tuple[Any, ...]:
        """As `run`, but an invalid element is named by its place in the caller's array."""
        try:
            return self.run(replacements)
        except ValueError as error:
            found = fault_of(error)
            if found is None or found.rule is None:
                raise
            name = found.elements[0].argument
            value = self.given[name]
            if is_lazy(value) or is_dataset(value):  # a Dataset has no one index to give
                raise
            raise (fault(name, as_operand(name, value), found.rule) or found).error() from None
