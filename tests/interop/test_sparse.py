"""SciPy's sparse matrices give what their dense forms do, without becoming them."""

import tracemalloc
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import Classes, choose_classes, find_threshold, fit, fit_mixture
from cgbthresh._batches import memory

sparse = pytest.importorskip("scipy.sparse")

N = 600
Y, BY = np.arange(N) % 5 == 0, np.arange(N) // 250


def counts():
    """Sparse columns, one with no zero, one with negative entries and one with a gap."""
    x = np.random.default_rng(0).poisson(np.where(Y, 40, 0.4), (5, N)).T.astype(float)
    x[:, 1] += 1
    x[:, 2] -= 1
    x[7, 3] = np.nan
    return x


def assert_same(one, two):
    for name in ("mu", "sigma", "n", "threshold", "bic", "separation", "separated"):
        assert_allclose(getattr(one, name), getattr(two, name), rtol=1e-8, atol=1e-9)


CALLS = {
    "fit": lambda x, **options: fit(x, np.ma.array(Y, mask=np.arange(N) < 3), **options),
    "censored": lambda x, **options: fit(x, Y, transform="asinh", limits=(0, None), **options),
    "fit_mixture": lambda x, **options: fit_mixture(x, transform="asinh", **options),
    "find_threshold": lambda x, **options: find_threshold(x, **options).model,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        *({"weights": np.arange(N) % 4 * 0.7, "weights_are": k} for k in ("counts", "survey")),
        {"by": np.ma.masked_equal(BY, 1)},
    ],
    ids=["plain", "counts", "survey", "groups"],
)
def test_fits_equal_the_dense_ones(call, options):
    x = counts()
    expected = call(x, axis=0, **options)
    assert_same(call(sparse.csr_matrix(x), axis=0, **options), expected)
    assert_same(call(sparse.csc_array(x.T), axis=1, **options), expected)


@pytest.mark.parametrize("kind", ["coo", "csr", "csc", "lil", "dok", "bsr"])
def test_formats(kind):
    x = counts()[:, [0, 4]].astype(np.uint8)
    matrix = sparse.coo_array(x).asformat(kind)
    for axis in (None, 0):
        assert_same(find_threshold(matrix, axis=axis).model, find_threshold(x, axis=axis).model)
    assert_same(fit(sparse.coo_array(x[:, 0]), Y), fit(x[:, 0], Y))


def test_entries_stored_twice_or_as_zeros():
    data, rows = [1, 2, 0, 9, 9, 1, 20], [0, 0, 1, 5, 5, 2, 4]
    matrix = sparse.csc_array((data, rows, [0, 7]), (6, 1))
    assert_same(fit(matrix, [0, 0, 0, 0, 1, 1]), fit(matrix.toarray(), [0, 0, 0, 0, 1, 1]))
    assert (matrix.data.tolist(), matrix.indices.tolist()) == (data, rows)


def test_errors():
    x = counts()
    x[:, 1] = 0
    matrix = sparse.csr_array(x)
    with pytest.raises(ValueError, match="column 1 of x: it has no spread"):
        fit_mixture(matrix, axis=0)
    with pytest.warns(UserWarning, match="1 of 5"):
        assert find_threshold(matrix, axis=0).threshold[1] == 0
    weights = np.where(np.arange(N) == 301, -1, 1)
    with pytest.raises(ValueError, match=r"weights\[301\] is -1 and must not be negative"):
        fit(matrix[:, [0]], Y, weights=weights, by=BY)
    model = fit(matrix[:, [0]], Y, weights=weights, by=BY, invalid="nan")
    assert np.isnan(model.threshold).tolist() == [[False], [True], [False]]
    with pytest.raises(ValueError, match="one value for each sample"):
        fit(matrix, Y, weights=np.ones(x.shape))
    with pytest.raises(TypeError, match="weights is sparse"):
        fit(x, Y, weights=matrix)
    with pytest.raises(TypeError, match="real numbers"):
        fit(matrix * 1j, Y)


@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix"])
@pytest.mark.parametrize("labels", [Y, ~Y], ids=["zero is class 0", "it is not"])
@pytest.mark.parametrize("by", [None, BY, np.ma.masked_equal(BY, 1)])
def test_classes_come_back_sparse(kind, labels, by):
    x = counts()
    model, matrix = fit(x, labels, by=by, equal_sigma=True), getattr(sparse, kind)(x)
    for axis, turn in ((0, lambda a: a), (1, lambda a: a.T)):
        classes = model.classify(turn(matrix), axis=axis, by=by)
        expected = turn(model.classify(x, by=by))
        assert (type(classes), classes.nnz) == (type(turn(matrix)), np.count_nonzero(expected))
        assert_array_equal(classes.toarray(), expected)
    assert_array_equal(model.posterior(matrix, by=by), model.posterior(x, by=by))
    assert_array_equal(matrix.toarray(), x)


