# Every source file of a folder belongs to its library. scripts/lint checks which folder may include which.
function(accel_library name)
  add_library(${name} STATIC)
  foreach(folder ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    if(folder STREQUAL "vendors")
      list(FILTER sources EXCLUDE REGEX "/lib/vendors/[^/]+/ctk/")
    endif()
    target_sources(${name} PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name} PUBLIC ACCEL_VERSION="${PROJECT_VERSION}")
  share_header_work(${name})
endfunction()

# What runs at a container's start.
accel_library(accel base model plan sys oci loader host records vendors deliver inject app)
target_link_libraries(accel PUBLIC third-party)

# What only people run. Nobody waits for its speed, and -O1 compiles in two thirds of the time.
accel_library(accel_ctk configure admin ctk)
file(GLOB vendor_tools CONFIGURE_DEPENDS vendors/*/ctk/*.cpp)
target_sources(accel_ctk PRIVATE ${vendor_tools})
set_source_files_properties(${vendor_tools} PROPERTIES UNITY_GROUP vendor_tools)
target_compile_options(accel_ctk PRIVATE $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${ACCEL_SANITIZE}>>>:-O1>)
target_link_libraries(accel_ctk PUBLIC accel udev $<IF:$<BOOL:${ACCEL_STATIC}>,-l:libyaml.a,yaml> ${CMAKE_DL_LIBS})

set(probe_file ${PROJECT_BINARY_DIR}/hook/probe)
set_source_files_properties(ctk/doctor/probe_program.cpp PROPERTIES COMPILE_DEFINITIONS ACCEL_PROBE_FILE="${probe_file}"
                            OBJECT_DEPENDS ${probe_file} SKIP_PRECOMPILE_HEADERS ON)
add_dependencies(accel_ctk probe)
