# Parsing headers and instantiating their templates takes most of a source's compile time. A unity
# build does that once for each directory, so file-local names must be unique within a directory.
# The optional second argument is a depth: a directory at that depth is grouped with its subdirectories.
function(compile_by_directory target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HOPGRAD_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE relative_path)
    cmake_path(GET relative_path PARENT_PATH directory)
    if(ARGC GREATER 1)
      string(REPLACE / ";" directory ${directory})
      list(SUBLIST directory 0 ${ARGV1} directory)
    endif()
    string(MAKE_C_IDENTIFIER "${directory}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Compiles the unity files of directories that have no hot loop with -O1, in two thirds of the time.
function(optimise_lightly target)
  foreach(directory IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER ${directory} group)
    # GCC would take the optimisation level from the precompiled header.
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${group}_cxx.cxx
                                PROPERTIES COMPILE_FLAGS $<$<CONFIG:Release>:-O1> SKIP_PRECOMPILE_HEADERS ON)
  endforeach()
endfunction()

# Without a unity build, as for clang-tidy, precompile the large third-party headers once per target.
function(precompile_unless_unity target)
  if(NOT HOPGRAD_UNITY)
    target_precompile_headers(${target} PRIVATE ${ARGN} <algorithm> <filesystem> <functional>
                              <fmt/format.h> <nlohmann/json.hpp>)
  endif()
endfunction()
