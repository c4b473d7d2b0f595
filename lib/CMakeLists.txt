# Every source file of a folder belongs to its library. scripts/lint checks which folder may include which.
function(accel_library name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name} PUBLIC ACCEL_VERSION="${PROJECT_VERSION}")
endfunction()

# What runs at a container's start.
accel_library(accel model plan sys oci loader vendors scheduler apply app)

# What only people run.
accel_library(accel_ctk configure ctk)
target_link_libraries(accel_ctk PUBLIC accel udev ${CMAKE_DL_LIBS})
