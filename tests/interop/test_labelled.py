import tracemalloc

import numpy as np
import pytest
from calls import CALLS, assert_exact, problems
from numpy.testing import assert_array_equal
from processes import run_python

import cgbthresh
from cgbthresh._inputs.arrays import as_operand

pd = pytest.importorskip("pandas")
NAN = np.nan


@pytest.fixture
def xr():
    return pytest.importorskip("xarray")


def test_importing_and_plain_calls_load_no_other_library():
    loaded = run_python("""
        import sys, numpy, cgbthresh
        cgbthresh.threshold([0, 1], numpy.ma.ones(2), 3, numpy.int8(2))
        print(*sys.modules)
    """).stdout.split()
    others = {"array_api_compat", "dask", "jax", "numba", "pandas", "polars", "pyarrow", "xarray"}
    assert "cgbthresh" in loaded
    assert not others.intersection(loaded)


@pytest.mark.parametrize("name", CALLS)
def test_series_are_paired_by_label(name, backend):
    arguments, labels = problems(6), list("abcdef")
    shuffled = [
        pd.Series(a, labels).sample(frac=1, random_state=i) for i, a in enumerate(arguments)
    ]
    assert_exact(name, [result[labels] for result in CALLS[name](*shuffled)], arguments)


def test_series_keep_a_shared_order_name_and_dtype():
    mu = pd.Series([2, 0, 4], list("bab"), "float32", name="mu")
    expected = pd.Series([3, 2, 4], mu.index, "float32", name="mu")
    pd.testing.assert_series_equal(cgbthresh.threshold(mu, 1, 4 + 0 * mu, 1).clip(0, 4), expected)
    assert cgbthresh.boundaries(mu, 1, 5, 1).inside.dtype == "int8"


def test_alignment_is_that_of_pandas_arithmetic():
    # With equal sigmas, the threshold is the midpoint.
    series = pd.Series({"c": 1, "a": 2, "z": 3})
    frame = pd.DataFrame([[10.0, 20, 30], [40, 50, 60]], [5, 3], list("abc"))
    levels = pd.MultiIndex.from_product([["c", "a"], [2, 1]], names=["group", "item"])
    nested = pd.Series([10.0, 20, 30, 40], levels)
    pairs = [
        (series, frame.iloc[0]),
        (series, frame),
        (frame.iloc[::-1, 1:] - 100, frame),
        (series.rename_axis("group"), nested),
        (nested.swaplevel() - 100, nested.iloc[::-1]),
    ]
    for a, b in pairs:
        check = pd.testing.assert_frame_equal if b.ndim == 2 else pd.testing.assert_series_equal
        check(cgbthresh.threshold(a, 1, b, 1), (a + b) / 2)


def test_an_invalid_element_is_named_by_its_place_before_alignment():
    mu, sigma = pd.Series({"a": 0, "b": 1}), pd.Series({"b": -1, "a": 1})
    with pytest.raises(ValueError, match=r"sigma1\[0\] is -1 and must be positive"):
        cgbthresh.threshold(mu, sigma, 4, 1)
    assert_array_equal(cgbthresh.threshold(mu, sigma, 4, 1, invalid="nan"), [2, NAN])


def test_what_cannot_be_aligned_is_refused(xr):
    mu = pd.Series({"a": 0, "b": 1})
    with pytest.raises(ValueError, match="sigma1 has no labels"):
        cgbthresh.threshold(mu, [1, 2], mu[::-1], 1)
    with pytest.raises(ValueError, match="mu2 has the label 'a' more than once"):
        cgbthresh.threshold(mu, 1, pd.Series([1, 2], ["a", "a"]), 1)
    with pytest.raises(ValueError, match=r"broadcast to \(3, 2\), but the labels of mu1"):
        cgbthresh.threshold(mu, np.ones((3, 1)), 3, 1)
    with pytest.raises(TypeError, match=r"mu2 \(xarray DataArray\) and mu1 \(pandas Series\)"):
        cgbthresh.threshold(mu, 1, xr.DataArray([1, 2]), 1)
    with pytest.raises(TypeError, match="out is for NumPy results"):
        cgbthresh.threshold(mu, 1, 3, 1, out=np.empty(2))
    labelled = xr.DataArray([0, 1], {"band": ["a", "b"]})
    with pytest.raises(ValueError, match="cannot align"):
        cgbthresh.threshold(labelled, [1, 2], labelled[::-1], 1)


