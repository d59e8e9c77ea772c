"""The parameters of scikit-learn's Gaussian models, read by attribute without importing it."""

from typing import Any

import numpy as np

from .._types import Array
from .arrays import as_elements
from .axes import Axis


def _read(array: Any) -> Array:
    """Under array API dispatch, a model keeps the library and device of its data."""
    return as_elements("model", array).values


def parameters(model: Any) -> tuple[dict[str, Any], Axis]:
    """The arguments of Classes, and the names of the features."""
    features = Axis(None, getattr(model, "feature_names_in_", None))
    if hasattr(model, "theta_") and hasattr(model, "var_"):
        return {
            "mu": _read(model.theta_).T,
            "sigma": np.sqrt(_read(model.var_).T),
            "prior": _read(model.class_prior_),
            "labels": _read(model.classes_),
        }, features
    if hasattr(model, "means_") and hasattr(model, "covariances_"):
        n_features = model.means_.shape[1]
        if n_features != 1:
            raise ValueError(f"the mixture has {n_features} features and must have one")
        # With one feature, every covariance type holds one variance for each class, or one in all.
        sigma = np.sqrt(_read(model.covariances_).ravel())
        prior = _read(model.weights_)
        return {"mu": _read(model.means_)[:, 0], "sigma": sigma, "prior": prior}, features
    name = type(model).__name__
    if hasattr(model, "var_smoothing") or hasattr(model, "covariance_type"):
        raise ValueError(f"this {name} is not fitted yet")
    raise TypeError(f"model must be a fitted GaussianNB or GaussianMixture, not {name}")
