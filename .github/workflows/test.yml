name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  tests:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11", install: ".[test-core] numpy==2.0.0" }
          - { os: ubuntu-latest, python: "3.13", install: ".[test] torch" }
          - { os: ubuntu-latest, python: "3.14t", install: ".[test-core]" }
          - { os: ubuntu-24.04-arm, python: "3.14", install: ".[test-core]" }
          - { os: macos-latest, python: "3.13", install: ".[test] torch" }
          - { os: windows-latest, python: "3.13", install: ".[test]" }
    env:
      CGBTHRESH_REQUIRE_COMPILED: "1"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install
        env:
          INSTALL: ${{ matrix.install }}
        run: xargs python -m pip install pytest-xdist <<<"$INSTALL"
      - name: Test the installed package, away from the checkout's
        working-directory: ${{ runner.temp }}
        run: |
          python "$GITHUB_WORKSPACE/.ci/check_install.py"
          pytest -q -n auto "$GITHUB_WORKSPACE/tests"

  checks:
    name: Linters, sanitizers and other builds
    runs-on: ubuntu-24.04  # the scripts install Debian's packages by name, so it must not drift
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install ".[docs,lint,test]"
      - run: bash .ci/lint
      - run: sphinx-build -W docs build/docs
      - run: bash .ci/targets wheel no-compiler sanitizers clang no-openmp no-avx2 floors
