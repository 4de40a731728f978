# Adds the CUDA back end to the target hopgrad or, without a usable nvcc, a stub.
file(GLOB cuda_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp ${CMAKE_CURRENT_LIST_DIR}/*.cu)
list(FILTER cuda_sources EXCLUDE REGEX /stub.cpp$)

set(reason "HOPGRAD_CUDA is off")
if(HOPGRAD_CUDA)
  find_package(CUDAToolkit 12 QUIET)
  set(reason "there is no CUDA toolkit of version 12 or later")
endif()
if(HOPGRAD_CUDA AND CUDAToolkit_FOUND)
  # nvcc 13 rejects GCC 16, so the host code of .cu files needs an older compiler.
  if(NOT DEFINED ENV{CUDAHOSTCXX})
    find_program(older_compiler NAMES g++-15 g++-14 g++-13 g++-12 NO_CACHE)
    if(older_compiler AND NOT CMAKE_CUDA_HOST_COMPILER)
      set(CMAKE_CUDA_HOST_COMPILER ${older_compiler})
    endif()
  endif()
  include(CheckLanguage)
  set(ENV{CUDACXX} ${CUDAToolkit_NVCC_EXECUTABLE})
  check_language(CUDA)
  set(reason "nvcc has no usable host compiler; install g++-12 to g++-15, or set CUDAHOSTCXX")
endif()
if(NOT (HOPGRAD_CUDA AND CUDAToolkit_FOUND AND CMAKE_CUDA_COMPILER))
  message(STATUS "hopgrad: building without the CUDA back end, since ${reason}")
  target_sources(hopgrad PRIVATE ${CMAKE_CURRENT_LIST_DIR}/stub.cpp)
  return()
endif()

message(STATUS "hopgrad: building the CUDA back end with CUDA ${CUDAToolkit_VERSION}")
# Machine code for Turing, and PTX that the driver compiles for any newer GPU on first use.
set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "The GPUs to compile for")
set(CMAKE_CUDA_STANDARD 20)
enable_language(CUDA)
# The implicit link settings would put the older compiler's libstdc++ ahead of GCC 16's.
set(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES "")
set(CMAKE_CUDA_IMPLICIT_LINK_LIBRARIES "")
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
set_target_properties(hopgrad PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CUDA_STANDARD 20
                      CUDA_RUNTIME_LIBRARY None)

# The static runtime loads the driver only when called. cuBLAS and cuSPARSE are not linked at all.
target_sources(hopgrad PRIVATE ${cuda_sources})
target_link_libraries(hopgrad PRIVATE CUDA::cudart_static fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(hopgrad PRIVATE HOPGRAD_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
set(nvcc_flags -Xptxas=--warn-on-spills
    "$<$<BOOL:${HOPGRAD_WERROR}>:--Werror=all-warnings;-Xptxas=--warning-as-error>")
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND nvcc_flags --compress-mode=size)
endif()
target_compile_options(hopgrad PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")