@pytest.mark.parametrize(
    "kind", ["Int8", "Float32", "Float64", "boolean", "object", "category", "Sparse[float]"]
)
def test_pandas_nulls_are_nan(kind):
    column = pd.Series([0, None, 1], dtype=kind)
    result = cgbthresh.threshold(column, 1, 4, 1)
    assert_array_equal(result, [2, NAN, 2.5])
    assert result.dtype == ("float32" if kind == "Float32" else "float64")
    table = as_operand("x", pd.DataFrame({"a": column, "b": [True, False, True]}))
    assert_array_equal(table.floats(), [[0, 1], [NAN, 0], [1, 1]])


def test_a_column_of_text_is_named():
    with pytest.raises(TypeError, match="column 'b' of mu1 must hold real numbers"):
        cgbthresh.threshold(pd.DataFrame({"a": [1], "b": ["1"]}), 1, 3, 1)


@pytest.mark.parametrize("name", CALLS)
def test_data_arrays_are_paired_by_dimension_and_label(name, xr):
    arguments, coords = problems((2, 3)), {"row": [10, 20], "column": list("abc")}
    labelled = [xr.DataArray(a, coords) for a in arguments]
    labelled[2], labelled[3] = labelled[2].T, labelled[3][::-1, [2, 0, 1]]
    results = [r.sel(coords).transpose(*coords) for r in CALLS[name](*labelled)]
    assert_exact(name, results, arguments)


def test_datasets_and_attributes(xr):
    mu = xr.DataArray([0, 2], {"z": ("z", [1, 2], {"units": "km"})}, attrs={"units": "K", "a": 1})
    lower, upper, inside = cgbthresh.boundaries(mu, 1, 4, 1)
    assert (lower.attrs, upper.attrs, inside.attrs) == ({"units": "K"}, {"units": "K"}, {})
    assert upper.z.attrs == {"units": "km"}
    assert cgbthresh.posterior(mu, 0, 1, 4, 1).attrs == {}
    with pytest.raises(ValueError, match=r"the units differ \(mu1 in K, mu2 in degC\)"):
        cgbthresh.threshold(mu, 1, mu.assign_attrs(units="degC"), 1)
    both = cgbthresh.boundaries(xr.Dataset({"a": mu, "b": mu - 2}), 1, 4, 1).upper
    assert_array_equal([both.a, both.b], [[2, 3], [1, 2]])
    assert cgbthresh.threshold(mu[0], 1, 4, 1).item() == 2
    with pytest.raises(ValueError, match=r"sigma2\[1\] is 0"):
        cgbthresh.threshold(mu, 1, xr.DataArray([4, 5], dims="y"), mu[::-1])


def test_quantities_are_refused_wherever_they_hide(xr):
    da = pytest.importorskip("dask.array")
    metres = pytest.importorskip("pint").UnitRegistry().Quantity(np.ones(2), "m")
    hidden = [[np.ones(2), metres], xr.DataArray(metres), da.from_array(metres, asarray=False)]
    for value in [metres, metres[0], *hidden]:
        with pytest.raises(TypeError, match=r"sigma1 has units \(meter\)"):
            cgbthresh.threshold(0, value, 3, 1)
        with pytest.raises(TypeError, match="x has units"):
            as_operand("x", value)


def test_an_array_subclass_with_a_unit_is_refused_but_a_label_is_no_unit():
    class Quantity(np.ndarray):
        unit = "m"

    with pytest.raises(TypeError, match=r"mu1 has units \(m\)"):
        cgbthresh.threshold(np.ones(2).view(Quantity), 1, 3, 1)
    assert cgbthresh.threshold(pd.Series({"units": 0}), 1, 4, 1)["units"] == 2


@pytest.mark.parametrize("options", [{}, {"transform": "sqrt"}, {"limits": (1, None)}])
def test_the_error_in_a_table_is_that_of_the_confusion(options):
    rng, y = np.random.default_rng(0), np.arange(400) % 5
    mu, sigma = rng.uniform(3, 9, (30, 5)), rng.lognormal(-1, 1, (30, 5))
    mu[0], sigma[0] = [9, 20, 30, 40, 50], 0.4  # errors that 1 less the diagonal would lose
    x = abs(rng.normal(mu[:, y], sigma[:, y]))
    x[1] = np.nan
    model = cgbthresh.fit(x, y, axis=1, invalid="nan", **options)
    expected = (model.confusion() * (1 - np.eye(5)) * model.prior[..., None]).sum(axis=(1, 2))
    np.testing.assert_allclose(model.to_frame().error, expected, rtol=1e-10)


@pytest.mark.parametrize("limits", [None, (0, None)])
def test_a_table_of_many_classes_takes_no_square_of_them(limits):
    y = np.arange(12_000) % 2000
    x = np.random.default_rng(0).normal(5 * y + 0.5)
    tracemalloc.start()
    cgbthresh.fit(x, y, limits=limits).to_frame()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2000**2 / 2
