"""The columns of a Dask table keep their rows together, in whatever order a shuffle leaves them."""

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
        with pytest.raises(ValueError, match="comes from a Dask shuffle"):
            fit(lazy.x, df.y.to_numpy())
        with pytest.raises(ValueError, match="x comes from a Dask shuffle"):
            fit(lazy.x.to_dask_array(lengths=True), df.y.to_numpy())
        with pytest.raises(ValueError, match="comes from a Dask shuffle"):
            fit(dd.from_pandas(df, 4).sort_values("w").x, df.y.to_numpy())
        found = fit(lazy.sort_values("id").x, df.sort_values("id").y.to_numpy())
        assert_allclose(found.mu, fit(df.x, df.y).mu)


def test_the_index_and_objects_are_keys_like_any(df):
    df = df.assign(day=pd.to_datetime(df.plate, unit="D"))
    lazy, expected = dd.from_pandas(df, 4).set_index("plate"), fit(df.x, df.y, by=df.day.dt.date)
    assert_allclose(fit(lazy.x, lazy.y, by=lazy.index).mu, expected.mu)
    assert_allclose(fit(lazy.x, lazy.y, by=lazy.day.dt.date).mu, expected.mu)


def test_rows_that_cannot_be_paired_are_refused(df):
    lazy, other = merged(df, "disk"), merged(df, "disk", ["y"])
    arrays = [column.to_dask_array(lengths=True) for column in (lazy.x, lazy.y)]
    unpaired, with_array = (
        [(lazy.x, other.y), (lazy.x, lazy.y.compute())],
        [(lazy.x, arrays[1]), arrays],
    )
    if dask.__version__.startswith("2024."):  # its arrays share one run of the table's shuffle
        for x, y in with_array:
            assert_allclose(fit(x, y).mu, fit(df.x, df.y).mu)
    else:
        unpaired += with_array
    for x, y in unpaired:
        with pytest.raises(ValueError, match=r"x comes from a Dask shuffle.*those of y"):
            fit(x, y)


def test_rows_whose_order_is_certain_pair_with_anything(df):
    expected, kept = fit(df.x, df.y).mu, merged(df, "disk").persist()
    assert_allclose(fit(kept.x, kept.y.compute().to_numpy()).mu, expected)
    indexed = dd.from_pandas(df, 4).set_index("id")
    assert_allclose(fit(indexed.x, df.set_index("id").y.sort_index()).mu, expected)
    array = merged(df, "disk")[["x", "y"]].astype(float).to_dask_array(lengths=True)
    assert_allclose(fit(array[:, 0], array[:, 1], weights=2).mu, expected)


def with_group_means(df):
    lazy = dd.from_pandas(df, 4)
    means = lazy.groupby(lazy.id % 50).x.mean(split_out=2).repartition(npartitions=1)
    return lazy.x.map_partitions(lambda x, lookup: x + 1e-12 * lookup.sum(), means, **UNALIGNED)


UNALIGNED = {"align_dataframes": False, "meta": ("x", float)}
IN_ORDER = {
    "sorted": lambda df: dd.from_pandas(df, 4).sort_values("id").x,
    "merged and sorted": lambda df: merged(df, "disk").sort_values("id").x,
    "array": lambda df: dd.from_pandas(df, 4).sort_values("id").x.to_dask_array(lengths=True),
    "table": lambda df: dd.from_pandas(df, 4).set_index("id").reset_index()[["x"]],
    "lookup table": lambda df: with_group_means(df.sort_values("id", ignore_index=True)),
}


@pytest.mark.parametrize("samples", IN_ORDER.values(), ids=IN_ORDER)
def test_a_shuffle_whose_order_does_not_reach_the_samples(df, samples):
    found = fit(samples(df), df.sort_values("id").y.to_numpy(), axis=0)
    assert_allclose(found.mu.ravel(), fit(df.x, df.y).mu, atol=1e-6)


@pytest.mark.parametrize("merges_first", [False, True])
def test_a_few_ties_in_a_sort_are_refused_however_the_tasks_happen_to_run(df, merges_first):
    lazy = merged(df, "disk") if merges_first else dd.from_pandas(df, 4)
    tied = lazy.assign(k=lazy.id.clip(lower=15)).sort_values("k")
    for x in (tied.x, tied.x.to_dask_array()):
        with dask.config.set(scheduler="sync"), pytest.raises(ValueError, match="without ties"):
            fit(x, df.y.to_numpy())


def test_equal_weights_pair_with_any_order(df):
    lazy = merged(df, "disk")
    assert_allclose(fit(lazy.x, lazy.y, weights=np.ones(N)).mu, fit(df.x, df.y).mu)
