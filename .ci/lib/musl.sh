# shellcheck shell=bash disable=SC2154
# Linux with musl: CPython built from Debian 12's source. musl-gcc has no OpenMP runtime.

build_musl_python() (
    private_apt "$1/build" amd64 source --download-only python3.11
    cd "$1/build" || exit
    tar -xf python3.11_*.orig.tar.?z
    cd Python-3.11*/ || exit
    # Debian's musl-gcc reports glibc's triplet, which configure would refuse.
    sed -i 's/MULTIARCH=.*--print-multiarch.*/MULTIARCH=/' configure
    quietly ./configure CC=musl-gcc OPT="-O1 -DNDEBUG" PKG_CONFIG=false --prefix="$1" \
        --without-ensurepip --disable-test-modules
    # The modules that need other libraries must not find glibc's builds of them.
    sed -i 's/^\( *\)self.add_multiarch_paths()/\1pass/' setup.py
    quietly make -j "$(nproc)"
    quietly make install
    rm -r "$1/build"
)

set_up_musl() {
    debian_packages make musl-tools xz-utils
    once musl build_musl_python
    # Later NumPy wheels need a newer musl than Debian 12's.
    once musl-packages foreign_packages musllinux_1_1_x86_64 "numpy==2.0.2" pytest pytest-xdist mpmath tzdata
}

target_musl() {
    local root=$cache/musl packages=$cache/musl-packages
    set_up_musl
    # musl gives a thread, such as one of OpenMP's in the wheel, only 128 kB of stack.
    CFLAGS=-Wframe-larger-than=65536 CGBTHRESH_OPENMP=0 \
        cross_compile musl-gcc .so "$root/include/python3.11" "$packages/numpy/_core/include"
    export PYTHONPATH=$PWD/site:$packages
    check_install "$root/bin/python3" --isa "$(native_isa)" --openmp no
    run_tests "$root/bin/python3" -m "not slow"
}
