"""ThresholdBinarizer, among scikit-learn's own checks and tools."""

import numpy as np
import pytest
from processes import run_python

import cgbthresh

pd = pytest.importorskip("pandas")
pytest.importorskip("sklearn", "1.6")

from scipy import sparse  # noqa: E402
from sklearn.exceptions import NotFittedError  # noqa: E402
from sklearn.naive_bayes import BernoulliNB, GaussianNB  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402

from cgbthresh.sklearn import ThresholdBinarizer  # noqa: E402


@pytest.fixture
def y():
    return np.random.default_rng(0).random(600) < 0.3


@pytest.fixture
def table(y):
    rng = np.random.default_rng(1)
    columns = {"tag": rng.poisson(0.5 + 60 * y), "titre": rng.lognormal(8.0 * y, 0.7)}
    return pd.DataFrame(columns, index=rng.permutation(len(y)))


@pytest.mark.filterwarnings("ignore:.*not separated")
@pytest.mark.parametrize("supervised", [False, True])
def test_scikit_learns_checks(supervised, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("SCIPY_ARRAY_API", "1")  # or 1.6 cannot import this beside array-api-compat
        from sklearn.utils.estimator_checks import check_estimator
    # The data of these checks have a class that is constant in a column, which fit refuses.
    names = (
        "s_shape",
        "s_not_overwritten",
        "_equivalence_on_dense_data",
        "_equivalence_on_sparse_data",
    )
    refused = {f"check_sample_weight{name}": "a constant class" for name in names if supervised}
    check_estimator(ThresholdBinarizer(supervised), expected_failed_checks=refused, on_skip=None)


@pytest.mark.parametrize("supervised", [False, True])
def test_sample_weight_counts_repeats(supervised, table, y):
    repeats = np.arange(len(y)) % 3
    found = ThresholdBinarizer(supervised).fit(table, y, sample_weight=repeats / 2)
    assert found.model_.n.sum(axis=1) == pytest.approx(repeats.sum() / 2)
    weighted = ThresholdBinarizer(supervised).fit(table, y, sample_weight=repeats)
    repeated = ThresholdBinarizer(supervised).fit(
        *(np.repeat(np.array(a), repeats, 0) for a in (table, y))
    )
    assert weighted.thresholds_ == pytest.approx(repeated.thresholds_)


def test_a_pipeline_with_tables(table, y):
    pipeline = make_pipeline(ThresholdBinarizer(), BernoulliNB()).set_output(transform="pandas")
    assert pipeline.fit(table, y).score(table, y) == 1
    expected = pd.DataFrame({"tag": y, "titre": y}, table.index, dtype=float)
    pd.testing.assert_frame_equal(pipeline[0].transform(table), expected)
    assert pipeline[0].separated_.tolist() == [True, True]
    assert pipeline[0].model_["titre"].threshold == pipeline[0].thresholds_[1]


def test_a_supervised_cut_is_that_of_naive_bayes_on_the_scale(table, y):
    labels = pd.Series(np.where(y, "ill", "well"))  # its index must not pair it with the rows
    cut = ThresholdBinarizer(True, "log").fit(table[["titre"]], labels).thresholds_
    peer = GaussianNB(var_smoothing=0).fit(np.log(table[["titre"]].to_numpy()), y)
    np.testing.assert_allclose(peer.predict_proba(np.log([cut])), 0.5, atol=1e-9)


def test_missing_values_stay_missing(table, y):
    values = table.to_numpy(np.float32)
    values[0, 1] = np.nan
    result = ThresholdBinarizer().fit_transform(values)
    assert result.dtype == np.float32
    np.testing.assert_array_equal(result[:, 1], np.r_[np.nan, y[1:]])


@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array])
def test_sparse_stays_sparse(table, y, container):
    matrix = container(table.to_numpy())
    result = ThresholdBinarizer().fit_transform(matrix)
    assert (type(result), result.nnz) == (container, 2 * y.sum())
    np.testing.assert_array_equal(result.toarray(), np.c_[y, y])
    np.testing.assert_array_equal(matrix.toarray(), table)
    with pytest.raises(ValueError, match="negative"):
        ThresholdBinarizer().fit(-table.to_numpy()).transform(matrix)


def test_misuse(table, y):
    with pytest.raises(ValueError, match="two classes"):
        ThresholdBinarizer(supervised=True).fit(table, np.arange(len(y)) % 3)
    with pytest.raises(ValueError, match=r"column 'flat' .* constant; leave that column out$"):
        ThresholdBinarizer(supervised=True).fit(table.assign(flat=1), y)
    with pytest.raises(TypeError, match="True or False"):
        ThresholdBinarizer("log").fit(table)
    with pytest.raises(ValueError, match="scale needs supervised=True"):
        ThresholdBinarizer(scale="log").fit(table)


def test_the_docstring():
    from test_docs import check_examples

    check_examples(ThresholdBinarizer.__doc__, "binarizer", {"cgbthresh": cgbthresh, "np": np})


@pytest.mark.slow
def test_the_package_does_not_import_it():
    code = "import sys, cgbthresh; print([name for name in sys.modules if 'sklearn' in name])"
    assert run_python(code).stdout.strip() == "[]"


def test_a_failed_fit_leaves_it_unfitted(table, y):
    for binarizer in (ThresholdBinarizer(True), ThresholdBinarizer(True).fit(table, y)):
        with pytest.raises(ValueError, match=r"column 'flat'.*leave that column out"):
            binarizer.fit(table.assign(flat=1), y)
        with pytest.raises(NotFittedError):
            binarizer.transform(table.assign(flat=1))
        with pytest.raises(NotFittedError):
            binarizer.get_feature_names_out()


@pytest.mark.parametrize("supervised", [False, True])
@pytest.mark.parametrize("dtype", [str, pd.SparseDtype(float, 0)])
def test_it_fits_the_values_that_it_transforms(table, y, supervised, dtype):
    expected, given = ThresholdBinarizer(supervised).fit(table, y), table.astype(dtype)
    model = ThresholdBinarizer(supervised).fit(given.astype(object) if dtype is str else given, y)
    assert model.model_["titre"].threshold == pytest.approx(expected.thresholds_[1])
