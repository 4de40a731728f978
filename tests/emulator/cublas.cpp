// cuBLAS's GEMM in plain loops: column-major, with leading dimensions.
#include <cublas_v2.h>

#include "tests/emulator/emulator.hpp"

struct cublasContext {
  cudaStream_t stream = nullptr;
  bool has_workspace = false;
};

namespace {

template <class T>
struct Matrices {
  T* first;
  bool transposed;
  int rows, columns, leading;  // rows and columns as the product reads them
  long long stride;

  T& at(int batch, long long row, long long column) const {
    return first[batch * stride + (transposed ? row * leading + column : column * leading + row)];
  }
  bool is_valid(int batches) const {
    return rows > 0 && columns > 0 && leading >= (transposed ? columns : rows) &&
           emulator::is_on_device(
               first, (&at(batches - 1, rows - 1, columns - 1) - first + 1) * sizeof(T));
  }
};

template <class T>
cublasStatus_t gemm(cublasHandle_t handle, T alpha, Matrices<const T> a, Matrices<const T> b,
                    T beta, Matrices<T> c, int batches) {
  const auto multiply = [=] {
    for (int batch = 0; batch < batches; ++batch) {
      for (int i = 0; i < c.rows; ++i) {
        for (int j = 0; j < c.columns; ++j) {
          T sum = 0;
          for (int k = 0; k < a.columns; ++k) sum += a.at(batch, i, k) * b.at(batch, k, j);
          c.at(batch, i, j) = alpha * sum + (beta == 0 ? 0 : beta * c.at(batch, i, j));
        }
      }
    }
    return true;
  };
  const bool started = handle->has_workspace && a.is_valid(batches) && b.is_valid(batches) &&
                       c.is_valid(batches) &&
                       emulator::enqueue(handle->stream, multiply) == cudaSuccess;
  return started ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

}  // namespace

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "an argument is not valid"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream, false};  // as in the real library, this resets the workspace
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  handle->has_workspace = emulator::is_on_device(workspace, bytes);
  return handle->has_workspace ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

#define DEFINE_GEMM(name, T)                                                                      \
  cublasStatus_t name(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,      \
                      int m, int n, int k, const T* alpha, const T* a, int lda,                   \
                      long long stride_a, const T* b, int ldb, long long stride_b, const T* beta, \
                      T* c, int ldc, long long stride_c, int batches) {                           \
    return gemm<T>(handle, *alpha, {a, op_a == CUBLAS_OP_T, m, k, lda, stride_a},                 \
                   {b, op_b == CUBLAS_OP_T, k, n, ldb, stride_b}, *beta,                          \
                   {c, false, m, n, ldc, stride_c}, batches);                                     \
  }

DEFINE_GEMM(cublasSgemmStridedBatched, float)
DEFINE_GEMM(cublasDgemmStridedBatched, double)
