# What tools/demo, tools/test and .ci/run share. Sourcing it moves to the repository's root.

set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

build_packages=(g++ cmake ninja-build pkg-config libsimgrid-dev libboost-dev nlohmann-json3-dev libcli11-dev
  libfmt-dev libpugixml-dev libmuparser-dev libnlopt-dev libotf2-trace-dev libopenmpi-dev openmpi-bin)
test_packages=(catch2 python3-venv chromium time)

# install_packages PACKAGE...
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt. If the build fails, install its equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  if ! { "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"; }; then
    echo "The installation failed. As root, run: apt-get install ${missing[*]}" >&2
    return 1
  fi
}

# install_python PIP_ARGUMENT...
install_python() {
  build/venv/bin/python -m pip install --quiet --disable-pip-version-check "$@"
}

# build TARGET [CMAKE_OPTION...]
build() {
  # CMake reads this variable only for a new build folder, so an existing one keeps its generator.
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B build --log-level=WARNING "${@:2}"
  cmake --build build --target "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}
