# shellcheck shell=bash disable=SC2154
# Tools and interpreters, each installed once into $cache.

# once NAME COMMAND...: COMMAND fills $cache/NAME, which it gets as its first argument. It runs
# again only if it was cut short or its text or arguments have changed.
once() {
    local folder=$cache/$1 command=$2 recipe
    shift 2
    recipe="$(declare -f "$command") $*"
    [[ -f $folder.done && $(<"$folder.done") == "$recipe" ]] && return
    rm -rf "$folder" "$folder.done"
    "$command" "$folder" "$@"
    echo "$recipe" >"$folder.done"
}

debian_packages() {
    local package sudo=() missing=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get -qq update
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# private_apt FOLDER ARCHITECTURE ARGUMENT...: apt-get in FOLDER, on the system's Debian mirror but
# with lists of its own, so that the system gains no foreign architecture and no source entries.
private_apt() (
    local folder=$1 architecture=$2 mirror release
    shift 2
    mkdir -p "$folder/lists/partial" "$folder/empty"
    cd "$folder" || exit
    # shellcheck disable=SC1091
    release=$(source /etc/os-release && echo "$VERSION_CODENAME")
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $release" | sed -n 1p)
    printf '%s [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s %s main\n' \
        deb "$mirror" "$release" deb-src "$mirror" "$release" >sources.list
    local options=(-qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/empty"
        -o "Dir::State::Lists=$PWD/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$PWD"
        -o "APT::Sandbox::User=$(id -un)")
    apt-get "${options[@]}" update
    apt-get "${options[@]}" "$@"
)

# unpack_debian_packages FOLDER ARCHITECTURE PACKAGE...: with all that they depend on.
unpack_debian_packages() {
    local package
    private_apt "$1/apt" "$2" install --download-only --no-install-recommends "${@:3}"
    for package in "$1"/apt/archives/*.deb; do dpkg -x "$package" "$1"; done
    rm -r "$1/apt"
}

conda_environment() {
    command -v micromamba >/dev/null || fail "this needs micromamba on the PATH"
    micromamba create -qy -r "$cache/mamba" -p "$1" --override-channels -c conda-forge "${@:2}"
}

# environment FOLDER PYTHON REQUIREMENT...
environment() {
    "$2" -m venv "$1"
    "$1/bin/pip" install -q "${@:3}"
}

# foreign_packages FOLDER PLATFORM REQUIREMENT...: for a Python 3.11 that pip cannot run on.
foreign_packages() {
    "$tools/pip" install -q --root-user-action=ignore --target "$1" --platform "$2" \
        --python-version 3.11 --only-binary :all: "${@:3}"
}

# The requirements in extras of pyproject.toml, or in its build system, one to a line.
requirements() {
    python3 - "$repository/pyproject.toml" "$@" <<'END'
import pathlib, sys, tomllib
settings = tomllib.loads(pathlib.Path(sys.argv[1]).read_text())
lists = settings["project"]["optional-dependencies"] | {"build": settings["build-system"]["requires"]}
print(*(line for name in sys.argv[2:] for line in lists[name]), sep="\n")
END
}

set_up_tools() {
    local for_build
    mapfile -t for_build < <(requirements build)
    mapfile -t for_tests < <(requirements test-core)
    for_tests+=(pytest-xdist)
    debian_packages gcc git
    once tools environment python3 auditwheel build patchelf twine "${for_build[@]}" "${for_tests[@]}"
    tools=$cache/tools/bin
}
