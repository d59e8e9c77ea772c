"""Classes.from_sklearn, against the models' own predictions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from processes import run_python

from cgbthresh import Classes

mixture = pytest.importorskip("sklearn.mixture")


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize("prior", ["dirichlet_process", "dirichlet_distribution"])
def test_a_bayesian_mixture_keeps_its_predictions(covariance, prior):
    x = np.random.default_rng(0).normal(size=60) + np.repeat([0, 5], [45, 15])
    model = mixture.BayesianGaussianMixture(
        n_components=4,
        covariance_type=covariance,
        weight_concentration_prior_type=prior,
        max_iter=1000,
        random_state=0,
    ).fit(x[:, None])
    assert_allclose(Classes.from_sklearn(model).posterior(x), model.predict_proba(x[:, None]), 1e-9)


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
