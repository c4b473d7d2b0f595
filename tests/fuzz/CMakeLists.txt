# The unit tests replay the seeds through the same targets.
add_library(fuzz-targets STATIC targets.cpp)
target_include_directories(fuzz-targets PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz-targets PUBLIC accel)
target_compile_options(fuzz-targets PRIVATE -O0 -U_FORTIFY_SOURCE)

# Needs Clang; see scripts/fuzz. Only the parsers are built again, with libFuzzer's instrumentation.
set(parsers model/* loader/* sys/file oci/json oci/runtime_call plan/select* scheduler/kubelet_record
            scheduler/plugin_answer scheduler/slurm vendors/common/hardware vendors/amd/topology
            vendors/nvidia/procfs vendors/nvidia/requirement)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/lib/\\0.cpp")
file(GLOB parsers ${parsers})
add_executable(fuzzer EXCLUDE_FROM_ALL main.cpp targets.cpp ${parsers})
target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(fuzzer PRIVATE third-party)
target_compile_options(fuzzer PRIVATE -O1 -fsanitize=fuzzer)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzzer PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
