"""The moments of labelled samples."""

from ... import _backend
from ..._math.moments import Moments, merge_all
from ..data.samples import Samples


def class_moments(problems: Samples, n_classes: int, threads: int | None) -> Moments:
    """With a row for each problem and a column for each class."""
    assert problems.codes is not None
    arrays = problems.x, problems.weights, problems.codes
    return merge_all(
        _backend.active.class_moments(*arrays, len(problems.batch), n_classes, None, threads)
    )
