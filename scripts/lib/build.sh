# shellcheck shell=bash
# shellcheck disable=SC2034 # The lists are for the scripts that source this file.
# Builds the project. Source common.sh and packages.sh first.

BUILD_PACKAGES=(g++ cmake ninja-build pkg-config nlohmann-json3-dev libtomlplusplus-dev libcli11-dev
  libfmt-dev libdtl-dev libprotozero-dev libcap-dev libseccomp-dev libudev-dev libyaml-dev libgtest-dev libgmock-dev)
RIG_PACKAGES=(busybox-static iproute2 jq python3 udev)

# configure_project DIR [CMAKE_OPTION...]
configure_project() {
  local options=(-DCMAKE_BUILD_TYPE=Release -DACCEL_WERROR=ON)
  apt_install "${BUILD_PACKAGES[@]}"
  # A folder that was configured by hand keeps its generator.
  [[ -f $1/CMakeCache.txt ]] || options+=(-G Ninja)
  if command -v ccache >/dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  cmake -S "$REPO_DIR" -B "$1" --log-level=WARNING "${options[@]}" "${@:2}" >/dev/null
}

# build_project TARGET...
build_project() {
  configure_project "$BUILD_DIR" -DBUILD_TESTING=ON &&
    cmake --build "$BUILD_DIR" --parallel "$(nproc)" --target "$@"
}

build_programs() {
  build_project accel-container-runtime accel-container-hook accel-ctk
}

# Docker's own packages bring a runc that Debian's would conflict with.
install_rig_packages() {
  apt_install "${RIG_PACKAGES[@]}"
  command -v runc >/dev/null || apt_install runc
}
