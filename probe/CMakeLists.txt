# accel-ctk carries this program inside itself. It runs in images of any age, so it gets none of the project's libraries.
set_directory_properties(PROPERTIES COMPILE_DEFINITIONS "")
add_executable(probe probe.cpp)
set_target_properties(probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(probe PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(probe PRIVATE -pie -s -nostdlib -fno-sanitize=all -Wl,-e,start_probe,--no-as-needed)
target_link_libraries(probe PRIVATE -l:libdl.so.2 c)
