# The programs, the shared library with its headers and CMake package, and a .deb of those files.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The programs link the static library. Other projects link this shared one, whose dependencies are private.
file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
add_library(hopgrad-shared SHARED ${PROJECT_BINARY_DIR}/nothing.cpp)
target_link_libraries(hopgrad-shared PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,hopgrad>)
target_link_options(hopgrad-shared PRIVATE LINKER:-Bsymbolic-functions)
target_compile_features(hopgrad-shared PUBLIC cxx_std_23)
set_target_properties(hopgrad-shared PROPERTIES OUTPUT_NAME hopgrad EXPORT_NAME hopgrad
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
install(TARGETS hopgrad-shared EXPORT hopgrad-targets LIBRARY COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/hopgrad)
install(DIRECTORY kernels engine nn datasets models DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/hopgrad
        COMPONENT library FILES_MATCHING PATTERN *.hpp PATTERN *-inl.hpp EXCLUDE)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/hopgrad)
install(EXPORT hopgrad-targets NAMESPACE hopgrad:: DESTINATION ${package_directory} COMPONENT library)
write_basic_package_version_file(hopgrad-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/hopgrad-config.cmake ${PROJECT_BINARY_DIR}/hopgrad-config-version.cmake
        DESTINATION ${package_directory} COMPONENT library)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC COMPONENT library)
install(DIRECTORY docs examples TYPE DOC COMPONENT library PATTERN .* EXCLUDE)

# A compiler from outside the distribution has run-time libraries that no package provides.
set(private_directory ${CMAKE_INSTALL_LIBDIR}/hopgrad)
foreach(library libstdc++.so.6 libgcc_s.so.1 libgomp.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library} OUTPUT_VARIABLE path
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT IS_ABSOLUTE "${path}")
    continue()
  endif()
  file(REAL_PATH ${path} path)
  if(NOT path MATCHES "^(/usr)?/lib")
    set(copy ${PROJECT_BINARY_DIR}/runtime/${library})
    add_custom_command(OUTPUT ${copy} COMMAND ${CMAKE_STRIP} --strip-unneeded -o ${copy} ${path} DEPENDS ${path})
    target_sources(hopgrad-shared PRIVATE ${copy})
    install(FILES ${copy} DESTINATION ${private_directory} COMPONENT programs)
  endif()
endforeach()
install(FILES cmake/gcc-runtime-notice.txt TYPE DOC COMPONENT programs)

# private_directory is searched first, and `make dist` adds all other libraries to it. DT_RPATH, unlike
# DT_RUNPATH, also applies to the libraries' own dependencies.
set_target_properties(hopgrad-shared PROPERTIES INSTALL_RPATH $ORIGIN/hopgrad)
foreach(program hopgrad-cli hopgrad-bench hopgrad-gpu-check)
  set_target_properties(${program} PROPERTIES INSTALL_RPATH $ORIGIN/../${private_directory})
  target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${program} COMPONENT programs)
endforeach()
# Otherwise CMake pads the build tree's RPATH with empty entries, which mean the working directory.
set_target_properties(hopgrad-cli hopgrad-bench hopgrad-gpu-check hopgrad-shared
                      PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The hopgrad authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Deep learning on graphs")
set(CPACK_PACKAGE_DESCRIPTION "Programs and a C++ library that classify nodes, embed them and predict links.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas0-openmp, librandom123-dev")
include(CPack)
