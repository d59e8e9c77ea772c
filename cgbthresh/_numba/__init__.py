"""The entry point that Numba calls before it compiles or loads anything, whoever wrote that."""

import contextlib
import importlib


def register() -> None:
    """Declare the overloads, once. Nothing is compiled until one is used."""
    # A Numba whose internals have moved must not disturb programs that never use cgbthresh.
    with contextlib.suppress(ImportError, AttributeError):
        importlib.import_module("cgbthresh._numba.overloads")
        importlib.import_module("cgbthresh._numba.splits")
