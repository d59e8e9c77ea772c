"""The sums behind a fit of labelled samples in Dask arrays."""

from functools import partial, reduce
from typing import Any

import dask
import numpy as np

from ..._inputs.dask import as_dask_array
from ..._inputs.encoding import check_labels, codes_among, combine, encode
from ..._inputs.libraries import is_lazy
from ..._inputs.pairing import Paired
from ..._math.moments import Moments, merge
from ..._types import Array
from ..methods import moments
from .samples import DaskSamples, tree
from .sketch import sketch_of

_STEP_POINTS = 256


def _labels_of(y: Any) -> tuple[Array, Array]:
    return encode(y)[:2]


def class_moments(
    given: Paired, refuse: bool, threads: int | None
) -> tuple[DaskSamples, Array, Moments]:
    y = given.arguments.get("y")
    if is_lazy(y):
        y = as_dask_array("y", y, numbers=False)
        pieces = [dask.delayed(_labels_of)(piece) for piece in y.to_delayed().flat]
        labels, counts = tree(pieces, combine).compute()
        codes = y.map_blocks(partial(codes_among, labels=labels), meta=np.empty((0,), np.int32))
    else:
        labels, counts, codes = encode(y)
    problems = DaskSamples(given.replace(y=codes), refuse)
    check_labels(labels, counts)
    task = partial(moments.class_moments, n_classes=len(labels), threads=threads or 1)
    return problems, labels, Moments(*problems.reduce(task, partial(reduce, merge)))


def smallest_steps(problems: DaskSamples, threads: int | None, wanted: Array) -> Array:
    return sketch_of(problems, _STEP_POINTS, threads or 1).step
