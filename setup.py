"""Build the compiled core. All else about the package is in pyproject.toml."""

import importlib.util
import os
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

REQUIRED = "1" in (os.environ.get("CGBTHRESH_REQUIRE_COMPILED"), os.environ.get("CIBUILDWHEEL"))
MODE = "debug" if os.environ.get("CGBTHRESH_DEBUG") == "1" else "release"
BUILD_ERRORS = (CCompilerError, ExecError, PlatformError)
MACOS = sysconfig.get_platform().startswith("macosx")
# NumPy is not imported, since in a cross build it may be the target's.
NUMPY_HEADERS = str(Path(importlib.util.find_spec("numpy").origin).parent / "_core" / "include")
ISAS = "scalar", "neon", "avx2", "avx512"  # the files of another architecture compile to nothing
C_SOURCES = sorted(glob("src/**/*.c", recursive=True))
# Vectorising their loops, most of which run over a few classes, would only take room in the wheel.
WITH_SHORT_LOOPS = "choose_classes fit_mixture labelled point_masses priors search specimens starts"
SCORER_WEIGHTS = sorted(glob("cgbthresh/*_weights.h"))  # both backends read the same tables
# Nothing here throws, so they would only take room in the wheel. On Windows, longjmp needs them.
FOR_LINUX = sysconfig.get_platform().startswith("linux")
NO_UNWIND_TABLES = ["-fno-asynchronous-unwind-tables"] if FOR_LINUX else []

# No fast-math and no implicit fusing: an element must get the same bits wherever it lies.
GNU_FLAGS = {
    "common": ["-fno-math-errno", "-ffp-contract=off", "-fvisibility=hidden"],
    # Python's own flags imply -fwrapv, but CFLAGS replaces them. Such a build should get the code
    # that is tested, since GCC 12 has split a loop wrongly without it.
    "release": ["-O3", "-g0", "-fwrapv", *NO_UNWIND_TABLES],
    "release link": ["-Wl,-S", "-Wl,-x"],  # strips, with GNU's linker and with Apple's
    "release glue": ["-Os"],  # Cython's C only calls the loops, and is a quarter of the code
    "release short loops": ["-O2"],
    "debug": ["-O1", "-g"],
    "debug short loops": [],
    "debug glue": [],
    "debug link": [],
    "i686": ["-msse2", "-mfpmath=sse"],  # x87 registers would round twice, and unpredictably
    "openmp": ["-fopenmp"],
    "openmp link": ["-fopenmp"],
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mfma"],
}
MSVC_FLAGS = {
    # /GL- keeps the linker from inlining across files, and so across instruction sets.
    "common": ["/std:c11", "/Zc:preprocessor", "/fp:precise", "/GL-"],
    "release": ["/O2"],
    "release link": [],
    "release glue": [],
    "release short loops": [],
    "debug": ["/Z7"],
    "debug short loops": [],
    "debug glue": [],
    "debug link": ["/DEBUG"],
    "i686": [],
    "openmp": ["/openmp"],
    "openmp link": [],
    "avx2": ["/arch:AVX2"],
    "avx512": ["/arch:AVX512"],
}

# The compiler knows its target better than the machine that runs it does.
TARGET_PROBE = """
#include "architecture.h"
#ifndef {0}
#error Only a probe, and harmless: this target is not {0}
#endif
int probe;
"""


class BuildCore(build_ext):
    """Compile each instruction set with its own flags, and use OpenMP where it works."""

    def builds(self, source, flags=(), link_flags=None):
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text(source)
            try:
                objects = self.compiler.compile(
                    [str(probe)], folder, include_dirs=["src"], extra_postargs=list(flags)
                )
                if link_flags is not None:  # as a library, since only that link sees LDFLAGS
                    library = self.get_ext_filename("probe")
                    self.compiler.link_shared_object(
                        objects, library, folder, extra_postargs=link_flags
                    )
            except BUILD_ERRORS:
                return False
        return True

    def targets(self, macro):
        return self.builds(TARGET_PROBE.format(macro))

    def uses_openmp(self, flags):
        choice = os.environ.get("CGBTHRESH_OPENMP")
        if choice:
            return choice != "0"
        # A second libomp in a macOS process crashes beside PyTorch's.
        return not MACOS and self.builds(
            "#include <omp.h>\nint probe(void) { return omp_get_max_threads(); }\n",
            flags["openmp"],
            flags["openmp link"],
        )

    def for_x86(self, flags):
        """`flags`, in a form that no other architecture is given."""
        if MACOS:  # where python.org's Python compiles for two at once
            return ["-Qunused-arguments", *(x for flag in flags for x in ("-Xarch_x86_64", flag))]
        return flags if flags and self.targets("CGB_X86_64") else []

    def compile_c(self, include_dirs, common, flags):
        """All the C that Cython did not write."""
        switches = {isa: common + self.for_x86(flags.get(isa, [])) for isa in ISAS}

        def compile_one(source):
            name = Path(source).stem
            own = switches.get(name.partition("_")[0], common)
            own = own + flags[f"{MODE} short loops"] * (name in WITH_SHORT_LOOPS.split())
            return self.compiler.compile(
                [source], self.build_temp, include_dirs=include_dirs, extra_postargs=own
            )[0]

        with ThreadPoolExecutor() as pool:  # they are most of the build's time
            return list(pool.map(compile_one, C_SOURCES))

    def build_extension(self, extension):
        flags = MSVC_FLAGS if self.compiler.compiler_type == "msvc" else GNU_FLAGS
        is_i686 = sys.maxsize < 2**32 and self.targets("__i386__")
        common = flags["common"] + flags[MODE] + (flags["i686"] if is_i686 else [])
        extension.extra_compile_args = list(common)
        extension.extra_link_args = [  # WebAssembly's linker lacks one
            flag for flag in flags[f"{MODE} link"] if self.builds("int probe;\n", [], [flag])
        ]
        if extension.name == "cgbthresh._core":
            extension.extra_objects = self.compile_c(extension.include_dirs, common, flags)
            extension.extra_compile_args += flags[f"{MODE} glue"]
            if self.uses_openmp(flags):
                extension.extra_compile_args += flags["openmp"]
                extension.extra_link_args += flags["openmp link"]
        super().build_extension(extension)


def extension(name):
    return Extension(
        f"cgbthresh.{name}",
        [f"src/{name}.pyx"],
        include_dirs=["src", "src/include", NUMPY_HEADERS],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        depends=[*glob("src/**/*.h", recursive=True), *C_SOURCES, *SCORER_WEIGHTS],
    )


extensions = cythonize(
    [extension("_core"), extension("cython_api")],
    build_dir="build/generated",
    include_path=["src", "."],
    compiler_directives={
        "language_level": 3,
        "binding": False,
        "boundscheck": False,
        "wraparound": False,
        "cdivision": True,
        "freethreading_compatible": True,
    },
)
for module in extensions:
    module.optional = not REQUIRED  # without it the package runs on NumPy, and says so

setup(ext_modules=extensions, cmdclass={"build_ext": BuildCore})
