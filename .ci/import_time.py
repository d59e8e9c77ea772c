"""Print what importing the package adds to importing NumPy: the least of several runs."""

import os
import subprocess
import sys

CODE = """
import time, numpy
start = time.perf_counter()
import cgbthresh
print(time.perf_counter() - start)
"""

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every run would time the compiler
seconds = min(float(subprocess.check_output([sys.executable, "-P", "-c", CODE])) for _ in range(10))
print(f"import cgbthresh adds {seconds * 1e3:.1f} ms to import numpy")
