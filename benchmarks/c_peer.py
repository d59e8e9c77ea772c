"""The loops of textbook.c, built for this very processor with every licence to be fast."""

import ctypes
import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).with_name("textbook.c")
FLAGS = "-O3", "-ffast-math", "-march=native", "-mprefer-vector-width=512", "-fopenmp", "-fPIC"
C_TYPES = {"float64": "double", "float32": "float"}


@cache
def library(dtype, serial):
    switches = f"-DREAL={C_TYPES[dtype]}", *["-DTHREADED"] * (not serial)
    with tempfile.TemporaryDirectory() as folder:
        compiled, linked = Path(folder, "textbook.o"), Path(folder, "textbook.so")
        subprocess.check_call(["gcc", *FLAGS, *switches, "-c", SOURCE, "-o", compiled])
        # Apart, since a link with -ffast-math would set flush-to-zero for the whole process.
        subprocess.check_call(["gcc", "-shared", "-fopenmp", compiled, "-o", linked, "-lm"])
        if b"_ZGV" not in compiled.read_bytes():
            raise RuntimeError("the C peer calls no vector log, so a lead over it would flatter")
        return ctypes.CDLL(str(linked))


def bound(name, *arrays, serial=False):
    """A call of one loop on these arrays, with all of Python's work done beforehand."""
    loop = getattr(library(arrays[0].dtype.name, serial), name)
    loop.restype = None
    pointers = [array.ctypes.data_as(ctypes.c_void_p) for array in arrays]  # each holds its array
    return partial(loop, ctypes.c_size_t(len(arrays[0])), *pointers)


def allocating(name, arguments, shapes):
    """Likewise, but each call makes new results of these shapes, as ours does."""
    loop = bound(name, *arguments)

    def call():
        results = [np.empty(shape) for shape in shapes]
        loop(*(ctypes.c_void_p(result.ctypes.data) for result in results))
        return results

    return call
