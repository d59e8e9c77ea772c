"""Fail unless the installed package runs the main job on the path that it should.

It is a script, and also a test for Android and iOS, where only a module such as pytest can be run.
"""

import argparse
import os
import platform
import sys
import sysconfig

import numpy as np

import cgbthresh
from cgbthresh import _threads

X86, ARM = ["avx512", "avx2"], ["neon"]


def expected_isas():
    """Every machine that builds wheels has the vector unit of its architecture."""
    processor = sysconfig.get_platform() if sys.platform == "ios" else platform.machine().lower()
    if "x86_64" in processor or processor == "amd64":
        return [*X86, "scalar"] if sys.platform == "android" else X86  # its emulator may hide AVX2
    return ARM if "arm64" in processor or processor == "aarch64" else ["scalar"]


def check(isa=None, openmp=None):
    isas = [isa] if isa else expected_isas()
    openmp = openmp == "yes" if openmp else sys.platform in ("linux", "win32")
    info = cgbthresh.info()
    python = f"Python {platform.python_version()} on {sysconfig.get_platform()}"
    print(f"{python}, NumPy {np.__version__}\n{info}")
    compiled = isa != "none"
    assert (info["backend"], info["openmp"]) == ("compiled" if compiled else "numpy", openmp)
    assert (info["isa"] or "none") in isas
    if compiled and "OMP_NUM_THREADS" not in os.environ:
        assert info["threads"] >= _threads.limit(2, 0), "cores are left idle"
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        assert not sys._is_gil_enabled(), "importing the package switched the GIL on"

    cut = cgbthresh.threshold(0, 1, 3, 2)
    assert abs(cut - 1.4183449881051271) < 1e-15
    assert (cgbthresh.threshold(np.zeros(1_000_000), 1, 3, 2) == cut).all()


def test_the_wheel_of_this_platform():
    check()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--isa", choices=[*X86, *ARM, "scalar", "none"], help="none: the fallback")
    parser.add_argument("--openmp", choices=["yes", "no"])
    check(**vars(parser.parse_args()))
