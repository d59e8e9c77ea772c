"""Controls, known classes, sketches and named keys, beside other libraries."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from scipy import optimize, sparse, special, stats

from cgbthresh import Sketch, find_threshold, fit, fit_mixture

TABLES = {
    "pandas": lambda table: table,
    "Polars": pl.from_pandas,
    "Arrow": pa.Table.from_pandas,
    "Dask": lambda table: dd.from_pandas(table, npartitions=3),
    "xarray": lambda table: table.to_xarray(),
}
any_table = pytest.mark.parametrize("like", TABLES.values(), ids=TABLES)


@pytest.fixture
def table():
    r = np.random.default_rng(0)
    y = r.random(900) < 0.3
    columns = {"a": r.normal(5 * y), "b": r.normal(20 + 6 * y)}
    return pd.DataFrame(columns | {"plate": r.choice(["p", "q"], 900), "day": r.choice(2, 900)})


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("sizes", [(40, 0), (0, 40), (15, 15)])
@pytest.mark.parametrize("distance", [2, 3])
def test_a_mixture_with_controls_reaches_the_maximum(sizes, distance, seed):
    r = np.random.default_rng(seed)
    x = np.r_[r.normal(0, 1, 900), r.normal(distance, 0.8, 600)]
    controls = r.normal(0, 1, sizes[0]), r.normal(distance, 0.8, sizes[1])

    def loss(p):
        classes = [stats.norm(mu, np.exp(log)) for mu, log in (p[1::2], p[2::2])]
        each = [
            special.log_expit(s * p[0]) + c.logpdf(x) for s, c in zip((-1, 1), classes, strict=True)
        ]
        known = (c.logpdf(own).sum() for c, own in zip(classes, controls, strict=True))
        return -np.logaddexp(*each).sum() - sum(known)

    model, best = fit_mixture(x, controls=controls), optimize.minimize(loss, [0, 0, distance, 0, 0])
    ours = np.r_[special.logit(model.prior[1]), model.mu, np.log(model.sigma)]
    assert loss(ours) <= best.fun + 1e-8
    np.testing.assert_allclose(ours, best.x, atol=1e-3)


@any_table
@pytest.mark.parametrize("by", ["plate", ["plate", "day"]])
def test_by_names_columns(table, like, by):
    own = table[["a", *np.ravel(by), "b"]]
    keys = [table[title] for title in np.ravel(by)]
    wanted, found = find_threshold(table[["a", "b"]], by=keys), find_threshold(like(own), by=by)
    frames = found.model.to_frame(), wanted.model.to_frame()
    pd.testing.assert_frame_equal(*frames, check_names=False)  # Arrow's columns know no names
    classes = wanted.model.classify(table[["a", "b"]], by=keys)
    np.testing.assert_array_equal(np.asarray(found.model.classify(like(own), by=by)), classes)


def test_by_with_labels_and_with_bad_names(table):
    y = table["a"] > 2.5
    found = fit(table[["b", "plate"]], y, by="plate")
    assert found.mu.tolist() == fit(table[["b"]], y, by=table["plate"]).mu.tolist()
    with pytest.raises(ValueError, match="by\\[1\\] names 'well', but the columns of x are"):
        find_threshold(table, by=["plate", "well"])
    with pytest.raises(ValueError, match="leaves no samples"):
        find_threshold(table[["plate"]], by="plate")


def test_a_key_for_each_row_may_be_a_column_name(table):
    with pytest.raises(ValueError, match="pass a key for each row as an array"):
        fit_mixture(table[["a", "b"]], by=["a", "b"] * 450)
    model = fit_mixture(table[["a", "b"]], by=np.array(["a", "b"] * 450))
    assert model.n.sum(axis=-1).round().tolist() == [[450, 450]] * 2


@any_table
@pytest.mark.filterwarnings("ignore:.*not separated")
def test_a_table_of_controls_is_matched_by_column(table, like):
    lower = table[table["a"] < 1.5].reset_index()[["b", "day", "a"]]
    alone = [fit_mixture(table[c], controls=(lower[c], None)).mu for c in "ab"]
    for entry in like(lower), dict(lower):
        found = fit_mixture(like(table[["a", "b"]]), axis=0, controls=(entry, None))
        np.testing.assert_allclose(found.mu, alone, 1e-12)
    with pytest.raises(ValueError, match=r"controls\[0\] lacks the column 'b'"):
        find_threshold(table[["a", "b"]], controls=(like(lower[["a"]]), None))


def test_each_plate_has_its_own_table_of_controls(table):
    lower = dict(list(table[table["a"] < 1.5][["b", "a"]].groupby(table["plate"])))
    found = fit_mixture(table[["a", "b", "plate"]], axis=0, by="plate", controls=(lower, None))
    alone = fit_mixture(table["b"][table["plate"] == "q"], controls=(lower["q"]["b"], None))
    assert found["q", "b"].mu.tolist() == alone.mu.tolist()

    long = table[table["a"] < 1.5]
    for entry in long, pl.from_pandas(long), dict(list(long.groupby("plate"))):
        found = fit_mixture(table[["a", "b", "plate"]], axis=0, by="plate", controls=(entry, None))
        assert found["q", "b"].mu.tolist() == alone.mu.tolist()
    for entry in long.set_index("plate")["b"], long[["plate", "b"]]:
        found = fit_mixture(table["b"], by=table["plate"], controls=(entry, None))
        assert found["q"].mu.tolist() == alone.mu.tolist()


def test_controls_meet_named_rows_and_columns_in_any_container(table):
    x, lower = table[["a", "b"]], table[table["a"] < 1.5][["b", "a"]]
    wanted = fit_mixture(x, axis=0, controls=(lower, None)).mu.tolist()
    assert fit_mixture(x.T, axis=1, controls=(lower, None)).mu.tolist() == wanted
    assert fit_mixture(x, controls=(xr.DataArray(lower), None)).mu.tolist() == wanted
    with pytest.raises(ValueError, match="is indexed by the names of problems"):
        fit_mixture(x, controls=(lower.stack().droplevel(0), None))


def test_a_model_for_each_plate_serves_its_days(table):
    model = fit_mixture(table["a"], by=table["plate"])
    found = model.fit_prior(table["a"], by=table[["day", "plate"]])
    alone = model["q"].fit_prior(table.query("plate == 'q' and day == 0")["a"])
    assert found[0, "q"].n.tolist() == alone.n.tolist()
    with pytest.raises(ValueError, match=r"grouped by \['plate'\], but the samples by \['day'\]"):
        model.fit_prior(table["a"], by=table["day"])


def test_a_data_array_of_controls_is_matched_by_dimension(table):
    x = xr.DataArray(table[["a", "b"]], dims=["cell", "marker"])
    lower = x[table["a"].to_numpy() < 1.5].rename(cell="control")
    found = fit_mixture(x, axis="cell", controls=(lower.T[::-1], None))
    assert found["b"].mu.tolist() == fit_mixture(x[:, 1], controls=(lower[:, 1], None)).mu.tolist()


def test_lazy_samples_take_controls_a_range_and_known_classes(table):
    x = table[["a", "b"]].to_numpy()
    negatives = np.sort(x, axis=0)[100:600:100]
    lazy, known = da.from_array(x, chunks=(300, 1)), {"controls": (negatives, None), "axis": 0}
    found, wanted = (find_threshold(each, within=([1, 21], None), **known) for each in (lazy, x))
    assert found.threshold.tolist() == wanted.threshold.tolist()
    priors = [wanted.model.fit_prior(each, axis=0).prior for each in (lazy, x)]
    np.testing.assert_array_equal(*priors)


def test_known_classes_meet_a_table_by_column(table):
    model = fit_mixture(table[["a", "b"]], axis=0)
    found = model.fit_prior(table[["b", "plate"]], by="plate")
    alone = model["b"].fit_prior(table["b"][table["plate"] == "q"])
    assert found.to_frame().loc[("q", "b"), "prior_1"] == alone.prior[1]


@any_table
def test_a_sketch_keeps_the_columns_of_tables(table, like):
    sketch = Sketch(like(table[["a", "b"]][:400])).add(like(table[["b", "a"]][400:]))
    assert fit_mixture(sketch)["b"].mu.tolist() == fit_mixture(table["b"]).mu.tolist()
    with pytest.raises(ValueError, match="x lacks the column 'b'"):
        sketch.add(like(table[["a", "day"]]))


def test_a_sketch_takes_sparse_and_lazy_arrays():
    r = np.random.default_rng(0)
    x = r.poisson(r.choice([0.3, 30], (600, 3)))
    sketch = Sketch(sparse.csr_array(x[:200]), axis=0).add(da.from_array(x[200:], (150, 2)), axis=0)
    assert find_threshold(sketch).threshold.tolist() == find_threshold(x, axis=0).threshold.tolist()
