find_package(doctest REQUIRED)

add_subdirectory(emulator)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS main.cpp support/*.cpp *_test.cpp)
add_executable(hopgrad-tests ${test_sources})
compile_by_directory(hopgrad-tests 2)
precompile_unless_unity(hopgrad-tests)
# Tests spend their time in the library, so optimising them would only slow the build.
target_compile_options(hopgrad-tests PRIVATE -O0)
# With Clang, doctest includes <ciso646>, about which libstdc++ warns.
target_compile_options(hopgrad-tests PRIVATE "$<$<CXX_COMPILER_ID:Clang>:-Wno-#warnings>")
target_compile_definitions(hopgrad-tests PRIVATE
                           DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           HOPGRAD_PROGRAMS="${PROJECT_BINARY_DIR}"
                           HOPGRAD_SOURCES="${PROJECT_SOURCE_DIR}")
target_link_libraries(hopgrad-tests PRIVATE hopgrad-emulated doctest::doctest fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB
                      ${ZIP_LIBRARY})
if(HOPGRAD_MATLAB)
  target_include_directories(hopgrad-tests SYSTEM PRIVATE ${HDF5_INCLUDE_DIR})
  target_link_libraries(hopgrad-tests PRIVATE ${MATIO_LIBRARY} ${HDF5_LIBRARY})
endif()
add_dependencies(hopgrad-tests hopgrad-cli hopgrad-cli-emulated hopgrad-gpu-check
                 hopgrad-gpu-check-emulated hopgrad-bench hopgrad-bench-emulated lessons)

if(HOPGRAD_DOWNLOADS)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
  target_link_libraries(hopgrad-tests PRIVATE PkgConfig::httplib)
endif()
