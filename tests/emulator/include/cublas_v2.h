// The emulator's version of the few cuBLAS calls that hopgrad makes.
#pragma once

#include <cuda_runtime_api.h>

#define CUBLAS_VER_MAJOR 0

enum cublasStatus_t { CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_INVALID_VALUE };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
using cublasHandle_t = struct cublasContext*;

template <class T>
using StridedBatchedGemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t,
                                          int m, int n, int k, const T* alpha, const T* a, int lda,
                                          long long stride_a, const T* b, int ldb,
                                          long long stride_b, const T* beta, T* c, int ldc,
                                          long long stride_c, int batches);

extern "C" {
const char* cublasGetStatusString(cublasStatus_t status);
cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes);
StridedBatchedGemm<float> cublasSgemmStridedBatched;
StridedBatchedGemm<double> cublasDgemmStridedBatched;
}