def test_one_model_and_one_axis():
    x = np.array([0, 5, 0, 1])
    for mu in ([0, 3], [3, 0]):
        model = Classes(mu, 1)
        assert_array_equal(model.classify(sparse.coo_array(x)).toarray(), model.classify(x))
        found = (model.evaluate(a, [0, 1, 1, 0]).counts for a in (sparse.coo_array(x), x))
        assert_array_equal(*found)


def test_dask_chunks_may_be_sparse():
    x = counts()
    lazy = pytest.importorskip("dask.array").from_array(x, (200, 5)).map_blocks(sparse.csr_matrix)
    assert_same(fit_mixture(lazy, axis=0, transform="asinh"), CALLS["fit_mixture"](x, axis=0))


def test_memory_follows_the_stored_entries():
    rng, shape = np.random.default_rng(0), (1_000_000, 100)
    places = [rng.integers(0, length, 50_000) for length in shape]
    matrix = sparse.csc_array((rng.poisson(30, 50_000), places), shape)
    tracemalloc.start()
    with warnings.catch_warnings(action="ignore"):
        model = fit_mixture(matrix, axis=0, transform="sqrt")
    classes = model.classify(matrix, at=5)
    peak = tracemalloc.get_traced_memory()[1]
    found = model.evaluate(matrix, np.arange(shape[0]) % 2, at=5)
    with_labels = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # the dense matrix would take 800 MB
    assert_allclose(model.n.sum(axis=1), shape[0], atol=2)  # but for an outlier
    assert with_labels < 80e6
    assert classes.nnz == matrix.nnz == found.counts[..., 1].sum()


def test_choose_classes():
    x = counts()[:, :2]
    found = (choose_classes(a, 3, axis=0, transform="sqrt") for a in (sparse.csr_array(x), x))
    for pair in zip(*found, strict=True):
        assert_allclose(*pair)


@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix", "coo_array"])
@pytest.mark.parametrize("by", [None, BY, np.ma.masked_equal(BY, 1)])
def test_evaluate_counts_the_absent_entries(kind, by):
    x, y = counts(), np.ma.array(~Y, mask=np.arange(N) < 3)
    x[:, 4] = 0  # which gives a model of NaN
    model = fit(x, y, by=by if by is None else BY, equal_sigma=True, invalid="nan")
    matrix, first = getattr(sparse, kind), model[0] if by is None else model[:, 0]
    cases = [
        (model, x, y, {}),
        (model, x, y, {"at": -0.5}),
        (model, x.T, y, {"axis": 1}),
        (model, x[:, :1], y, {}),
        (model, x, np.repeat(Y[:, None], 5, 1), {}),
        (first, x, y, {}),
    ]
    for each, samples, labels, options in cases:
        found = (each.evaluate(a, labels, by=by, **options) for a in (matrix(samples), samples))
        for pair in zip(*found, strict=True):
            assert_array_equal(*pair, strict=True)


def test_a_vector_with_repeated_indices_stays_as_it_is():
    values, places = np.array([5.0, 1, 4, 8, 2, 7]), np.array([4, 0, 4, 5, 1, 3])
    x, y = sparse.coo_array((values.copy(), (places.copy(),)), shape=(6,)), [0, 0, 0, 1, 1, 1]
    model = fit(x, y)
    assert_allclose(model.mu, [1, 8])
    assert_array_equal(model.classify(x).toarray(), y)
    assert model.evaluate(x, y).counts.tolist() == [[3, 0], [0, 3]]
    assert_array_equal([x.data, *x.coords], [values, places])


@pytest.mark.filterwarnings("ignore:.*not Gaussian")
def test_one_coarse_column_leaves_the_blocks_small(monkeypatch):
    rng, sizes, gather = np.random.default_rng(0), [], memory.Sparse._gather
    x = rng.normal(size=(400, 50)) * (rng.random((400, 50)) < 0.5)
    x[:, 0] = x[:, 0] != 0

    def counted(problems, rows, lengths):
        sizes.append(rows.stop - rows.start)
        return gather(problems, rows, lengths)

    monkeypatch.setattr(memory, "BLOCK_ELEMENTS", 2000)
    monkeypatch.setattr(memory.Sparse, "_gather", counted)
    fit(sparse.csc_array(x), np.arange(400) % 2)
    assert sum(sizes) == 3 * 50  # so the sort has had its pass
    assert max(sizes) <= 10
