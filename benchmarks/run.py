"""Measure cgbthresh beside its peers, and print Markdown tables."""

import argparse
import importlib.metadata
import platform

import numpy as np

import cgbthresh

PEERS = "numpy", "numexpr", "numba", "jax", "pandas", "scipy", "scikit-learn", "scikit-image"
PEERS += ("opencv-python-headless",)

# Each is imported when it runs: worker processes import this file too, and the peers would fill
# their memory.
SECTIONS = {
    "sizes": ("thresholds", "by_size"),
    "floats": ("thresholds", "on_floats"),
    "shapes": ("thresholds", "by_shape"),
    "constants": ("constants", "run"),
    "variants": ("thresholds", "by_input"),
    "threading": ("thresholds", "threading"),
    "memory": ("thresholds", "memory"),
    "decisions": ("decisions", "run"),
    "fits": ("fits", "run"),
    "automatic": ("automatic", "run"),
    "everyday": ("everyday", "run"),
    "cutpoints": ("cutpoints", "run"),
    "compiled": ("compiled", "run"),
    "known": ("known", "run"),
    "tidy": ("tidy", "run"),
    "coverage": ("intervals", "run"),
    "verdicts": ("verdicts", "run"),
    "dask": ("larger_than_memory", "run"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--largest", type=float, default=1e8, help="1e8 needs 16 GB of memory")
    parser.add_argument("--chart", help="where to draw the speed against the size")
    options = parser.parse_args()
    np.seterr(all="ignore")  # the peers' formula divides by zero at equal sigmas
    if cgbthresh.info()["backend"] != "compiled":
        parser.error("the compiled backend is not in use")
    print(cgbthresh.info(), platform.platform(), "Python", platform.python_version())
    print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in PEERS))
    for section in options.only:
        module, name = SECTIONS[section]
        arguments = (options.largest, options.chart) if section == "sizes" else ()
        getattr(importlib.import_module(module), name)(*arguments)


if __name__ == "__main__":
    main()
