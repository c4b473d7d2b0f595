cmake_minimum_required(VERSION 3.22)
project(accel-container-toolkit VERSION 0.3.0 LANGUAGES CXX)

option(BUILD_TESTING "Build the unit tests" ON)
option(ACCEL_STATIC "Link the runtime and the hook statically, which starts them three times faster" ON)
option(ACCEL_UNITY "Compile each folder as one file; OFF makes a clean build slower and a rebuild faster" ON)
option(ACCEL_WERROR "Treat compiler warnings as errors" OFF)
option(ACCEL_COVERAGE "Count the lines that run, for scripts/coverage" OFF)
option(ACCEL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# A start runs most code once, so smaller programs take less memory and little more time.
set(CMAKE_CXX_FLAGS_RELEASE "-Os -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/dependencies.cmake)
include(cmake/compile_time.cmake)

add_subdirectory(lib)
add_subdirectory(hook)
add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests/fuzz)
  add_subdirectory(tests/unit)
endif()
