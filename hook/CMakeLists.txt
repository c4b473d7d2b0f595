add_executable(accel-container-runtime runtime_main.cpp)
add_executable(accel-container-hook hook_main.cpp)
add_executable(accel-ctk ctk_main.cpp)
target_link_libraries(accel-container-runtime PRIVATE accel)
target_link_libraries(accel-container-hook PRIVATE accel)
target_link_libraries(accel-ctk PRIVATE accel_ctk)

if(ACCEL_STATIC)
  target_link_libraries(accel PUBLIC -l:libcap.a -l:libseccomp.a)
  # Relocating itself would cost the runtime a fifth of a pass-through call. The hook reads images' files, so it
  # keeps its random addresses.
  target_link_options(accel-container-runtime PRIVATE -static)
  target_link_options(accel-container-hook PRIVATE -static-pie)
  order_functions(accel-container-runtime)
  order_functions(accel-container-hook)
  # The cluster installer copies it to nodes whose libstdc++ may be older.
  target_link_options(accel-ctk PRIVATE -static-libstdc++)
else()
  target_link_libraries(accel PUBLIC cap seccomp)
endif()
