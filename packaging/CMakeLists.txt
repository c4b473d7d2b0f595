# What gets installed. `cmake --install` gives the component "toolkit"; "compat" must be asked for by name.
set(config ${PROJECT_SOURCE_DIR}/runtime-config)
set(data ${CMAKE_INSTALL_DATADIR}/${PROJECT_NAME})
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME toolkit)

# These files name our programs in /usr/bin, and the prefix is known only at installation.
function(install_for_prefix pattern destination)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  foreach(file ${files})
    get_filename_component(name ${file} NAME)
    set(copy ${CMAKE_CURRENT_BINARY_DIR}/${name})
    install(CODE "
      cmake_path(APPEND CMAKE_INSTALL_PREFIX \"${CMAKE_INSTALL_BINDIR}\" accel- OUTPUT_VARIABLE programs)
      file(READ \"${file}\" text)
      string(REPLACE /usr/bin/accel- \"\${programs}\" text \"\${text}\")
      file(REMOVE \"${copy}\")
      file(WRITE \"${copy}\" \"\${text}\")")
    install(FILES ${copy} DESTINATION ${destination})
  endforeach()
endfunction()

function(install_vendor_names program)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/compat)
  foreach(name ${ARGN})
    set(link ${CMAKE_CURRENT_BINARY_DIR}/compat/${name})
    file(CREATE_LINK ${program} ${link} SYMBOLIC)
    file(CREATE_LINK ${program}.1 ${link}.1 SYMBOLIC)
    install(FILES ${link} TYPE BIN COMPONENT compat EXCLUDE_FROM_ALL)
    install(FILES ${link}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT compat EXCLUDE_FROM_ALL)
  endforeach()
endfunction()

install(TARGETS accel-container-runtime accel-container-hook accel-ctk)
install(FILES man/accel-container-runtime.1 man/accel-container-hook.1 man/accel-ctk.1
        DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
foreach(name habana nvidia amd)
  set(link ${CMAKE_CURRENT_BINARY_DIR}/accel-${name}-container-runtime.1)
  file(CREATE_LINK accel-container-runtime.1 ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endforeach()
install(FILES completions/accel-ctk.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME accel-ctk)
install(FILES completions/_accel-ctk DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES completions/accel-ctk.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

install(FILES ${config}/config.toml DESTINATION ${data})
install_for_prefix(${config}/cdi/*.service lib/systemd/system)
install(FILES ${config}/cdi/accel-cdi-refresh.path DESTINATION lib/systemd/system)
# At boot the engines then wait for the files, which containers with a restart policy need at once.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/wants)
file(CREATE_LINK ../accel-cdi-refresh.service ${CMAKE_CURRENT_BINARY_DIR}/wants/accel-cdi-refresh.service SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wants/accel-cdi-refresh.service
        DESTINATION lib/systemd/system/multi-user.target.wants)
install_for_prefix(${config}/cdi/*.rules lib/udev/rules.d)

install(FILES tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME accel-container-runtime.conf)

foreach(page README CHANGELOG CONTRIBUTING SECURITY)
  install(FILES ${PROJECT_SOURCE_DIR}/${page}.md TYPE DOC OPTIONAL)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${config} TYPE DOC)
install(CODE "
  include(\"${CMAKE_CURRENT_SOURCE_DIR}/unlink_unshipped.cmake\")
  cmake_path(APPEND CMAKE_INSTALL_PREFIX \"${CMAKE_INSTALL_DOCDIR}\" OUTPUT_VARIABLE manual)
  unlink_unshipped(\"\$ENV{DESTDIR}\${manual}\")")
# After that, because Debian keeps licences in another place.
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

install_vendor_names(accel-container-runtime
  nvidia-container-runtime nvidia-container-runtime.cdi nvidia-container-runtime.legacy
  habana-container-runtime amd-container-runtime)
install_vendor_names(accel-container-hook
  nvidia-container-runtime-hook nvidia-container-toolkit nvidia-container-cli nvidia-cdi-hook
  habana-container-hook habana-container-runtime-hook)
install_vendor_names(accel-ctk nvidia-ctk amd-ctk)
