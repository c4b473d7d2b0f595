include(CheckLinkerFlag)

# The kernel maps a program 64 KiB at a time, so a start is faster when the functions that it runs lie together.
# A name that this build does not have is ignored. gold and mold cannot read the script, and go without.
function(order_functions program)
  set(script ${PROJECT_SOURCE_DIR}/cmake/order/${program}.ld)
  check_linker_flag(CXX "-T;${script}" ACCEL_LINKER_ORDERS_FUNCTIONS)
  if(ACCEL_LINKER_ORDERS_FUNCTIONS)
    target_link_options(${program} PRIVATE -T ${script} LINKER:-Map=${PROJECT_BINARY_DIR}/${program}.map)
    set_property(TARGET ${program} APPEND PROPERTY LINK_DEPENDS ${script})
  endif()
endfunction()
