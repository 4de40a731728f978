cmake_minimum_required(VERSION 4.4)
project(hopgrad VERSION 0.1.0 LANGUAGES CXX)

# Clang builds only the fuzzer, against GCC 16's standard library.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "hopgrad needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Set CXX, and use a new build directory.")
endif()

option(HOPGRAD_CUDA "Build the CUDA back end if nvcc is found" ON)
option(HOPGRAD_DOWNLOADS "Download named data sets (needs libcurl and OpenSSL)" ON)
option(HOPGRAD_MATLAB "Read MATLAB files (needs matio)" ON)
option(HOPGRAD_GRAPHML "Read GraphML files (needs pugixml)" ON)
option(HOPGRAD_PROGRAMS "Build the programs, and define the install rules" ON)
option(HOPGRAD_PYTHON "Build the Python module (needs nanobind)" OFF)
option(HOPGRAD_TESTS "Build the tests" OFF)
option(HOPGRAD_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HOPGRAD_FUZZ "Build the libFuzzer program (needs clang and HOPGRAD_SANITIZE)" OFF)
option(HOPGRAD_WERROR "Treat compiler warnings as errors" OFF)
option(HOPGRAD_UNITY "Compile each directory as one translation unit" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # so that installed programs also load the OpenMP build of OpenBLAS
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(warnings -Wall -Wextra -Wshadow $<$<BOOL:${HOPGRAD_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
if(HOPGRAD_SANITIZE)
  set(HOPGRAD_CUDA OFF) # the CUDA sources are sanitised in the emulated build
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(HOPGRAD_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
endif()

include(cmake/unity.cmake)

find_package(OpenMP REQUIRED)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_package(simdjson REQUIRED)
find_package(nlohmann_json REQUIRED)
# Prefer Debian's OpenMP build of OpenBLAS: the pthread build's threads would compete with hopgrad's.
find_library(OPENBLAS_LIBRARY openblas PATH_SUFFIXES openblas-openmp REQUIRED)
find_path(OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas-openmp openblas REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

# `make wheel` links the library of another build directory instead of compiling it again.
if(HOPGRAD_PREBUILT)
  find_package(CURL QUIET)
  find_package(OpenSSL QUIET COMPONENTS Crypto)
  find_package(pugixml QUIET)
  find_package(CUDAToolkit QUIET)
  include(${HOPGRAD_PREBUILT}/hopgrad-prebuilt.cmake)
  add_subdirectory(tools/python)
  return()
endif()

# The library without kernels/cuda, which the tests replace by an emulated build.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS kernels/*.cpp engine/*.cpp nn/*.cpp datasets/*.cpp models/*.cpp)
list(FILTER core_sources EXCLUDE REGEX /kernels/cuda/[^/]*$)
add_library(hopgrad-core OBJECT ${core_sources})
compile_by_directory(hopgrad-core)
optimise_lightly(hopgrad-core models/config models/inspection models/tasks models/training)
if(HOPGRAD_UNITY)
  target_precompile_headers(hopgrad-core PRIVATE <algorithm> <chrono> <cmath> <filesystem> <fstream> <functional>
                            <map> <memory> <optional> <span> <vector> <fmt/format.h>)
endif()
# Highway includes this file once for each instruction set.
set_source_files_properties(kernels/cpu/simd.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
target_compile_definitions(hopgrad-core PUBLIC HOPGRAD_VERSION="${PROJECT_VERSION}")
target_compile_features(hopgrad-core PUBLIC cxx_std_23)
target_include_directories(hopgrad-core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(hopgrad-core SYSTEM PUBLIC ${RANDOM123_INCLUDE_DIR} PRIVATE ${OPENBLAS_INCLUDE_DIR})
target_link_libraries(hopgrad-core PRIVATE OpenMP::OpenMP_CXX hwy::hwy fmt::fmt ${OPENBLAS_LIBRARY}
                      ZLIB::ZLIB ${CSV_LIBRARY} ${ZIP_LIBRARY} simdjson::simdjson nlohmann_json::nlohmann_json)
# Without these flags the compiler cannot vectorise a square root or a conditional select. Neither
# flag changes a result.
target_compile_options(hopgrad-core PRIVATE -fno-math-errno -fno-trapping-math)
target_compile_options(hopgrad-core PRIVATE -fno-semantic-interposition) # allows inlining despite -fPIC

if(HOPGRAD_DOWNLOADS)
  find_package(CURL REQUIRED)
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
  target_link_libraries(hopgrad-core PRIVATE CURL::libcurl OpenSSL::Crypto)
  target_compile_definitions(hopgrad-core PUBLIC HOPGRAD_DOWNLOADS)
endif()

if(HOPGRAD_MATLAB)
  find_library(MATIO_LIBRARY matio REQUIRED)
  find_library(HDF5_LIBRARY hdf5 PATH_SUFFIXES hdf5/serial REQUIRED)
  find_path(HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
  target_include_directories(hopgrad-core SYSTEM PRIVATE ${HDF5_INCLUDE_DIR})
  target_link_libraries(hopgrad-core PRIVATE ${MATIO_LIBRARY} ${HDF5_LIBRARY})
  target_compile_definitions(hopgrad-core PUBLIC HOPGRAD_MATLAB)
endif()

if(HOPGRAD_GRAPHML)
  find_package(pugixml REQUIRED)
  target_link_libraries(hopgrad-core PRIVATE pugixml::pugixml)
  target_compile_definitions(hopgrad-core PUBLIC HOPGRAD_GRAPHML)
endif()

add_library(hopgrad STATIC)
add_library(hopgrad::hopgrad ALIAS hopgrad)
target_link_libraries(hopgrad PUBLIC hopgrad-core)
include(kernels/cuda/cuda.cmake)

# CLI11 and JSON are slow to optimise, and the front ends spend their time in the library.
set(front_end_optimisation $<IF:$<BOOL:${HOPGRAD_SANITIZE}>,-O0,-O1>)
add_subdirectory(tools/report)
add_library(hopgrad::hopgrad-report ALIAS hopgrad-report)
export(TARGETS hopgrad hopgrad-core hopgrad-report NAMESPACE hopgrad:: FILE hopgrad-prebuilt.cmake)

if(HOPGRAD_PROGRAMS)
  add_subdirectory(tools)
  include(cmake/install.cmake)
endif()
if(HOPGRAD_PYTHON)
  add_subdirectory(tools/python)
endif()

if(HOPGRAD_FUZZ)
  add_executable(hopgrad-fuzz tests/fuzz/entry.cpp tests/support/parsers.cpp tests/support/files.cpp)
  target_link_libraries(hopgrad-fuzz PRIVATE hopgrad fmt::fmt -fsanitize=fuzzer)
endif()

add_custom_target(lessons)
foreach(lesson 1_scalar 2_gcn 3_capsules 4_own_op)
  add_executable(lesson_${lesson} EXCLUDE_FROM_ALL examples/${lesson}.cpp)
  target_link_libraries(lesson_${lesson} PRIVATE hopgrad)
  add_dependencies(lessons lesson_${lesson})
endforeach()
add_executable(own_model EXCLUDE_FROM_ALL examples/own_model/main.cpp)
target_link_libraries(own_model PRIVATE hopgrad)

if(HOPGRAD_TESTS)
  add_subdirectory(tests)
endif()
