"""The library as a scikit-learn transformer. `import cgbthresh` does not import this."""

from __future__ import annotations  # so that help() shows the short names of types

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ._fitting.automatic import find_threshold
from ._fitting.labelled import fit
from ._inputs.faults import NAN_HINT
from ._inputs.libraries import is_sparse
from ._inputs.options import brief
from ._results.types import Fit
from ._types import Array, Transform

try:
    from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
    from sklearn.utils import ClassifierTags
    from sklearn.utils.multiclass import type_of_target
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
except ImportError as error:
    raise ImportError(
        'cgbthresh.sklearn needs scikit-learn 1.6 or later: pip install "cgbthresh[sklearn]"'
    ) from error

__all__ = ["ThresholdBinarizer"]

_ACCEPTED = {"accept_sparse": ("csr", "csc"), "ensure_all_finite": "allow-nan"}


@dataclass(slots=True)
class _Table:
    """Validated values under the names of their columns, whichever library they came from."""

    values: Any
    columns: Array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.values.toarray() if is_sparse(self.values) else self.values, dtype)


class ThresholdBinarizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learn a cut for each column, and give 1 above it and 0 elsewhere.

    This is a scikit-learn transformer. NaN is left out of the fit, and stays NaN. Sparse matrices
    stay sparse, so with those a negative threshold raises a ValueError.

    Parameters
    ----------
    supervised : bool
        If true, `cgbthresh.fit` learns from a ``y`` of two classes. If false,
        `cgbthresh.find_threshold` is used, and ``y`` is ignored.
    scale : str or tuple, optional
        The ``transform`` of a supervised fit, such as "log". An unsupervised one chooses its own.

    Attributes
    ----------
    thresholds_ : ndarray, shape (n_features,)
        The cut of each column.
    separated_ : ndarray of bool, shape (n_features,)
        Whether each column shows distinct classes.
    model_ : Fit
        A model for each column, under the column's name if it has one.

    Examples
    --------
    >>> from cgbthresh.sklearn import ThresholdBinarizer
    >>> rng = np.random.default_rng(0)
    >>> X = np.r_[rng.poisson(2, (900, 2)), rng.poisson([40, 400], (100, 2))]
    >>> ThresholdBinarizer().fit_transform(X).sum(axis=0)
    array([100, 100])
    """

    def __init__(self, supervised: bool = False, scale: Transform = None) -> None:
        self.supervised = supervised
        self.scale = scale

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the cuts. Only a supervised fit reads `y`, which goes by position.

        `sample_weight` does too. It counts repeats, which may be fractions.
        """
        try:
            self.model_ = self._fitted_model(X, y, sample_weight)
        except BaseException as error:
            # Any such attribute says that it is fitted, and validation has already set some.
            for name in [name for name in vars(self) if name.endswith("_")]:
                delattr(self, name)
            if NAN_HINT in str(error):  # this class has no `invalid` to pass
                error.args = (str(error).replace(NAN_HINT, "; leave that column out"),)
            raise
        self.thresholds_ = np.array(self.model_.threshold)
        self.separated_ = np.array(self.model_.separated)
        return self

    def _fitted_model(self, X: Any, y: Any, sample_weight: Any) -> Fit:
        if not isinstance(self.supervised, bool | np.bool_):
            raise TypeError(f"supervised is {brief(self.supervised)} and must be True or False")
        if self.supervised:
            samples, y = validate_data(self, X, y, ensure_min_samples=2, **_ACCEPTED)
            _check_two_classes(y)
        else:
            samples = validate_data(self, X, **_ACCEPTED)
        if hasattr(self, "feature_names_in_"):
            samples = _Table(samples, self.feature_names_in_)
        weights: dict[str, Any] = {}
        if sample_weight is not None:
            if not (sample_weight := column_or_1d(sample_weight)).any():
                raise ValueError("every sample_weight is zero")
            weights = {"weights": sample_weight, "weights_are": "counts"}
        if self.supervised:
            return fit(samples, y, transform=self.scale, **weights)
        if self.scale is not None:
            raise ValueError("scale needs supervised=True, since find_threshold chooses its own")
        return find_threshold(samples, axis=0, **weights).model

    def transform(self, X: Any) -> Any:
        """``X > thresholds_``, in the dtype of `X`. So 1 is the class with the larger mean."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_ACCEPTED)
        if isinstance(X, np.ndarray):
            return _above(X, self.thresholds_)
        if (self.thresholds_ < 0).any():
            name = self.get_feature_names_out()[np.argmax(self.thresholds_ < 0)]
            raise ValueError(
                f"the threshold of {name} is negative, so the zeros of a sparse X would all "
                "become 1: pass a dense array"
            )
        result = X.tocsr(copy=True)
        result.sum_duplicates()
        result.data = _above(result.data, self.thresholds_[result.indices])
        result.eliminate_zeros()
        return result.asformat(X.format)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        if self.supervised:
            tags.target_tags.required = True
            tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def _check_two_classes(y: Any) -> None:
    kind = type_of_target(y, input_name="y", raise_unknown=True)
    if kind != "binary":
        raise ValueError(f"supervised=True needs a y of two classes, but this one is {kind}")
    if len(np.unique(y)) < 2:
        raise ValueError("supervised=True needs a y of two classes, but this one has 1 class")


def _above(values: Any, thresholds: Any) -> Any:
    result = (values > thresholds).astype(values.dtype)
    if values.dtype.kind == "f":
        result[np.isnan(values)] = np.nan
    return result
