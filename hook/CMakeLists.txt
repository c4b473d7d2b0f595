add_executable(accel-container-runtime runtime_main.cpp)
add_executable(accel-container-hook hook_main.cpp)
add_executable(accel-ctk ctk_main.cpp)

foreach(program accel-container-runtime accel-container-hook)
  target_link_libraries(${program} PRIVATE accel)
  if(ACCEL_STATIC)
    target_link_options(${program} PRIVATE -static-pie)
  endif()
endforeach()

target_link_libraries(accel-ctk PRIVATE accel_ctk)
if(ACCEL_STATIC)
  # The cluster installer copies it to nodes whose libstdc++ may be older.
  target_link_options(accel-ctk PRIVATE -static-libstdc++ -static-libgcc)
  target_link_libraries(accel PUBLIC -l:libcap.a -l:libseccomp.a)
else()
  target_link_libraries(accel PUBLIC cap seccomp)
endif()

install(TARGETS accel-container-runtime accel-container-hook accel-ctk)
