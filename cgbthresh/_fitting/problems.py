"""The arguments of a fit as the kind of batch that can hold them."""

from .._inputs.libraries import is_lazy, is_sparse
from .._inputs.pairing import Paired
from .data.groups import GroupedSamples
from .data.samples import Batch, Samples
from .data.sparse import SparseSamples


def batch_of(given: Paired, refuse: bool) -> Batch:
    if is_sparse(next(iter(given.arguments.values()))):
        return SparseSamples(given, refuse)
    if is_lazy(*given.arguments.values(), *given.keys.values()):
        from .dask.groups import DaskGroups
        from .dask.samples import DaskSamples

        return (DaskGroups if given.keys else DaskSamples)(given, refuse)
    return (GroupedSamples if given.keys else Samples)(given, refuse)
