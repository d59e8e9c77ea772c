"""xarray's own alignment, and what becomes of attributes."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .libraries import is_dataset


def common_unit(lengths: Mapping[str, Any]) -> Any:
    """The `units` attribute of those that have one."""
    units = {name: v.attrs["units"] for name, v in lengths.items() if "units" in v.attrs}
    if len(set(map(str, units.values()))) > 1:
        listed = ", ".join(f"{name} in {unit}" for name, unit in units.items())
        raise ValueError(f"the units differ ({listed}): convert the arguments to one unit")
    return next(iter(units.values()), None)


def apply_aligned(
    function: Callable[..., Sequence[Any]], values: Sequence[Any], units: Sequence[Any], exact: bool
) -> list[Any]:
    """The labelled results of `function` on the aligned data, each with one of `units` or None."""
    xarray, count = sys.modules["xarray"], len(units)
    answer = xarray.apply_ufunc(
        function if count > 1 else lambda *data: function(*data)[0],
        *values,
        output_core_dims=[()] * count,
        join="exact" if exact else xarray.get_options()["arithmetic_join"],
        dask="allowed",
        keep_attrs="drop_conflicts",  # for the sake of the coordinates
    )
    results = list(answer) if count > 1 else [answer]
    for result, unit in zip(results, units, strict=True):
        # What described an argument does not describe the result.
        for variable in result.values() if is_dataset(result) else ():
            variable.attrs = {}
        result.attrs = {} if unit is None else {"units": unit}
    return results
