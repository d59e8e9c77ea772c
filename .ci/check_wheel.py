"""Fail unless each wheel holds what it should, and no more."""

import re
import sys
from fnmatch import fnmatch
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).parent.parent
WITH_OPENMP = re.compile(r"-(manylinux|musllinux|win)[^-]*$")  # in the name of a wheel
OPENMP_RUNTIME = re.compile(r"(?:^|/)(libg?omp|vcomp\d*)[^/]*$")
RELATIVE_LINK = re.compile(r"\]\((?!https://).*?\)")
BINARIES = ["cgbthresh/_core.*", "cgbthresh/cython_api.*"]
METADATA = ["cgbthresh-*.dist-info/*", "cgbthresh.libs/.load-order-*"]


def sources():
    """The files that a wheel must have, under their installed names."""
    for path in ROOT.glob("cgbthresh/**/*"):
        if path.suffix in (".py", ".pyi", ".pxd", ".h", ".typed"):
            yield path.relative_to(ROOT).as_posix()
    for path in ROOT.glob("src/include/**/*.h"):
        yield "cgbthresh/" + path.relative_to(ROOT / "src").as_posix()


def check(wheel):
    with ZipFile(wheel) as archive:
        names = {each.filename for each in archive.infolist() if not each.is_dir()}
        (record,) = (name for name in names if name.endswith(".dist-info/METADATA"))
        description = archive.read(record).decode()
    metadata = {name for name in names if any(fnmatch(name, glob) for glob in METADATA)}
    runtime = set(filter(OPENMP_RUNTIME.search, names - metadata))
    binaries = {name for name in names - runtime if name.endswith((".so", ".pyd"))}
    rest, expected = names - runtime - binaries - metadata, set(sources())
    print(f"{wheel.name}: {wheel.stat().st_size:,} bytes, with {sorted(runtime)}")

    assert rest == expected, f"missing: {expected - rest}, stray: {rest - expected}"
    assert len(binaries) == len(BINARIES), binaries
    assert all(map(fnmatch, sorted(binaries), BINARIES)), binaries
    assert len(runtime) == (1 if WITH_OPENMP.search(wheel.name) else 0), runtime
    for name in runtime:
        notice = f"*.dist-info/licenses/licenses/{OPENMP_RUNTIME.search(name)[1]}.txt"
        assert any(fnmatch(each, notice) for each in metadata), f"{name} has no licence notice"
    assert not RELATIVE_LINK.findall(description), "PyPI cannot follow a link into the repository"


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: check_wheel.py WHEEL...")
    for argument in sys.argv[1:]:
        check(Path(argument))
