"""Python in a process of its own, for what depends on start-up, signals or fork."""

import os
import subprocess
import sys
import tempfile
import textwrap

import pytest

import cgbthresh

# Pyodide can start neither threads nor processes, and an app on a phone no processes.
HAS_THREADS = sys.platform != "emscripten"
HAS_PROCESSES = sys.platform not in ("emscripten", "android", "ios")

starts_threads = pytest.mark.skipif(not HAS_THREADS, reason="this platform has no threads")
starts_processes = pytest.mark.skipif(not HAS_PROCESSES, reason="this platform has no processes")


def run_python(code, *, check=True, timeout=300, **environment):
    """Run `code` against the package under test, with our and OpenMP's variables as given."""
    if not HAS_PROCESSES:
        pytest.skip("this platform has no processes")
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("CGBTHRESH_", "OMP_"))}
    home = os.path.dirname(os.path.dirname(cgbthresh.__file__))
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [home, variables.get("PYTHONPATH")]))
    with tempfile.TemporaryDirectory() as folder:
        script = os.path.join(folder, "script.py")
        with open(script, "w", encoding="utf-8") as file:
            file.write(textwrap.dedent(code))
        done = subprocess.run(
            [sys.executable, script],
            env=variables | environment,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
    assert not check or done.returncode == 0, done.stderr
    return done
