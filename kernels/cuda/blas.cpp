#include "kernels/cuda/blas.hpp"

#include <cublas_v2.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "kernels/cuda/runtime.hpp"
#include "kernels/cuda/shared_library.hpp"

#define HOPGRAD_CUBLAS(function, ...) \
  check_cublas(HOPGRAD_FUNCTION_IN(get_library(), function)(__VA_ARGS__), #function)

namespace hopgrad::cuda {
namespace {

const SharedLibrary& get_library() {
  static const SharedLibrary kLibrary("cublas", CUBLAS_VER_MAJOR);
  return kLibrary;
}

void check_cublas(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(fmt::format("cuda: {} failed: {}", call,
                          HOPGRAD_FUNCTION_IN(get_library(), cublasGetStatusString)(status)));
}

// With an explicit workspace, cuBLAS allocates nothing inside a captured step.
struct Blas {
  static constexpr std::size_t kWorkspaceBytes = 32U << 20U;  // what NVIDIA advises for Hopper
  std::shared_ptr<void> workspace = allocate_buffer(kWorkspaceBytes);
  cublasHandle_t handle = nullptr;

  Blas() {
    HOPGRAD_CUBLAS(cublasCreate, &handle);
    HOPGRAD_CUBLAS(cublasSetStream, handle, get_stream());  // first, since it resets the workspace
    HOPGRAD_CUBLAS(cublasSetWorkspace, handle, workspace.get(), kWorkspaceBytes);
  }
};

cublasHandle_t get_handle() {
  static const auto* const kBlas = new Blas;
  return kBlas->handle;
}

auto select_gemm(float /*type*/) {
  return HOPGRAD_FUNCTION_IN(get_library(), cublasSgemmStridedBatched);
}
auto select_gemm(double /*type*/) {
  return HOPGRAD_FUNCTION_IN(get_library(), cublasDgemmStridedBatched);
}

}  // namespace

template <class T>
void run_blas_gemm(const kernels::Gemm<T>& p) {
  const Size size = p.batches * p.rows * p.width;
  if (size == 0 || p.depth == 0) return clear_buffer(p.out, size * sizeof(T));
  if (const Size dimension = std::max({p.batches, p.rows, p.depth, p.width}); dimension > INT_MAX) {
    throw Error(fmt::format("matmul: cuBLAS requires dimensions below 2^31, got {}", dimension));
  }
  const auto operation = [](bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const T one = 1;
  const T zero = 0;
  // cuBLAS is column-major, and so reads a row-major matrix as its transpose: out' = b' a'.
  // clang-format off
  check_cublas(select_gemm(one)(get_handle(), operation(p.b_transposed), operation(p.a_transposed),
                             int(p.width), int(p.rows), int(p.depth), &one,
                             p.b, int(p.b_transposed ? p.depth : p.width), p.depth * p.width,
                             p.a, int(p.a_transposed ? p.rows : p.depth), p.rows * p.depth, &zero,
                             p.out, int(p.width), p.rows * p.width, int(p.batches)),
               "cuBLAS's GEMM");
  // clang-format on
}

template void run_blas_gemm(const kernels::Gemm<float>&);
template void run_blas_gemm(const kernels::Gemm<double>&);

}  // namespace hopgrad::cuda
