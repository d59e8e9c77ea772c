"""Fail unless the installed package runs the main job on the path that it should."""

import argparse
import os
import platform
import sys
import sysconfig

import numpy as np

import cgbthresh
from cgbthresh import _threads

# Every machine that builds wheels has the vector unit of its architecture.
X86, ARM = ["avx512", "avx2"], ["neon"]
VECTOR_ISAS = {"x86_64": X86, "amd64": X86, "aarch64": ARM, "arm64": ARM}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--isa", choices=[*X86, *ARM, "scalar", "none"], help="none: the fallback")
parser.add_argument("--openmp", choices=["yes", "no"])
options = parser.parse_args()
isas = [options.isa] if options.isa else VECTOR_ISAS[platform.machine().lower()]
openmp = options.openmp == "yes" if options.openmp else sys.platform != "darwin"

info = cgbthresh.info()
print(f"Python {platform.python_version()} on {sysconfig.get_platform()}, NumPy {np.__version__}")
print(info)
compiled = options.isa != "none"
assert (info["backend"], info["openmp"]) == ("compiled" if compiled else "numpy", openmp)
assert (info["isa"] or "none") in isas
if compiled and "OMP_NUM_THREADS" not in os.environ:
    assert info["threads"] >= _threads.limit(2, 0), "cores are left idle"
if sysconfig.get_config_var("Py_GIL_DISABLED"):
    assert not sys._is_gil_enabled(), "importing the package switched the GIL on"

cut = cgbthresh.threshold(0, 1, 3, 2)
assert abs(cut - 1.4183449881051271) < 1e-15
assert (cgbthresh.threshold(np.zeros(1_000_000), 1, 3, 2) == cut).all()
