find_package(Boost CONFIG REQUIRED COMPONENTS context)

# AddressSanitizer keeps one fake stack for each thread. A thousand fibers fill it, after which every
# call searches all of it.
if(HOPGRAD_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(--param=asan-use-after-return=0)
endif()

# Shared, because the back end loads the emulated cuBLAS and cuSPARSE with dlopen, like the real libraries.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_library(hopgrad-emulator SHARED grid.cpp memory.cpp stream.cpp)
target_include_directories(hopgrad-emulator PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(hopgrad-emulator SYSTEM PUBLIC include)
target_link_libraries(hopgrad-emulator PRIVATE Boost::context)

# hopgrad, with the real sources of the CUDA back end built by the C++ compiler.
set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX)
add_library(hopgrad-emulated ${cuda_sources})
target_compile_definitions(hopgrad-emulated PRIVATE HOPGRAD_CUDA_LIBRARIES="${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(hopgrad-emulated PRIVATE -O1)
target_link_libraries(hopgrad-emulated PUBLIC hopgrad-core hopgrad-emulator PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

foreach(library cublas cusparse)
  add_library(emulated-${library} MODULE ${library}.cpp)
  set_target_properties(emulated-${library} PROPERTIES OUTPUT_NAME ${library} SUFFIX .so.0)
  target_link_libraries(emulated-${library} PRIVATE hopgrad-emulator)
  add_dependencies(hopgrad-emulated emulated-${library})
endforeach()

add_programs(-emulated hopgrad-emulated)
