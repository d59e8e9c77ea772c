# shellcheck shell=bash disable=SC2154
# Other compilers, switches and processors on x86-64 Linux.

# Asks the kernel, so that the package's own detection is checked against something else.
native_isa() {
    if grep -qw avx512vl /proc/cpuinfo; then
        echo avx512
    elif grep -qw avx2 /proc/cpuinfo; then
        echo avx2
    else
        echo scalar
    fi
}

target_clang() {
    debian_packages clang libomp-dev
    CC=clang LDSHARED="clang -shared" compile
    export PYTHONPATH=$PWD/site
    check_install "$tools/python" --isa "$(native_isa)" --openmp yes
    run_compiled_tests "$tools/python"
}

# With clang, this is as near to the macOS wheels as can be run. musl has GCC without OpenMP.
target_no_openmp() {
    debian_packages clang
    CC=clang LDSHARED="clang -shared" CGBTHRESH_OPENMP=0 compile
    export PYTHONPATH=$PWD/site
    check_install "$tools/python" --isa "$(native_isa)" --openmp no
    # The other instruction sets would only repeat the target clang.
    CGBTHRESH_ISA=$(native_isa) run_compiled_tests "$tools/python"
}

# Makes ./python, which runs the package under AddressSanitizer and UBSan.
build_with_sanitizers() {
    local checks=-fsanitize=address,undefined,float-cast-overflow
    # Python's own flags make signed overflow defined, which would hide it.
    CGBTHRESH_DEBUG=1 CFLAGS="$checks -fno-sanitize-recover=all -fno-wrapv -Wno-error" LDFLAGS=$checks compile
    nm -D site/cgbthresh/_core.*.so >symbols
    grep -q __asan_report symbols || fail "the core was built without AddressSanitizer"
    grep -q __ubsan_handle symbols || fail "the core was built without UBSan"
    # The runtime must load first, and needs the C++ one for the exceptions of other extensions.
    # CPython frees little at exit, so its leaks would drown ours; test_hardening.py finds those.
    launcher python env PYTHONPATH="$PWD/site" PYTHONMALLOC=malloc \
        LD_PRELOAD="$(gcc -print-file-name=libasan.so) libstdc++.so.6" \
        ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
        "$tools/python"
    check_install ./python --isa "$(native_isa)" --openmp yes
}

target_sanitizers() {
    build_with_sanitizers
    # A report ends the process, and pytest would take it along if it captured the descriptor.
    run_compiled_tests ./python --capture=sys
}

target_fuzz() {
    build_with_sanitizers
    ./python "$source/tests/fuzzer.py" "${CGBTHRESH_FUZZ_SECONDS:-1800}" "${CGBTHRESH_FUZZ_SEED:-0}"
}

target_no_avx2() {
    local python=$tools/python
    debian_packages qemu-user
    build_wheel "$python"
    "$tools/pip" install -q --no-deps --target site "$wheel"
    cp "$cache/tools/pyvenv.cfg" . # hides the system's packages from the launcher beside it
    # -0 makes the launcher sys.executable, so that child processes are emulated too.
    launcher python env PYTHONPATH="$PWD/site:$(echo "$cache"/tools/lib/python*/site-packages)" \
        qemu-x86_64 -cpu Nehalem -0 "$PWD/python" "$(realpath "$python")"
    check_install ./python --isa scalar --openmp yes
    run_compiled_tests ./python
}
