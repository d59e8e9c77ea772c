"""Fail unless two outputs of tests/portable.c agree, to the rounding of their C libraries."""

import math
import sys
from pathlib import Path

# Relative, by the start of a line's name. A search for a maximum stops within its own tolerance.
TOLERANCES = {"float32": 1e-5, "mixture": 1e-9, "split": 1e-9, "priors": 1e-9, "": 1e-13}


def numbers(path):
    lines = (line.rsplit(maxsplit=1) for line in Path(path).read_text().splitlines())
    return [(name, float(number)) for name, number in lines]


expected, found = map(numbers, sys.argv[1:])
assert expected, "nothing was printed"
assert [name for name, _ in found] == [name for name, _ in expected], "the lines differ"
n_same, wrong = 0, []
for (name, wanted), (_, number) in zip(expected, found, strict=True):
    tolerance = next(each for start, each in TOLERANCES.items() if name.startswith(start))
    n_same += number == wanted
    if not math.isclose(number, wanted, rel_tol=tolerance):
        wrong.append(f"{name} is {number!r}, and not {wanted!r}")
print(
    f"{sys.argv[2]}: {len(found)} numbers, of which {n_same} have the same bits", *wrong, sep="\n"
)
sys.exit(bool(wrong))
