# `cmake --install` and the Debian package. The programs find each other side by side, so they share
# a folder of their own, and bin/ holds a link.
include(GNUInstallDirs)
set(home ${CMAKE_INSTALL_LIBEXECDIR}/kernelite)
install(TARGETS kernelite kernelite-compiler kernelite-runner DESTINATION ${home})

set(staged ${PROJECT_BINARY_DIR}/to_install)
file(MAKE_DIRECTORY ${staged}/bin)
file(RELATIVE_PATH link ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBEXECDIR}/kernelite/kernelite)
file(CREATE_LINK ${link} ${staged}/bin/kernelite SYMBOLIC)
install(DIRECTORY ${staged}/bin/ DESTINATION ${CMAKE_INSTALL_BINDIR})

# Installs what `kernelite ARGUMENTS…` prints.
function(install_printed name destination)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:kernelite>\" ${ARGN}
                                OUTPUT_FILE \"${staged}/${name}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${staged}/${name} DESTINATION ${destination})
endfunction()
install_printed(kernelite.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
install_printed(kernelite ${CMAKE_INSTALL_DATADIR}/bash-completion/completions "completion bash")
install_printed(_kernelite ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions "completion zsh")

install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright) # Debian's name for it
install(FILES docs/problem.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/kernelite)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/kernelite)

# A toolkit that ./run fetched would go when the checkout does.
if(KERNELITE_CUDA_ROOT STREQUAL "${PROJECT_SOURCE_DIR}/build/cuda")
  install(DIRECTORY ${KERNELITE_CUDA_ROOT}/include DESTINATION ${home}/cuda)
  install(DIRECTORY ${KERNELITE_CUDA_ROOT}/lib DESTINATION ${home}/cuda FILES_MATCHING
          REGEX "/lib(nvrtc|nvrtc-builtins|cupti|nvperf_host|nvperf_target)\\.so[^/]*$"
          PATTERN cmake EXCLUDE)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Finds fast CUDA kernels")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A language model proposes kernels, a sandboxed judge checks and times them,\n"
    "and an archive keeps the best of each kind. Needs the CUDA toolkit 12 or 13.")
string(REPLACE ";" "" CPACK_DEBIAN_PACKAGE_DESCRIPTION "${CPACK_DEBIAN_PACKAGE_DESCRIPTION}")
set(CPACK_PACKAGE_CONTACT "the kernelite authors")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, git")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS nats-server)
include(CPack)
