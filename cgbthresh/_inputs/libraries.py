"""Other libraries' containers, told apart by their types alone, so that none is imported."""

import datetime
import sys
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

PLAIN_TYPES = frozenset({np.ndarray, float, int, np.float64, np.float32})
VARIABLES = "variable"  # xarray's name for the dimension that a Dataset's variables become
TIMES = datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64

# "columns" are those of Polars and Arrow.
Library: TypeAlias = Literal["xarray", "pandas", "dask", "array_api", "columns"]


@lru_cache(maxsize=256)
def _packages(kind: type) -> frozenset[str]:
    return frozenset(str(base.__module__).partition(".")[0] for base in kind.__mro__)


def is_from(package: str, value: object) -> bool:
    """Whether the package defines the value's type or a base of it."""
    return package in _packages(type(value))  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def _library_of_type(kind: type) -> Library | None:
    packages, names = _packages(kind), {base.__name__ for base in kind.__mro__}
    if "xarray" in packages:
        return "xarray"
    if "pandas" in packages and names & {"Series", "DataFrame"}:
        return "pandas"
    if packages & {"dask", "dask_expr"}:
        return "dask"
    if packages & {"polars", "pyarrow"} and names & {"Series", "Array", "ChunkedArray"}:
        return "columns"
    standard = hasattr(kind, "__array_namespace__") and "numpy" not in packages
    tensor = packages & {"torch", "cupy"} and names & {"Tensor", "ndarray"}
    return "array_api" if standard or tensor else None


def library_of(value: object) -> Library | None:
    return _library_of_type(type(value))  # type: ignore[arg-type]


def is_dataset(value: object) -> bool:
    return is_from("xarray", value) and hasattr(type(value), "data_vars")


def is_sparse(value: object) -> bool:
    return is_from("scipy", value) and hasattr(type(value), "tocsr")


def is_table(value: object) -> bool:
    """Whether it holds named columns."""
    if is_from("dask", value):  # whose Series and scalars have `columns` too
        return hasattr(type(value), "columns") and getattr(value, "ndim", 0) == 2
    return hasattr(type(value), "columns") or is_dataset(value)


def is_dask_table(value: object) -> bool:
    """Whether it is a Dask DataFrame or Series, whose row labels are not known yet."""
    return is_from("dask", value) and hasattr(type(value), "to_dask_array")


def is_lazy(*values: Any) -> bool:
    """Whether any is Dask's, or an xarray that wraps one."""
    for value in values:
        if type(value) in PLAIN_TYPES:
            continue
        if value.chunksizes if hasattr(type(value), "chunksizes") else is_from("dask", value):
            return True
    return False


def is_null(item: object) -> bool:
    """Whether it is one of the objects that stand for a missing element."""
    return (
        item is None
        or item is getattr(sys.modules.get("pandas"), "NA", None)
        or item is getattr(sys.modules.get("numpy.ma"), "masked", None)
    )


def as_one_array(name: str, value: Any) -> Any:
    """A Dataset as a DataArray with its variables last, like the columns of a table.

    A reduction of a Dask Series, such as its mean, becomes the number.
    """
    if type(value).__name__.endswith(("GroupBy", "Resampler", "Resample")):
        raise TypeError(
            f"{name} is a {type(value).__name__}, which is not an array: pass the column itself, "
            "and its keys as by="
        )
    if is_from("dask", value) and type(value).__name__ == "Scalar":
        return value.compute()
    return value.to_dataarray().transpose(..., VARIABLES) if is_dataset(value) else value


def declares_units(kind: type) -> bool:
    return (hasattr(kind, "units") or hasattr(kind, "unit")) and not issubclass(kind, TIMES)


def _is_time(value: Any) -> bool:
    """A time's unit is only its resolution."""
    kind = getattr(getattr(value, "dtype", value), "kind", None)
    return isinstance(value, TIMES) or kind in ("m", "M")


def refuse_units(name: str, value: Any) -> None:
    """Raise for a quantity of Pint, Astropy, unyt and their like, which NumPy would strip."""
    if is_from("torch", value):  # torch.compile cannot look into a tensor's __dict__
        return
    if is_from("dask", value):
        value = getattr(value, "_meta", None) if hasattr(type(value), "dtype") else None
    for attribute in ("units", "unit"):
        # Not hasattr(value, ...): labelled arrays answer that from their labels.
        declared = hasattr(type(value), attribute) or attribute in getattr(value, "__dict__", ())
        unit = getattr(value, attribute, None) if declared else None
        if unit is not None and not _is_time(value):
            raise TypeError(
                f"{name} has units ({unit}), which would be lost: convert the means, sigmas and "
                "samples to one unit and pass their magnitudes"
            )


def to_host(array: Any) -> Any:
    """A tensor of PyTorch or CuPy where NumPy can read it."""
    if is_from("torch", array):
        return array.detach().cpu()
    return array.get() if is_from("cupy", array) else array
