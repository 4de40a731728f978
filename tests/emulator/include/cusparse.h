// The emulator's version of the few cuSPARSE calls that hopgrad makes.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#define CUSPARSE_VER_MAJOR 0

enum cusparseStatus_t { CUSPARSE_STATUS_SUCCESS, CUSPARSE_STATUS_INVALID_VALUE };
enum cusparseOperation_t { CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_TRANSPOSE };
enum cusparseOrder_t { CUSPARSE_ORDER_COL, CUSPARSE_ORDER_ROW };
enum cusparseIndexType_t { CUSPARSE_INDEX_32I };
enum cusparseIndexBase_t { CUSPARSE_INDEX_BASE_ZERO };
enum cusparseSpMMAlg_t { CUSPARSE_SPMM_COO_ALG2 };
enum cusparseSDDMMAlg_t { CUSPARSE_SDDMM_ALG_DEFAULT };

using cusparseHandle_t = struct cusparseContext*;
using cusparseSpMatDescr_t = struct cusparseSpMatDescr*;
using cusparseDnMatDescr_t = struct cusparseDnMatDescr*;

template <class Last>
using SpmmCall = cusparseStatus_t(cusparseHandle_t, cusparseOperation_t, cusparseOperation_t,
                                  const void* alpha, cusparseSpMatDescr_t a, cusparseDnMatDescr_t b,
                                  const void* beta, cusparseDnMatDescr_t c, cudaDataType,
                                  cusparseSpMMAlg_t, Last);
template <class Last>
using SddmmCall = cusparseStatus_t(cusparseHandle_t, cusparseOperation_t, cusparseOperation_t,
                                   const void* alpha, cusparseDnMatDescr_t a,
                                   cusparseDnMatDescr_t b, const void* beta, cusparseSpMatDescr_t c,
                                   cudaDataType, cusparseSDDMMAlg_t, Last);

extern "C" {
const char* cusparseGetErrorString(cusparseStatus_t status);
cusparseStatus_t cusparseCreate(cusparseHandle_t* handle);
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream);
cusparseStatus_t cusparseXcsr2coo(cusparseHandle_t handle, const int* offsets, int entries,
                                  int rows, int* entry_rows, cusparseIndexBase_t);

cusparseStatus_t cusparseCreateCoo(cusparseSpMatDescr_t* matrix, std::int64_t rows,
                                   std::int64_t columns, std::int64_t entries, void* entry_rows,
                                   void* indices, void* values, cusparseIndexType_t,
                                   cusparseIndexBase_t, cudaDataType);
cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, std::int64_t rows,
                                   std::int64_t columns, std::int64_t entries, void* offsets,
                                   void* indices, void* values, cusparseIndexType_t,
                                   cusparseIndexType_t, cusparseIndexBase_t, cudaDataType);
cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, std::int64_t rows,
                                     std::int64_t columns, std::int64_t leading, void* values,
                                     cudaDataType, cusparseOrder_t order);
cusparseStatus_t cusparseSpMatSetValues(cusparseSpMatDescr_t matrix, void* values);
cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t matrix, void* values);
cusparseStatus_t cusparseDestroySpMat(cusparseSpMatDescr_t matrix);
cusparseStatus_t cusparseDestroyDnMat(cusparseDnMatDescr_t matrix);

SpmmCall<std::size_t*> cusparseSpMM_bufferSize;
SpmmCall<void*> cusparseSpMM;
SddmmCall<std::size_t*> cusparseSDDMM_bufferSize;
SddmmCall<void*> cusparseSDDMM_preprocess, cusparseSDDMM;
}
