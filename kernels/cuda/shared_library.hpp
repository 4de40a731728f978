// cuBLAS and cuSPARSE are opened on first use, not linked, so that a program starts without them.
#pragma once

#include <dlfcn.h>

#include <string>

#include "kernels/error.hpp"

namespace hopgrad::cuda {

class SharedLibrary {
 public:
  // Searches the system's library path, and then the toolkit that the back end was built with.
  SharedLibrary(const std::string& name, int version)
      : file_("lib" + name + ".so." + std::to_string(version)) {
    handle_ = dlopen(file_.c_str(), RTLD_NOW);
    if (!handle_) handle_ = dlopen((HOPGRAD_CUDA_LIBRARIES "/" + file_).c_str(), RTLD_NOW);
    if (!handle_) {
      throw Error("cannot use CUDA: " + std::string(dlerror()) + "; add the directory of " + file_ +
                  " to LD_LIBRARY_PATH");
    }
  }

  void* find_symbol(const char* function) const {
    if (void* address = dlsym(handle_, function)) return address;
    throw Error("cannot use CUDA: " + file_ + " has no " + function);
  }

 private:
  std::string file_;
  void* handle_;
};

}  // namespace hopgrad::cuda

// Looks up `function` in `library`, with its declared type. Headers may rename `function` with a
// macro, so the name is expanded before it is quoted.
#define HOPGRAD_QUOTED(name) #name
#define HOPGRAD_FUNCTION_IN(library, function)                                                \
  [] {                                                                                        \
    static auto* const kFound =                                                               \
        reinterpret_cast<decltype(&function)>(library.find_symbol(HOPGRAD_QUOTED(function))); \
    return kFound;                                                                            \
  }()
