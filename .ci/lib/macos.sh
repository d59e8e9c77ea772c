# shellcheck shell=bash disable=SC2154
# macOS: compiled and linked by Debian's clang against the Apple C headers that Zig ships, and not
# run. Each command builds for two architectures at once, as those of python.org's Python do.

target_macos() {
    local headers llvm=/usr/lib/llvm-16/bin core=site/cgbthresh/_core.so
    debian_packages clang-16 lld-16 llvm-16 # Apple's headers need a _Float16 that 14 lacks
    once zig environment python3 ziglang
    once macos conda_environment --platform osx-arm64 --no-deps python=3.11
    once macos-packages foreign_packages macosx_11_0_arm64 numpy
    headers=$(echo "$cache"/zig/lib/python*/site-packages/ziglang/lib/libc/include/any-darwin-any)
    mkdir bin
    ln -s "$llvm/llvm-lipo" bin/lipo
    launcher cc "$llvm/clang" -target arm64-apple-macos11 -arch arm64 -arch x86_64 -B "$PWD/bin" \
        -Qunused-arguments -nostdlibinc -isystem "$headers"
    _PYTHON_HOST_PLATFORM=macosx-11.0-universal2 \
        LINK_FLAGS="-fuse-ld=lld -nostdlib -undefined dynamic_lookup" cross_compile "$PWD/cc" .so \
        "$cache/macos/include/python3.11" "$cache/macos-packages/numpy/_core/include"
    bin/lipo $core -verify_arch arm64 x86_64
    # Undefined symbols are left to the loader here, so a missing kernel would still link.
    "$llvm/llvm-nm" --arch=all --undefined-only $core >undefined
    ! grep -E '_cgb_|_omp_' undefined || fail "the core lacks kernels, or calls OpenMP"
    "$llvm/llvm-objdump" --macho --arch=all --disassemble $core >instructions
    grep -Eq 'fsqrt(\.2d|.*\.2d)' instructions || fail "the NEON kernels are missing"
    grep -q 'vsqrtpd.*ymm' instructions || fail "the AVX2 kernels are missing"
    grep -q 'vsqrtpd.*zmm' instructions || fail "the AVX-512 kernels are missing"
}
