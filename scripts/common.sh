# Sourced by the other scripts: installing packages, and building into build/.
# scripts/demo and scripts/test also run on a Mac, which has bash 3.2 and BSD's tools.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cores=$(getconf _NPROCESSORS_ONLN)

fail() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# Runs a module of tests/, with the path that pyproject.toml gives pytest.
run_test_module() {
  PYTHONPATH=$root/tests:$root/fixtures:$root/build/python /usr/bin/python3 -m "$@"
}

# Whether this is the system that the package names are for.
is_debian_12() {
  grep -qsx ID=debian /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

is_mac() {
  [[ $(uname -s) == Darwin ]]
}

# Xcode has the compiler, LLDB and Python. pip supplies the rest, into build/tools.
install_mac_tools() {
  local tools=$root/build/tools
  xcrun clang --version >/dev/null ||
    fail "Xcode's tools do not run; install Xcode 16 or later, and open it once"
  if ! "$tools/bin/python" -c 'import cmake, ninja, pybind11' 2>/dev/null; then
    echo "Installing CMake, Ninja and pybind11 into build/tools"
    xcrun python3 -m venv --clear "$tools"
    "$tools/bin/python" -m pip install --quiet --disable-pip-version-check \
      --only-binary :all: cmake ninja pybind11
  fi
  pybind11_DIR=$("$tools/bin/python" -c 'import pybind11; print(pybind11.get_cmake_dir())')
  export pybind11_DIR PATH=$tools/bin:$PATH
}

# install_packages GROUP...: installs what is missing from those groups of scripts/packages.txt.
install_packages() {
  local group package packages=() missing=() sudo=()
  for group; do
    read -r -a packages <<<"${packages[*]-} $(sed -n "s/^$group: *//p" "$root/scripts/packages.txt" | xargs)"
  done
  if ! is_debian_12; then
    echo "This is not Debian 12, so nothing is installed for you. You need your system's equivalents of:"
    echo "${packages[*]}" | fold -sw 96 | sed 's/^/  /'
    return
  fi
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID)); then
    command -v sudo >/dev/null || fail "as root, run: apt-get update && apt-get install ${missing[*]}"
    sudo=(sudo)
  fi
  echo "Installing ${missing[*]}"
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER CMAKE-ARGS...: FOLDER is relative to the checkout.
configure() {
  cmake -S "$root" -B "$root/$1" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
}

# build [TARGET...]
build() {
  cmake --build "$root/build" --parallel "$cores" --target "${@:-all}"
}
