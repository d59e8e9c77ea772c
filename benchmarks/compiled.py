"""The fits inside a caller's own parallel loop, beside the batched call from Python."""

import importlib
import sys
import tempfile
from functools import partial
from pathlib import Path

import numba
import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup
from timing import race, table

import cgbthresh

SHAPES = (2000, 100), (1000, 1000), (40, 100_000)
LOOPS = """
# cython: boundscheck=False, wraparound=False
cimport cgbthresh.cython_api as cgb
from cython.parallel cimport prange

def find_threshold(const double[:, ::1] x, double[::1] cuts):
    cdef Py_ssize_t i
    for i in prange(x.shape[0], nogil=True):
        cuts[i] = cgb.find_threshold(&x[i, 0], x.shape[1]).threshold

def fit_mixture(const double[:, ::1] x, double[::1] cuts):
    cdef Py_ssize_t i
    for i in prange(x.shape[0], nogil=True):
        cuts[i] = cgb.fit_mixture(&x[i, 0], x.shape[1]).threshold
"""


def in_cython():
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "loops.pyx")
        source.write_text(LOOPS)
        flags = {"extra_compile_args": ["-fopenmp"], "extra_link_args": ["-fopenmp"]}
        root = str(Path(cgbthresh.__file__).parents[1])
        modules = cythonize(
            Extension("loops", [str(source)], **flags), include_path=[root], quiet=True
        )
        arguments = ["-q", "build_ext", "--build-lib", folder, "--build-temp", folder]
        setup(ext_modules=modules, script_args=arguments)
        sys.path.insert(0, folder)
        return importlib.import_module("loops")


@numba.njit(parallel=True)
def in_numba(x, cuts):
    for i in numba.prange(len(x)):
        cuts[i] = cgbthresh.find_threshold(x[i]).threshold


def run():
    rng, loops, rows = np.random.default_rng(0), in_cython(), []
    for shape in SHAPES:
        x, cuts = rng.normal(8 * (rng.random(shape) < 0.3)), np.empty(shape[0])
        for name in ("find_threshold", "fit_mixture"):
            batched = getattr(cgbthresh, name)
            calls = {"Cython": partial(getattr(loops, name), x, cuts)}
            if name == "find_threshold":
                calls["Numba"] = partial(in_numba, x, cuts)
            seconds = race({None: lambda x=x, f=batched: f(x, axis=1).threshold} | calls)
            own = seconds.pop(None)
            row = {"fit": name, "problems": shape[0], "samples": shape[1], "batched ms": own * 1e3}
            rows.append(row | {caller: taken / own for caller, taken in seconds.items()})
    table("A prange over rows: time as a multiple of the batched call's", rows)
