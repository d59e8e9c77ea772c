"""A Fit as a pandas table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .result import Fit


def to_frame(fit: Fit) -> Any:
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_frame needs pandas: pip install pandas") from error

    flat, n_classes = fit._take(fit._rows.ravel()), fit.mu.shape[-1]
    labels = range(n_classes) if fit.labels is None else fit.labels.tolist()
    columns = {}
    ends = zip(("threshold", "lower", "upper"), (flat.thresholds, *flat.interval()), strict=True)
    for name, values in ends:
        for i, column in enumerate(values.reshape(-1, n_classes - 1).T):
            columns[name if n_classes == 2 else f"{name}_{i}"] = column
    columns["error"] = flat._error_rate()
    for name in ("separation", "separated", "converged", "log_likelihood", "bic"):
        columns[name] = getattr(flat, name)
    for name in ("mu", "sigma", "prior", "n"):
        columns |= {f"{name}_{label}": getattr(flat, name)[:, c] for c, label in enumerate(labels)}

    index = None
    if len(fit._batch) > 1:
        index = pandas.MultiIndex.from_product(map(range, fit._batch))
    elif flat._columns is not None:
        index = pandas.Index(flat._columns.tolist())
    return pandas.DataFrame(columns, index)
