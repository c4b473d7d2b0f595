# The unit tests replay the seeds through the same targets.
add_library(fuzz-targets STATIC targets.cpp)
target_include_directories(fuzz-targets PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz-targets PUBLIC accel)

# Needs Clang; see scripts/fuzz.
add_executable(fuzzer EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(fuzzer PRIVATE fuzz-targets -fsanitize=fuzzer)
