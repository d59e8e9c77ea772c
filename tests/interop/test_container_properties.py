"""Each container gives what NumPy does, across the functions that take data and their options."""

import numpy as np
import pytest
from cases import FITS, SCALES, assert_agree, case
from numpy.testing import assert_array_equal

from cgbthresh import threshold_minimum_error

pd, pl, pa, xr, da, dd, sparse = map(
    pytest.importorskip,
    ["pandas", "polars", "pyarrow", "xarray", "dask.array", "dask.dataframe", "scipy.sparse"],
)


def named(x):
    return dict(zip("uv", x.T, strict=True))


def shuffled(column):
    return pd.Series(column).sample(frac=1, random_state=0)


# How each holds the samples, and how the labels, weights and keys.
CONTAINERS = {
    "pandas": (lambda x: pd.DataFrame(named(x)), shuffled),
    "polars": (lambda x: pl.DataFrame(named(x)), pl.Series),
    "arrow": (lambda x: pa.table(named(x)), pa.array),
    "xarray": (lambda x: xr.DataArray(x, dims=("s", "c")), lambda a: xr.DataArray(a, dims="s")),
    "sparse": (sparse.csr_array, np.asarray),
    "dask array": (lambda x: da.from_array(x, (250, 1)), lambda a: da.from_array(a, 200)),
    "dask table": (
        lambda x: dd.from_pandas(pd.DataFrame(named(x)), 2),
        lambda a: dd.from_pandas(pd.Series(a), 2),
    ),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("function", FITS)
@pytest.mark.parametrize("half", range(2))
def test_a_container_equals_numpy(container, function, half, seed):
    turn = list(CONTAINERS).index(container) + seed
    given = case(function, list(SCALES)[(turn + 3 * half) % len(SCALES)], turn)
    given = given._replace(by=np.arange(len(given.y)) % 2 if half else None)
    held = given.converted(*CONTAINERS[container])
    assert_agree(held.fitted(), given.fitted())
    if function != "choose_classes":
        model = given.model()
        assert_agree(held.applied(model), given.applied(model), tolerance=1e-12)


@pytest.mark.parametrize("container", sorted(set(CONTAINERS) - {"sparse"}))
def test_an_image_in_a_container(container):
    x = case("fit_mixture", None, 0).x
    found = threshold_minimum_error(CONTAINERS[container][0](x), axis=0)
    assert_array_equal(found, threshold_minimum_error(x, axis=0))
