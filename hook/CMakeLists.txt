add_executable(accel-container-runtime runtime_main.cpp)
add_executable(accel-container-hook hook_main.cpp)
add_executable(accel-ctk ctk_main.cpp)
target_link_libraries(accel-container-runtime PRIVATE accel)
target_link_libraries(accel-container-hook PRIVATE accel)
target_link_libraries(accel-ctk PRIVATE accel_ctk)

if(ACCEL_STATIC)
  target_link_libraries(accel PUBLIC -l:libcap.a -l:libseccomp.a)
  target_link_options(accel-container-runtime PRIVATE -static-pie)
  target_link_options(accel-container-hook PRIVATE -static-pie)
  # The cluster installer copies it to nodes whose libstdc++ may be older.
  target_link_options(accel-ctk PRIVATE -static-libstdc++)
else()
  target_link_libraries(accel PUBLIC cap seccomp)
  target_link_options(accel-container-runtime PRIVATE -pie)
  target_link_options(accel-container-hook PRIVATE -pie)
endif()
target_link_options(accel-ctk PRIVATE -pie)

# An engine does not tell a runtime under which name it was chosen, so each vendor's name has a link.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(name habana nvidia amd)
  set(link ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/accel-${name}-container-runtime)
  file(CREATE_LINK accel-container-runtime ${link} SYMBOLIC)
  install(FILES ${link} TYPE BIN COMPONENT toolkit)
endforeach()

# accel-ctk carries this program inside itself. It runs in images of any age, so it gets none of the project's libraries.
add_executable(probe probe.cpp)
set_target_properties(probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(probe PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(probe PRIVATE -pie -s -nostdlib -fno-sanitize=all -Wl,-e,start_probe,--no-as-needed)
target_link_libraries(probe PRIVATE -l:libdl.so.2 c)
