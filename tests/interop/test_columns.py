import numpy as np
import pytest
from calls import CALLS, assert_exact, problems
from numpy.testing import assert_array_equal

import cgbthresh
from cgbthresh._inputs.arrays import as_operand

pl, pa = pytest.importorskip("polars"), pytest.importorskip("pyarrow")


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(("make", "kind"), [(pl.Series, pl.Series), (pa.array, pa.Array)])
def test_columns_give_columns(name, make, kind):
    arguments = problems(5)
    results = CALLS[name](*map(make, arguments))
    assert all(isinstance(result, kind) for result in results)
    assert_exact(name, results, arguments)


@pytest.mark.parametrize("kind", [pl.Int8, pl.Float32, pl.Float64, pl.Boolean, pl.Decimal(9, 2)])
def test_nulls_are_nan(kind):
    series = pl.Series([0, None, 1]).cast(kind)
    arrow = series.to_arrow()
    chunked = pa.chunked_array([arrow[:2], arrow[2:]])
    for column in (series, arrow, chunked, chunked.dictionary_encode()):
        result = np.asarray(cgbthresh.threshold(column, 1, 4, 1))
        assert_array_equal(result, [2, np.nan, 2.5])
        assert result.dtype == ("float32" if kind == pl.Float32 else "float64")
    frame = pl.DataFrame({"a": series, "b": [3, 4, 5]})
    for table in (frame, frame.to_arrow()):
        assert_array_equal(as_operand("x", table).floats(), [[0, 3], [np.nan, 4], [1, 5]])


def test_results_that_are_no_column_are_numpy_arrays():
    column, out = pl.Series([0, 2]), np.empty(2)
    assert cgbthresh.threshold(column, 1, [[4], [6]], 1).tolist() == [[2, 3], [3, 4]]
    assert cgbthresh.threshold(column, 1, pa.scalar(4), 1, out=out) is out
    assert out.tolist() == [2, 3]


@pytest.mark.parametrize("value", [pl.Series(["1"]), pa.array(["1"]), pl.col("a")])
def test_what_holds_no_numbers_is_refused(value):
    with pytest.raises(TypeError, match="mu1 must hold"):
        cgbthresh.threshold(value, 1, 3, 1)
