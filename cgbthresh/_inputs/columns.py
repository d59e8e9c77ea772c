"""Columns and tables that can hold nulls: pandas, Polars and Arrow.

Integers stay integers in a column with a null, which goes into the mask.
"""

import datetime
import importlib
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._types import FLOAT32, FLOAT64, Array, Operand
from .labels import label_array
from .libraries import is_from, library_of, refuse_units


def read_column(name: str, value: Any) -> Operand | None:
    """None if NumPy can read the value by itself."""
    if is_from("pandas", value):
        return _from_pandas(name, value)
    if is_from("polars", value):
        return _from_polars(name, value)
    return _from_arrow(value) if is_from("pyarrow", value) else None


def split_table(value: Any) -> tuple[int, list[tuple[Any, Any]]] | None:
    """The number of rows and each column with its name, if it must be read column by column."""
    if library_of(value) == "pandas" and value.ndim == 2:
        dtypes = set(value.dtypes)
        if len(dtypes) == 1 and all(isinstance(d, np.dtype) and d.kind in "biuf" for d in dtypes):
            return None
        return len(value), list(value.items())
    if is_from("polars", value) and isinstance(value, sys.modules["polars"].DataFrame):
        return value.height, list(zip(value.columns, value.get_columns(), strict=True))
    if is_from("pyarrow", value) and hasattr(type(value), "column_names"):
        return value.num_rows, list(zip(value.column_names, value.columns, strict=True))
    return None


def _with_nulls(values: Array, nulls: Any) -> Operand:
    nulls = np.asarray(nulls)
    return Operand(values, nulls if nulls.any() else None)


def _from_pandas(name: str, value: Any) -> Operand | None:
    dtype = getattr(value, "dtype", None) if hasattr(type(value), "dtype") else None
    if dtype is None or isinstance(dtype, np.dtype) or dtype.kind in "mM":
        return None
    refuse_units(name, dtype)
    categories = getattr(dtype, "categories", None)
    if categories is not None and len(categories) and categories.dtype.kind in "biu":
        codes = sys.modules["pandas"].Categorical(value).codes
        return _with_nulls(np.asarray(categories)[codes], codes < 0)
    if dtype.kind not in "biuf":
        return None
    plain = getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", FLOAT64))
    if dtype.kind != "f" and hasattr(dtype, "numpy_dtype"):
        return _with_nulls(value.to_numpy(dtype=plain, na_value=plain.type(0)), value.isna())
    if dtype.kind != "f" and not value.isna().any():
        return None
    return Operand(value.to_numpy(dtype=FLOAT32 if plain == FLOAT32 else FLOAT64, na_value=np.nan))


def _from_polars(name: str, value: Any) -> Operand:
    polars = sys.modules["polars"]
    if not isinstance(value, polars.Series):
        raise TypeError(f"{name} must hold numbers, not a Polars {type(value).__name__}")
    dtype = value.dtype
    if isinstance(dtype, polars.Array) and len(value) * dtype.size:
        # Left to itself, Polars turns small integers with nulls into float32.
        if value.has_nulls():  # a null row would be one element
            value = value.fill_null(polars.Series([[None] * dtype.size], dtype=dtype))
        flat = _from_polars(name, value.reshape((-1, *dtype.shape[1:])))
        shape = (len(value), dtype.size, *flat.values.shape[1:])
        mask = None if flat.mask is None else flat.mask.reshape(shape)
        return Operand(flat.values.reshape(shape), mask)
    if dtype == polars.Boolean or (dtype.is_integer() and not str(dtype).endswith("128")):
        return _with_nulls(value.fill_null(strategy="zero").to_numpy(), value.is_null())
    if (dtype.is_numeric() or dtype == polars.Null) and dtype != polars.Float32:
        value = value.cast(polars.Float64)
    return Operand(value.to_numpy())


def _from_arrow(value: Any) -> Operand | None:
    arrow = sys.modules["pyarrow"]
    if isinstance(value, arrow.Scalar):
        return Operand(np.asarray(value.as_py()))
    if not isinstance(value, arrow.Array | arrow.ChunkedArray):
        return None
    if arrow.types.is_dictionary(value.type):
        # Arrow cannot decode a dictionary of views, which is what Polars' categoricals are.
        is_view = str(value.type.value_type) == "string_view"
        plain = arrow.large_string() if is_view else value.type.value_type
        value = value.cast(arrow.dictionary(value.type.index_type, plain)).cast(plain)
    is_boolean = arrow.types.is_boolean(value.type)
    if value.null_count and (is_boolean or arrow.types.is_integer(value.type)):
        filled = value.fill_null(False if is_boolean else 0)
        return Operand(*(a.to_numpy(zero_copy_only=False) for a in (filled, value.is_null())))
    return Operand(value.to_numpy(zero_copy_only=False))


def exact_labels(value: Any) -> Any:
    """Python's objects for a column that `read_column` would round."""
    is_polars = is_from("polars", value) and library_of(value) == "columns"
    is_long = is_polars and (value.dtype.is_decimal() or str(value.dtype).endswith("128"))
    return np.array(value.to_list(), object) if is_long else value


def in_own_zone(column: Any, labels: Array) -> Array:
    """NumPy reads the zoned times of Polars and Arrow as UTC, and drops the zone."""
    if library_of(column) != "columns" or labels.dtype != object or not len(labels):
        return labels
    first = column.drop_nulls()[0] if is_from("polars", column) else column.drop_null()[0].as_py()
    if (zone := getattr(first, "tzinfo", None)) is None:
        return labels

    def zoned(time: Any) -> Any:
        if isinstance(time, np.datetime64):  # it has nanoseconds, which only pandas can keep
            time = importlib.import_module("pandas").Timestamp(time)
        return time.replace(tzinfo=datetime.UTC).astimezone(zone)

    return label_array(map(zoned, labels))


def columns_like(model: Any, arrays: Sequence[Array]) -> list[Any]:
    """As columns of the library of `model`, which is Polars or Arrow."""
    if is_from("polars", model):
        return [sys.modules["polars"].Series(model.name, array) for array in arrays]
    return [sys.modules["pyarrow"].array(array) for array in arrays]
