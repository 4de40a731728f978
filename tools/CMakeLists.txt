find_package(CLI11 REQUIRED)
find_package(benchmark REQUIRED)

add_compile_options(${front_end_optimisation})

function(add_object_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(${name}-objects OBJECT ${sources})
  compile_by_directory(${name}-objects 2)
  target_link_libraries(${name}-objects PUBLIC hopgrad-core CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
endfunction()
foreach(directory cli microbench gpu_check)
  add_object_library(${directory})
endforeach()
precompile_unless_unity(cli-objects <CLI/App.hpp> <CLI/Config.hpp> <CLI/Formatter.hpp>)
target_link_libraries(cli-objects PRIVATE ZLIB::ZLIB)
set_source_files_properties(cli/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(microbench-objects PUBLIC benchmark::benchmark)

# The linker takes only undefined symbols from a static library, so hopgrad-bench keeps its own main().
add_library(hopgrad-tools STATIC $<TARGET_OBJECTS:cli-objects>)

# The tests build the same programs against the emulated library.
function(add_programs suffix library)
  add_executable(hopgrad-cli${suffix})
  set_target_properties(hopgrad-cli${suffix} PROPERTIES OUTPUT_NAME hopgrad${suffix})
  target_link_libraries(hopgrad-cli${suffix} PRIVATE cli-objects hopgrad-report ${library})
  add_executable(hopgrad-bench${suffix})
  target_link_libraries(hopgrad-bench${suffix} PRIVATE microbench-objects hopgrad-tools hopgrad-report ${library})
  add_executable(hopgrad-gpu-check${suffix})
  target_link_libraries(hopgrad-gpu-check${suffix} PRIVATE gpu_check-objects ${library})
endfunction()
add_programs("" hopgrad)
