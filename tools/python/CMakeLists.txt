find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
compile_by_directory(_core)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_core PRIVATE hopgrad::hopgrad-report hopgrad::hopgrad)
# A wheel cannot depend on GCC 16's libstdc++, so libstdc++ is linked statically. Its symbols and
# hopgrad's are hidden, so that no other module can interpose them.
target_link_options(_core PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
install(TARGETS _core DESTINATION hopgrad COMPONENT python EXCLUDE_FROM_ALL)
