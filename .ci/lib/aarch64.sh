# shellcheck shell=bash disable=SC2154
# Linux on 64-bit Arm: Debian 12's CPython under qemu.

set_up_aarch64() {
    debian_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    once aarch64 unpack_debian_packages arm64 python3.11 libpython3.11-dev libgomp1 libstdc++6
    once aarch64-packages foreign_packages manylinux_2_28_aarch64 numpy "${for_tests[@]}"
}

target_aarch64() {
    local root=$cache/aarch64 packages=$cache/aarch64-packages
    set_up_aarch64
    # Debian's pyconfig.h includes the real one by a path that starts with the architecture.
    CFLAGS="-idirafter $root/usr/include" cross_compile aarch64-linux-gnu-gcc .so \
        "$root/usr/include/python3.11" "$packages/numpy/_core/include"
    # -0 makes the launcher sys.executable, so that child processes are emulated too.
    launcher python env PYTHONHOME="$root/usr" PYTHONPATH="$PWD/site:$packages" \
        qemu-aarch64 -cpu neoverse-n1 -L "$root" -0 "$PWD/python" "$root/usr/bin/python3.11"
    check_install ./python --isa neon --openmp yes
    run_compiled_tests ./python
}
