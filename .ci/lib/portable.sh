# shellcheck shell=bash disable=SC2154
# Processors for which no Python is run: the Python-free C alone, compared with that of x86-64.

# build_portable PROGRAM COMPILER FLAG...: tests/portable.c, with the flags that setup.py gives GCC.
build_portable() {
    quietly "${@:2}" -O3 -fwrapv -fno-math-errno -ffp-contract=off -Wall -Wextra -Werror \
        -I"$source/src" -I"$source/src/include" -o "$1" "$source/tests/portable.c" \
        "$source"/src/{*.c,fitting/*.c,isa/scalar_*.c} -lm
}

# compare_with_x86_64 NAME COMMAND...
compare_with_x86_64() {
    if [[ ! -f x86-64.txt ]]; then
        # The dispatch names the vector kernels, but the program runs only the scalar ones.
        build_portable x86-64 gcc -Wl,--defsym=cgb_avx{2,512}_f{32,64}=0
        ./x86-64 >x86-64.txt
    fi
    "${@:2}" >"$1.txt"
    "$tools/python" "$source/.ci/compare_numbers.py" x86-64.txt "$1.txt"
}

# under_qemu PROCESSOR TRIPLET DEBIAN_ARCHITECTURE FLAG...
under_qemu() {
    debian_packages qemu-user "gcc-$2" "libc6-dev-$3-cross"
    build_portable "$1" "$2-gcc" -static "${@:4}"
    compare_with_x86_64 "$1" "qemu-$1" "./$1"
}

target_other_processors() {
    under_qemu i386 i686-linux-gnu i386 -msse2 -mfpmath=sse
    under_qemu arm arm-linux-gnueabihf armhf
    under_qemu s390x s390x-linux-gnu s390x
    under_qemu ppc64le powerpc64le-linux-gnu ppc64el
    under_qemu riscv64 riscv64-linux-gnu riscv64
}

# As Pyodide's wheels are built, but against the headers of another 32-bit Python.
target_wasm32() {
    # conda-forge pairs Emscripten with an older Binaryen than it asks for, which lacks the
    # passes that linking runs from -O2 on.
    export EMCC_CFLAGS="-fwasm-exceptions -sSUPPORT_LONGJMP=wasm -Wno-version-check"
    local headers=$cache/armhf/usr/include
    once emscripten conda_environment emscripten=4
    once armhf unpack_debian_packages armhf libpython3.11-dev
    once wasm32-packages foreign_packages pyemscripten_2026_0_wasm32 \
        --python-version 3.14 --ignore-requires-python numpy
    launcher emcc micromamba run -r "$cache/mamba" -p "$cache/emscripten" emcc
    EMCC_CFLAGS="$EMCC_CFLAGS -O1" build_portable portable.js ./emcc -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=1MB
    compare_with_x86_64 wasm32 "$cache/emscripten/bin/node" portable.js

    mkdir include
    cp "$headers"/python3.11/*.h -r "$headers"/python3.11/cpython "$headers"/python3.11/internal include
    cp "$headers/arm-linux-gnueabihf/python3.11/pyconfig.h" include
    LINK_FLAGS=-sSIDE_MODULE=1 cross_compile "$PWD/emcc" .so "$PWD/include" \
        "$cache/wasm32-packages/numpy/_core/include"
    local name
    for name in _core cython_api; do
        "$cache/emscripten/bin/node" -p 'WebAssembly.Module.exports(new WebAssembly.Module(
            fs.readFileSync(process.argv[1]))).map(each => each.name).join()' site/cgbthresh/$name.so >exports
        grep -qw PyInit_$name exports || fail "$name is no module that Python could load"
    done
}
