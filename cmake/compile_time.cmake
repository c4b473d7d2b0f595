# Most of the compile time goes to headers and their templates, so the files of a target share that work.
function(share_header_work target)
  if(ACCEL_UNITY)
    # The files of one UNITY_GROUP are compiled as one, so their private names must differ.
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  else()
    target_precompile_headers(${target} PRIVATE <fmt/format.h> <nlohmann/json.hpp> ${ARGN})
  endif()
endfunction()
