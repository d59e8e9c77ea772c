"""The parameters of scikit-learn's Gaussian models, read by attribute without importing it."""

from typing import Any

import numpy as np

from ._arguments import Array
from ._interop import is_from


def _to_host(array: Any) -> Array:
    """Under array API dispatch, a model keeps the library and device of its data."""
    if is_from("torch", array):
        array = array.cpu()
    return np.asarray(array.get() if is_from("cupy", array) else array)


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
        prior = _to_host(model.weights_)
        return {"mu": _to_host(model.means_)[:, 0], "sigma": sigma, "prior": prior}
    name = type(model).__name__
    if hasattr(model, "var_smoothing") or hasattr(model, "covariance_type"):
        raise ValueError(f"this {name} is not fitted yet")
    raise TypeError(f"model must be a fitted GaussianNB or GaussianMixture, not {name}")
