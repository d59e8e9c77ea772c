"""The parameters of scikit-learn's Gaussian models, read by attribute without importing it."""

import importlib
from typing import Any

import numpy as np

from ._arguments import Array
from ._interop import is_from


def _to_host(array: Any) -> Array:
    """Under array API dispatch, a model keeps the library and device of its data."""
    if is_from("torch", array):
        array = array.cpu()
    return np.asarray(array.get() if is_from("cupy", array) else array)


def _variational_weights(model: Any) -> Array:
    """The priors with which a BayesianGaussianMixture predicts, which are not its `weights_`.

    It scores a class by the expected logarithms of its weight and its density. With one feature
    the second is the logarithm of a Gaussian plus a constant, which joins the first.
    """
    digamma = importlib.import_module("scipy.special").digamma  # scikit-learn requires SciPy
    if model.weight_concentration_prior_type == "dirichlet_process":
        # Each class takes a share of what the earlier ones left.
        taken, left = digamma(model.weight_concentration_) - digamma(
            sum(model.weight_concentration_)
        )
        logs = taken + np.cumsum(np.r_[0, left[:-1]])
    else:
        logs = digamma(model.weight_concentration_)
    half = model.degrees_of_freedom_ / 2
    logs = logs + (digamma(half) - np.log(half) - 1 / model.mean_precision_) / 2
    return np.asarray(np.exp(logs - logs.max()), model.weights_.dtype)


def parameters(model: Any) -> dict[str, Any]:
    """The arguments of Classes."""
    if hasattr(model, "theta_") and hasattr(model, "var_"):
        return {
            "mu": _to_host(model.theta_).T,
            "sigma": np.sqrt(_to_host(model.var_).T),
            "prior": _to_host(model.class_prior_),
            "labels": _to_host(model.classes_),
        }
    if hasattr(model, "means_") and hasattr(model, "covariances_"):
        n_features = model.means_.shape[1]
        if n_features != 1:
            raise ValueError(f"the mixture has {n_features} features and must have one")
        # With one feature, every covariance type holds one variance for each class, or one in all.
        sigma = np.sqrt(_to_host(model.covariances_).ravel())
        bayesian = hasattr(model, "weight_concentration_")
        prior = _variational_weights(model) if bayesian else _to_host(model.weights_)
        return {"mu": _to_host(model.means_)[:, 0], "sigma": sigma, "prior": prior}
    name = type(model).__name__
    if hasattr(model, "var_smoothing") or hasattr(model, "covariance_type"):
        raise ValueError(f"this {name} is not fitted yet")
    raise TypeError(f"model must be a fitted GaussianNB or GaussianMixture, not {name}")
