"""Classes.from_sklearn, against the models' own predictions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from processes import run_python

from cgbthresh import Classes

mixture = pytest.importorskip("sklearn.mixture")


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
def test_a_bayesian_mixture_is_read_as_its_point_estimate(covariance):
    x = np.random.default_rng(0).normal(size=600) + np.repeat([0, 5], [450, 150])
    model = mixture.BayesianGaussianMixture(
        n_components=2, covariance_type=covariance, random_state=0
    ).fit(x[:, None])
    classes = Classes.from_sklearn(model)
    assert_allclose(classes.prior, model.weights_)
    assert_allclose(classes.posterior(x), model.predict_proba(x[:, None]), atol=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("library", ["array_api_strict", "torch"])
def test_a_model_fitted_on_another_library(library):
    pytest.importorskip(library)
    pytest.importorskip("sklearn", minversion="1.8")
    code = f"""
        import warnings
        import numpy as np, sklearn, {library} as xp
        from sklearn.naive_bayes import GaussianNB
        from cgbthresh import Classes

        y = np.repeat([3, 7], [20, 10])
        x = (np.random.default_rng(0).normal(size=30) + y)[:, None]
        with sklearn.config_context(array_api_dispatch=True):
            fitted = GaussianNB().fit(xp.asarray(x), xp.asarray(y))
        warnings.simplefilter("error")
        model = Classes.from_sklearn(fitted)
        expected = GaussianNB().fit(x, y).predict_proba(x)
        np.testing.assert_allclose(model.posterior(x)[:, 0], expected, 1e-9)
        print(model.labels.tolist())
    """
    assert run_python(code, SCIPY_ARRAY_API="1").stdout.strip() == "[3, 7]"
