"""The arguments of a fit as the kind of batch that can hold them."""

from .._inputs.libraries import is_lazy
from .._inputs.pairing import Paired
from .data.samples import Batch, Samples


def batch_of(given: Paired, refuse: bool) -> Batch:
    if is_lazy(*given.arguments.values()):
        from .dask.samples import DaskSamples

        return DaskSamples(given, refuse)
    return Samples(given, refuse)
