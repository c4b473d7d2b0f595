# Only the headers of fmt and toml++ are used, because Debian has no static build of either.
foreach(header nlohmann/json.hpp fmt/format.h toml++/toml.h CLI/CLI.hpp dtl/dtl.hpp protozero/pbf_reader.hpp
        sys/capability.h seccomp.h libudev.h yaml.h)
  string(MAKE_C_IDENTIFIER "ACCEL_INCLUDE_${header}" variable)
  find_path(${variable} ${header})
  if(NOT ${variable})
    message(FATAL_ERROR "${header} is missing. On Debian and Ubuntu: apt-get install nlohmann-json3-dev "
                        "libfmt-dev libtomlplusplus-dev libcli11-dev libdtl-dev libprotozero-dev "
                        "libcap-dev libseccomp-dev libudev-dev libyaml-dev")
  endif()
  include_directories(SYSTEM ${${variable}})
endforeach()
add_compile_definitions(TOML_HEADER_ONLY=0 TOML_EXCEPTIONS=0)
add_library(third-party STATIC ${CMAKE_CURRENT_LIST_DIR}/third_party.cpp)
