"""The choice between the compiled core and the NumPy fallback, which offer the same primitives."""

import importlib
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypedDict, cast

import numpy as np

from ._math.instrument import Instrument
from ._math.transforms import Scale
from ._operations import Operation
from ._types import (
    Array,
    Controls,
    KnownClasses,
    Operand,
    Parts,
    Ragged,
    Results,
    Shape,
    Sizes,
    Sketches,
)
from ._version import __version__


class Backend(Protocol):
    """The primitives. Those in `_fallback` say what each does, and mypy holds them to this."""

    OPENMP: bool

    def isa_name(self) -> str | None: ...
    def default_threads(self) -> int: ...

    # Element by element
    def shortcut(self, general: Callable[..., Any], /, *call: Any) -> Any: ...
    def elementwise(
        self,
        operation: Operation,
        operands: Sequence[Operand | None],
        results: Sequence[Array],
        shape: Shape,
        dtype: np.dtype[Any],
        refuse: bool,
        threads: int | None,
        undo: bool = False,
        /,
    ) -> bool: ...

    # Behind Classes
    def regions(self, tables: tuple[Array, ...], edges: Array, winners: Array, /) -> None: ...
    def classify(
        self, edges: Array, winners: Array, x: Operand, model: Array, result: Array, /
    ) -> None: ...
    def posteriors(
        self, tables: tuple[Array, ...], x: Operand, model: Array, result: Array, /
    ) -> None: ...
    def normal_masses(self, lower: Array, upper: Array, half: Array, result: Array, /) -> None: ...
    def cuts_in_units(self, scale: Scale, cuts: Array, /) -> Array: ...

    # Passes over samples
    def class_moments(
        self, samples: Ragged, n_classes: int, instrument: Instrument | None, threads: int | None, /
    ) -> Array: ...
    def extents(self, samples: Ragged, threads: int | None, /) -> tuple[Array, Array]: ...
    def bin_counts(
        self, samples: Ragged, lows: Array, widths: Array, n_bins: int, threads: int | None, /
    ) -> Array: ...
    def sketch(
        self,
        samples: Ragged,
        instrument: Instrument | None,
        parts: Parts | None,
        threads: int | None,
        /,
    ) -> Sketches: ...

    # The estimators. Each gives a "status", and the "culprit" that an error is to name.
    def fit_labelled(
        self,
        sums: Array,
        instrument: Instrument | None,
        sizes: Sizes | None,
        equal_sigma: bool,
        ddof: float,
        threads: int | None,
    ) -> Results: ...
    def fit_mixtures(
        self,
        sketch: Sketches,
        instrument: Instrument | None,
        sizes: Sizes | None,
        controls: Controls | None,
        n_classes: int,
        equal_sigma: bool,
        trim: bool,
        threads: int | None,
    ) -> Results: ...
    def fit_priors(
        self,
        sketch: Sketches,
        instrument: Instrument | None,
        sizes: Sizes | None,
        classes: KnownClasses,
        threads: int | None,
    ) -> Results: ...
    def choose_classes(
        self,
        sketch: Sketches,
        instrument: Instrument | None,
        sizes: Sizes | None,
        most: int,
        threads: int | None,
    ) -> Results: ...
    def minimum_error(self, sketch: Sketches, threads: int | None) -> Results: ...
    def find_thresholds(
        self,
        sketch: Sketches,
        instrument: Instrument | None,
        sizes: Sizes | None,
        controls: Controls | None,
        within: Array | None,
        may_be_counts: bool,
        threads: int | None,
    ) -> Results: ...

    # What find_threshold's scorer sees of one problem, on which it is also trained
    def candidate_features(self, values: Array, counts: Array, /) -> tuple[Array, Array]: ...


active: Backend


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
            active = cast(Backend, core)  # the tests hold the compiled module to the protocol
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
