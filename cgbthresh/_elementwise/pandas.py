"""Series and DataFrames, aligned as in pandas' own arithmetic."""

from collections.abc import Sequence
from typing import Any

from .._inputs.arrays import as_operand, broadcast_shape
from .._inputs.frames import joined_like, labelled, outer_join
from .call import Call


def solve(call: Call) -> Sequence[Any]:
    given = call.of("pandas")
    labels = {name: value.axes for name, value in given.items()}
    operands = {name: as_operand(name, value) for name, value in call.given.items()}
    axes = []
    # Counting from the last axis puts a Series along the columns of a DataFrame.
    for axis in range(-max(map(len, labels.values())), 0):
        indexes = {name: own[axis] for name, own in labels.items() if len(own) >= -axis}
        axes.append(outer_join(indexes))
        moved = [name for name, index in indexes.items() if not index.equals(axes[-1])]
        for name in moved:
            operands[name] = joined_like(operands[name], axis, indexes[name], axes[-1])
        for name, (array, _) in operands.items():
            if moved and name not in given and array.ndim >= -axis and array.shape[axis] != 1:
                raise ValueError(
                    f"{name} has no labels, and those of {' and '.join(indexes)} differ, so its "
                    "order is unknown: give it labels, or align the others first"
                )
    shape = broadcast_shape({name: operand.values.shape for name, operand in operands.items()})
    if shape != tuple(map(len, axes)):
        raise ValueError(
            f"the arguments broadcast to {shape}, but the labels of {' and '.join(given)} "
            f"have shape {tuple(map(len, axes))}"
        )

    results = call.run_aligned({name: operands[name] for name in given})
    names = {series.name for series in given.values()} if len(axes) == 1 else set()
    shared_name = names.pop() if len(names) == 1 else None
    return [labelled(result, axes, shared_name) for result in results]
