"""The columns of a Dask table keep their rows together, in whatever order a shuffle leaves them."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import fit, fit_mixture

pd, dask, dd = map(pytest.importorskip, ["pandas", "dask", "dask.dataframe"])

N = 4000


@pytest.fixture(autouse=True)
def on_threads():
    with dask.config.set(scheduler="threads", num_workers=4):
        yield


@pytest.fixture(scope="module")
def df():
    rng = np.random.default_rng(0)
    y, plate = rng.random(N) < 0.4, rng.integers(0, 2, N)
    x = rng.normal(6 * y + 20 * plate)
    return pd.DataFrame({"id": rng.permutation(N), "x": x, "y": y, "plate": plate, "w": 1 + 2 * y})


def merged(df, method, right=("y", "plate", "w")):
    one, two = dd.from_pandas(df[["id", "x"]], 4), dd.from_pandas(df[["id", *right]], 4)
    return one.merge(two, on="id", shuffle_method=method, broadcast=False)


def scrambled(part):
    return part.sample(frac=1).reset_index(drop=True)


def filtered(table):
    return table[table.id >= 0].assign(x=lambda kept: kept.x + 0 * kept.w)


TABLES = {
    "disk": lambda df: merged(df, "disk"),
    "tasks": lambda df: merged(df, "tasks"),
    "filtered": lambda df: filtered(merged(df, "disk")),
    "ties": lambda df: dd.from_pandas(df.assign(k=df.id % 9), 4).set_index("k"),
    "unseeded": lambda df: dd.from_pandas(df, 4).map_partitions(scrambled),
}


def check_every_call(lazy, df):
    model = fit(df.x, df.y, by=df.plate, weights=df.w)
    found = fit(lazy.x, lazy.y, by=lazy.plate, weights=lazy.w)
    assert_allclose([found.mu, found.n], [model.mu, model.n])
    counts = (model.evaluate(t.x, t.y, by=t.plate).counts for t in (lazy, df))
    assert_array_equal(*counts)
    assert_allclose(*(np.sum(model.classify(t.x, by=t.plate)) for t in (lazy, df)))


@pytest.mark.slow
@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_columns_keep_their_rows(df, table):
    check_every_call(table(df), df)


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_named_columns_keep_their_rows(df, table):
    lazy, named = table(df)[["x", "y", "plate", "w"]], {"y": "y", "by": "plate", "weights": "w"}
    model, found = fit(df.x, df.y, by=df.plate, weights=df.w), fit(lazy, **named)
    assert_allclose([found[:, "x"].mu, found[:, "x"].n], [model.mu, model.n])
    counts = found.evaluate(lazy, **named).counts
    assert_array_equal(counts[:, 0], model.evaluate(df.x, df.y, by=df.plate, weights=df.w).counts)


def test_tables_mixtures_and_posteriors(df):
    lazy, model = merged(df, "disk"), fit(df.x, df.y, by=df.plate)
    assert_allclose(fit(lazy[["x"]], lazy.y)["x"].mu, fit(df.x, df.y).mu)
    mixtures = (fit_mixture(t.x, by=t.plate, weights=t.w).prior for t in (lazy, df))
    assert_allclose(*mixtures, rtol=1e-6)
    assert_allclose(*(np.sum(model.posterior(t.x, by=t.plate), axis=0) for t in (lazy, df)))


@pytest.mark.slow
def test_a_shuffle_between_workers(df, cluster):
    with cluster.as_current(), dask.config.set(scheduler=cluster):
        lazy = merged(df, "p2p")
        assert_allclose(fit(lazy.x, lazy.y, by=lazy.plate).mu, fit(df.x, df.y, by=df.plate).mu)
        assert_allclose(fit(lazy[["x", "y"]], "y")["x"].mu, fit(df.x, df.y).mu)
        for x in lazy.x, dd.from_pandas(df, 4).sort_values("w").x:
            with pytest.raises(ValueError, match="without a rising index"):
                fit(x, df.y.to_numpy())


def test_the_index_and_objects_are_keys_like_any(df):
    df = df.assign(day=pd.to_datetime(df.plate, unit="D"))
    lazy, expected = dd.from_pandas(df, 4).set_index("plate"), fit(df.x, df.y, by=df.day.dt.date)
    assert_allclose(fit(lazy.x, lazy.y, by=lazy.index).mu, expected.mu)
    assert_allclose(fit(lazy.x, lazy.y, by=lazy.day.dt.date).mu, expected.mu)


def with_group_means(df):
    lazy = dd.from_pandas(df, 4)
    means = lazy.groupby(lazy.id % 50).x.mean(split_out=2).repartition(npartitions=1)
    return lazy.x.map_partitions(lambda x, lookup: x + 1e-12 * lookup.sum(), means, **UNALIGNED)


def by_id(df):
    return df.sort_values("id").y.to_numpy()


def tied(lazy):
    return lazy.assign(k=lazy.id.clip(lower=15)).sort_values("k")


def arrays_of(lazy):
    return lazy.x.to_dask_array(lengths=True), lazy.y.to_dask_array(lengths=True)


UNALIGNED = {"align_dataframes": False, "meta": ("x", float)}
UNPAIRED = {
    "two merges": lambda df: (merged(df, "disk").x, merged(df, "disk", ["y"]).y),
    "computed": lambda df: (merged(df, "disk").x, merged(df, "disk").y.compute()),
    "array": lambda df: (merged(df, "disk").x, merged(df, "disk").y.to_dask_array(lengths=True)),
    "two sorts with ties": lambda df: (TABLES["ties"](df).x, TABLES["ties"](df[::-1]).y),
    "a few ties": lambda df: (tied(dd.from_pandas(df, 4)).x, by_id(df)),
    "merged, with a few ties": lambda df: (tied(merged(df, "disk")).x, by_id(df)),
    "merged and sorted": lambda df: (merged(df, "disk").sort_values("id").x, by_id(df)),
    "sampled": lambda df: (dd.from_pandas(df, 4).sample(frac=1).x, df.y.to_numpy()),
}
PAIRED = {
    "pandas": lambda df: (dd.from_pandas(df, 4).x, df.y),
    "two tables": lambda df: (dd.from_pandas(df.x, 4), dd.from_pandas(df.y, 3)),
    "indexed": lambda df: (dd.from_pandas(df, 4).set_index("id").x, by_id(df)),
    "indexed merge": lambda df: (merged(df, "disk").set_index("id").x, by_id(df)),
    "sorted array": lambda df: (merged(df, "disk").sort_values("id").x.to_dask_array(), by_id(df)),
    "lookup table": lambda df: (with_group_means(df), df.y.to_numpy()),
    "persisted": lambda df: arrays_of(merged(df, "disk").persist()),
}


@pytest.mark.parametrize("columns", UNPAIRED.values(), ids=UNPAIRED)
def test_rows_whose_order_may_vary_are_refused(df, columns):
    with pytest.raises(ValueError, match="x is from a Dask table without a rising index"):
        fit(*columns(df))


@pytest.mark.parametrize("columns", PAIRED.values(), ids=PAIRED)
def test_rows_whose_order_is_certain_pair_with_anything(df, columns):
    assert_allclose(fit(*columns(df), weights=2).mu, fit(df.x, df.y).mu, atol=1e-6)


def counted_rows(lazy):
    return lazy.assign(i=lazy.id.notnull().cumsum()).set_index("i", sorted=True)


@pytest.mark.parametrize(
    "columns",
    [
        arrays_of,
        lambda lazy: lazy[["x", "y"]].astype(float).to_dask_array(lengths=True).T,
        lambda lazy: (lazy.x.values + 1, lazy.y.values),
        lambda lazy: (lazy.x.to_dask_array(), lazy.y.compute().to_numpy()),
        lambda lazy: (counted_rows(lazy).x, counted_rows(lazy).y.compute()),
    ],
    ids=["arrays", "one array", "values", "beside NumPy", "a counted index"],
)
def test_rows_whose_order_does_vary_are_refused_in_any_form(df, columns):
    with pytest.raises(ValueError, match="x changes each time it is computed"):
        fit(*columns(TABLES["unseeded"](df)))


@pytest.mark.parametrize("n_partitions", [1, 4])
def test_columns_with_other_rows_are_refused(df, n_partitions):
    lazy, model = dd.from_pandas(df, n_partitions), fit(df.x, df.y, by=df.plate)
    later = dd.from_pandas(df.set_axis(df.index + N // 2), n_partitions)
    for call in (
        lambda: model.classify(lazy[lazy.id > 2000].x, by=lazy.plate),
        lambda: fit(lazy.x[lazy.id > 100].reset_index(drop=True), lazy.y),
        lambda: fit(lazy.x, lazy.y, weights=lazy.w[lazy.id > 2000]),
        lambda: fit(lazy.x, later.y),
    ):
        with pytest.raises(ValueError, match="labelled differently"):
            call()


def test_joining_columns_leaves_the_warning_filters_alone(df):
    lazy = dd.from_pandas(df, 2)
    fit(lazy.x, lazy.y, weights=np.array(2))
    warnings.simplefilter("ignore")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: fit(lazy.x, lazy.y), range(12)))
    assert ("error", None, UserWarning, None, 0) not in warnings.filters
