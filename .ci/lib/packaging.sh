# shellcheck shell=bash disable=SC2154
# What a user installs: the sdist, a git URL, and the wheel of each Python.

# build_wheel PYTHON REPAIR_OPTION...: as cibuildwheel does it, into $work/wheels. Sets $wheel.
build_wheel() {
    local tag folder
    tag=$("$1" -c 'import sysconfig; print(sysconfig.get_config_var("SOABI"))')
    folder=$work/wheels/$tag-$(basename "${CC:-cc}")
    if [[ ! -d $folder ]]; then
        CIBUILDWHEEL=1 quietly "$1" -m pip wheel --no-deps --no-cache-dir -w "$tag" "$sdist"
        PATH=$tools:$PATH quietly auditwheel repair "${@:2}" -w "$folder" "$tag"/*.whl
    fi
    wheel=$(echo "$folder"/*.whl)
    "$tools/python" "$source/.ci/check_wheel.py" "$wheel"
}

# The budget is checked here and not in the release's audit, since other compilers give other sizes.
target_wheel() {
    local most_bytes=1200000
    python3 -m venv user
    build_wheel user/bin/python
    (($(wc -c <"$wheel") < most_bytes)) || fail "the wheel has over $most_bytes bytes"
    "$tools/twine" check --strict "$sdist" "$wheel"
    user/bin/pip install -q "$wheel"
    check_install user/bin/python --isa "$(native_isa)" --openmp yes
    user/bin/python "$source/docs/example.py"
    user/bin/python "$source/.ci/import_time.py"
}

target_git() {
    environment user python3 "git+file://$repository"
    check_install user/bin/python --isa "$(native_isa)" --openmp yes
}

target_no_compiler() {
    export CC=/no/such/compiler
    environment user python3 --no-cache-dir "$sdist"
    check_install user/bin/python --isa none --openmp no 2>warning || fail "$(<warning)"
    grep 'RuntimeWarning.*NumPy fallback' warning || fail "the fallback was silent"
    if CIBUILDWHEEL=1 "$tools/pip" wheel --no-deps --no-build-isolation --no-cache-dir "$sdist" &>log; then
        fail "under cibuildwheel, a failed compile gave a wheel"
    fi
    grep -q "$CC" log || fail "the build failed for another reason: $(<log)"
}

# test_wheel NAME PYTHON REQUIREMENT...: scikit-learn is there for its own copy of OpenMP.
test_wheel() {
    local packages=$cache/packages-$1
    once "packages-$1" environment "$2" scikit-learn "${for_tests[@]}" "${@:3}"
    build_wheel "$packages/bin/python"
    "$packages/bin/pip" install -q --no-deps --target site "$wheel"
    export PYTHONPATH=$PWD/site
    check_install "$packages/bin/python" --isa "$(native_isa)" --openmp yes
    run_tests "$packages/bin/python"
}

# test_conda_wheel NAME PYTHON_PACKAGE REQUIREMENT...
test_conda_wheel() {
    once "python-$1" conda_environment "$2"
    # conda's link flags would pick its libgomp, which asks for a newer system than this one.
    LDSHARED="gcc -shared" test_wheel "$1" "$cache/python-$1/bin/python" "${@:3}"
}

target_3_11() { test_wheel 3.11 python3.11 numpy==2.0.0; }
target_3_12() { test_conda_wheel 3.12 python=3.12; }
target_3_13() { test_conda_wheel 3.13 python=3.13; }
target_3_14t() { test_conda_wheel 3.14t python-freethreading=3.14; }
target_3_15() { test_conda_wheel 3.15 python=3.15; }

# The compiler and the C library of the manylinux image, in which the release's wheels are built.
target_gcc_14() {
    local root=$cache/gcc-14
    once gcc-14 conda_environment gcc_impl_linux-64=14 sysroot_linux-64=2.28 libgomp=14
    export CC=$root/bin/x86_64-conda-linux-gnu-gcc CGBTHRESH_OPENMP=1
    LDSHARED="$CC -shared" LD_LIBRARY_PATH=$root/lib build_wheel python3.11 --plat manylinux_2_28_x86_64
    test_wheel gcc-14 python3.11
    grep -aq 'GCC: .* 14\.' site/cgbthresh/_core.*.so || fail "another compiler built the wheel"
}

# The oldest release that pyproject.toml allows of everything, for the build as for the tests.
target_floors() {
    local floors python=$cache/floors/bin/python
    mapfile -t floors < <(requirements build array-api plot progress sklearn test-core test |
        grep -v ^cgbthresh | sed 's/>=/==/' | sort -u)
    # A newer pyparsing warns about the calls that the oldest matplotlib makes.
    once floors environment python3.11 "${floors[@]}" 'pyparsing<3.3'
    CGBTHRESH_REQUIRE_COMPILED=1 quietly "$python" -m pip install --no-deps --no-build-isolation \
        --no-cache-dir --target site "$sdist"
    export PYTHONPATH=$PWD/site
    check_install "$python" --isa "$(native_isa)" --openmp yes
    CGBTHRESH_ISA=$(native_isa) "$python" -m pytest -q -p no:cacheprovider -n auto "$source/tests"
}

target_workflows() {
    once workflow-linters conda_environment actionlint shellcheck
    once workflow-tools environment python3 zizmor "$(grep -om1 'cibuildwheel==[0-9.]*' \
        "$repository/.github/workflows/release.yml")"
    PATH=$cache/workflow-linters/bin:$cache/workflow-tools/bin:$PATH
    cd "$repository" || exit
    shellcheck .ci/run .ci/lint .ci/targets .ci/lib/*.sh
    actionlint .github/workflows/*.yml
    zizmor -q --offline .github
    local platform
    for platform in linux macos windows pyodide android ios; do
        cibuildwheel --print-build-identifiers --platform $platform | xargs
    done
}
