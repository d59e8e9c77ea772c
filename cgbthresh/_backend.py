"""The choice between the compiled core and the NumPy fallback, which offer the same primitives.

The fallback says what each does. mypy holds the callers to its signatures, and the tests the core.
"""

import importlib
import os
import warnings
from typing import TYPE_CHECKING, TypedDict

from ._version import __version__

if TYPE_CHECKING:
    from . import _fallback as active  # or the core

__all__ = ["active", "info", "select"]


class Info(TypedDict):
    backend: str
    isa: str | None
    openmp: bool
    threads: int
    version: str


def select(backend: str | None, isa: str | None) -> None:
    """Make `active` the backend that was asked for, or the best one."""
    global active
    if backend not in (None, "compiled", "numpy"):
        raise ValueError(f"CGBTHRESH_BACKEND is {backend!r} and must be 'compiled' or 'numpy'")
    if backend != "numpy":
        try:
            core = importlib.import_module("cgbthresh._core")
        except ImportError as error:
            reason = f"the compiled core of cgbthresh in {os.path.dirname(__file__)} did not load"
            if backend or isa:
                raise ImportError(f"{reason}, and the environment requires it: {error}") from error
            warnings.warn(
                f"{reason} ({error}), so it runs on its slower NumPy fallback. Install a wheel, or "
                "reinstall with a C compiler; CGBTHRESH_BACKEND=numpy accepts the fallback.",
                RuntimeWarning,
                stacklevel=2,
            )
        else:
            usable = core.usable_isas()
            if isa and isa not in usable:
                raise ValueError(f"CGBTHRESH_ISA is {isa!r}, but only {usable} can run here")
            core.use_isa(isa or usable[0])
            active = core
            return
    if isa:
        raise ValueError(f"CGBTHRESH_ISA is {isa!r}, but the NumPy backend has no such choice")
    from . import _fallback

    active = _fallback


def info() -> Info:
    """Say how this process computes.

    Returns
    -------
    dict
        ``backend`` is "compiled" or "numpy". ``isa`` is "avx512", "avx2", "neon" or "scalar", and
        None on the NumPy backend. ``openmp`` says whether the core was built with OpenMP.
        ``threads`` is how many threads a large call would use now. ``version`` is that of the
        package.

    Examples
    --------
    >>> sorted(cgbthresh.info())
    ['backend', 'isa', 'openmp', 'threads', 'version']
    """
    isa = active.isa_name()
    return {
        "backend": "compiled" if isa else "numpy",
        "isa": isa,
        "openmp": active.OPENMP,
        "threads": active.default_threads(),
        "version": __version__,
    }


select(os.environ.get("CGBTHRESH_BACKEND") or None, os.environ.get("CGBTHRESH_ISA") or None)
