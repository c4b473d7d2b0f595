# Cross-compiles with Debian's g++-aarch64-linux-gnu: cmake --toolchain packaging/arm64.cmake
# It needs libcap-dev, libseccomp-dev, libudev-dev and libyaml-dev for arm64, installed or unpacked in ACCEL_ARM64_LIBRARIES.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

if(ACCEL_ARM64_LIBRARIES)
  set(CMAKE_EXE_LINKER_FLAGS_INIT "-L\"${ACCEL_ARM64_LIBRARIES}/usr/lib/aarch64-linux-gnu\"")
endif()
