add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports an impossible overlap in "text" + std::string (its bug 105651).
  add_compile_options(-Wno-restrict)
endif()
if(ACCEL_WERROR)
  add_compile_options(-Werror)
endif()

add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_options(-fPIE -fstack-protector-strong -fstack-clash-protection -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections -Wl,-z,relro,-z,now)

if(ACCEL_SANITIZE)
  set(ACCEL_STATIC OFF)
  set(ACCEL_SANITIZE_LEVEL -O0 CACHE STRING "Optimisation under the sanitizers, which pays only when fuzzing")
  set(CMAKE_CXX_FLAGS_RELEASE "${ACCEL_SANITIZE_LEVEL} -g1")
  # The check of virtual tables makes a pipe, which the image's confined reader may not.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
elseif(ACCEL_COVERAGE)
  set(CMAKE_CXX_EXTENSIONS ON) # Only then does GCC write the counters before an exec.
  set(ACCEL_STATIC OFF)
  set(CMAKE_CXX_FLAGS_RELEASE -O0)
  add_compile_options(--coverage)
  add_link_options(--coverage)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()
