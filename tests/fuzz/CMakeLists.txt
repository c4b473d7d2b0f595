# The unit tests replay the seeds through the same targets.
add_library(fuzz-targets STATIC targets.cpp configuration_targets.cpp)
target_include_directories(fuzz-targets PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz-targets PUBLIC accel_ctk)
target_compile_options(fuzz-targets PRIVATE -O0 -U_FORTIFY_SOURCE)

# Needs Clang, and a build in which all code has libFuzzer's instrumentation; see scripts/fuzz.
add_executable(fuzzer EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(fuzzer PRIVATE fuzz-targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
