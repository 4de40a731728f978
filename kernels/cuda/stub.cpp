// Replaces this directory in a build without nvcc.
#include "kernels/cuda/cuda.hpp"
#include "kernels/error.hpp"

namespace hopgrad::cuda {
namespace {

[[noreturn]] void throw_unavailable() {
  throw Error(
      "cannot use CUDA: this build has no CUDA back end; build where nvcc is installed, or use the "
      "CPU");
}

}  // namespace

kernels::Backend& get_backend() { throw_unavailable(); }
std::string get_device_name() { throw_unavailable(); }
void set_sparse_kernels(SparseKernels /*choice*/) { throw_unavailable(); }

}  // namespace hopgrad::cuda
