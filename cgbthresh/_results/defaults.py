"""The fields of Gaussian models that most of them have alike, which are made only on demand."""

from typing import Any

import numpy as np

from .._types import Array

_OF_ONE_MODEL: dict[str, Any] = {
    "kind": np.int8(0),
    "cofactor": 1.0,
    "limits": (-np.inf, np.inf),
    "rivals": (0.0, 0.0),
    **dict.fromkeys(("margin", "n_outliers"), 0.0),
    **dict.fromkeys(("converged", "has_size", "is_checked"), True),
    **dict.fromkeys(("equal_sigma", "may_nest", "one_cut", "prior_is_known"), False),
}


class WithDefaults(dict[str, Array]):
    """Fields with a row for each model. `constants` are values that they all have."""

    def __init__(self, arrays: Any, **constants: Any) -> None:
        self.update(arrays)
        self.constants = constants

    def __missing__(self, name: str) -> Array:
        if name == "cost":
            return self.setdefault(name, np.ones(self["mu"].shape))
        value = self.constants.get(name, _OF_ONE_MODEL[name])
        return self.setdefault(name, np.array([value]).repeat(len(self["mu"]), 0))
