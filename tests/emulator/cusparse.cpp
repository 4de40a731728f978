// cuSPARSE's two products in plain loops, with the real library's rules for their arguments.
#include <cusparse.h>

#include <algorithm>
#include <utility>

#include "tests/emulator/emulator.hpp"

using emulator::is_on_device;
using std::int64_t;

struct cusparseContext {
  cudaStream_t stream = nullptr;
};

struct cusparseSpMatDescr {
  int64_t rows, columns, entries;
  const int* entry_rows;  // in COO
  const int* offsets;     // in CSR
  const int* indices;
  void* values;
};

struct cusparseDnMatDescr {
  int64_t rows, columns, row_step, column_step;
  void* values;

  cusparseDnMatDescr apply_operation(cusparseOperation_t operation) const {
    if (operation == CUSPARSE_OPERATION_NON_TRANSPOSE) return *this;
    return {columns, rows, column_step, row_step, values};
  }
  template <class T>
  T& at(int64_t row, int64_t column) const {
    return static_cast<T*>(values)[row * row_step + column * column_step];
  }
  template <class T>
  bool is_valid() const {
    return is_on_device(values, (&at<T>(rows - 1, columns - 1) - &at<T>(0, 0) + 1) * sizeof(T));
  }
};

namespace {

using Dense = cusparseDnMatDescr;
using Sparse = cusparseSpMatDescr;

constexpr std::size_t kWorkspaceBytes = 100;

cusparseStatus_t get_status(bool succeeded) {
  return succeeded ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_INVALID_VALUE;
}

cusparseStatus_t enqueue_if_valid(cusparseHandle_t handle, bool valid, emulator::Task task) {
  return get_status(valid && emulator::enqueue(handle->stream, std::move(task)) == cudaSuccess);
}

cusparseStatus_t create_matrix(cusparseSpMatDescr_t* matrix, const Sparse& described) {
  const int64_t entries = described.entries;
  if (entries < 1 || entries > described.rows * described.columns ||
      !is_on_device(described.indices, entries * sizeof(int))) {
    return CUSPARSE_STATUS_INVALID_VALUE;
  }
  *matrix = new Sparse(described);
  return CUSPARSE_STATUS_SUCCESS;
}

template <class T>
cusparseStatus_t spmm(cusparseHandle_t handle, const void* alpha, Sparse a, Dense b,
                      const void* beta, Dense c) {
  const bool valid = a.rows == c.rows && a.columns == b.rows && b.columns == c.columns &&
                     b.is_valid<T>() && c.is_valid<T>() &&
                     is_on_device(a.entry_rows, a.entries * sizeof(int)) &&
                     is_on_device(a.values, a.entries * sizeof(T));
  return enqueue_if_valid(
      handle, valid,
      [=, alpha_value = *static_cast<const T*>(alpha), beta_value = *static_cast<const T*>(beta)] {
        for (int64_t j = 0; j < c.columns; ++j) {
          for (int64_t i = 0; i < c.rows; ++i) c.at<T>(i, j) *= beta_value;
          for (int64_t e = 0; e < a.entries; ++e) {
            c.at<T>(a.entry_rows[e], j) +=
                alpha_value * static_cast<T*>(a.values)[e] * b.at<T>(a.indices[e], j);
          }
        }
        return std::is_sorted(a.entry_rows, a.entry_rows + a.entries);
      });
}

template <class T>
cusparseStatus_t sddmm(cusparseHandle_t handle, const void* alpha, Dense a, Dense b,
                       const void* beta, Sparse c) {
  const bool valid = a.rows == c.rows && a.columns == b.rows && b.columns == c.columns &&
                     a.is_valid<T>() && b.is_valid<T>() &&
                     is_on_device(c.offsets, (c.rows + 1) * sizeof(int)) &&
                     is_on_device(c.values, c.entries * sizeof(T));
  return enqueue_if_valid(
      handle, valid,
      [=, alpha_value = *static_cast<const T*>(alpha), beta_value = *static_cast<const T*>(beta)] {
        for (int64_t i = 0; i < c.rows; ++i) {
          for (int e = c.offsets[i]; e < c.offsets[i + 1]; ++e) {
            T& value = static_cast<T*>(c.values)[e];
            value *= beta_value;
            for (int64_t k = 0; k < a.columns; ++k) {
              value += alpha_value * a.at<T>(i, k) * b.at<T>(k, c.indices[e]);
            }
          }
        }
        return true;
      });
}

}  // namespace

const char* cusparseGetErrorString(cusparseStatus_t /*status*/) {
  return "an argument is not valid";
}

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  *handle = new cusparseContext;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseXcsr2coo(cusparseHandle_t handle, const int* offsets, int entries,
                                  int rows, int* entry_rows, cusparseIndexBase_t) {
  return enqueue_if_valid(handle,
                          is_on_device(offsets, (rows + 1) * sizeof(int)) &&
                              is_on_device(entry_rows, entries * sizeof(int)),
                          [=] {
                            for (int i = 0; i < rows; ++i) {
                              std::fill(entry_rows + offsets[i], entry_rows + offsets[i + 1], i);
                            }
                            return true;
                          });
}

cusparseStatus_t cusparseCreateCoo(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t columns,
                                   int64_t entries, void* entry_rows, void* indices, void* values,
                                   cusparseIndexType_t, cusparseIndexBase_t, cudaDataType) {
  return create_matrix(matrix, {rows, columns, entries, static_cast<int*>(entry_rows), nullptr,
                                static_cast<int*>(indices), values});
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t columns,
                                   int64_t entries, void* offsets, void* indices, void* values,
                                   cusparseIndexType_t, cusparseIndexType_t, cusparseIndexBase_t,
                                   cudaDataType) {
  return create_matrix(matrix, {rows, columns, entries, nullptr, static_cast<int*>(offsets),
                                static_cast<int*>(indices), values});
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, int64_t rows, int64_t columns,
                                     int64_t leading, void* values, cudaDataType,
                                     cusparseOrder_t order) {
  const bool by_rows = order == CUSPARSE_ORDER_ROW;
  if (rows < 1 || columns < 1 || leading < (by_rows ? columns : rows)) {
    return CUSPARSE_STATUS_INVALID_VALUE;
  }
  *matrix = new Dense{rows, columns, by_rows ? leading : 1, by_rows ? 1 : leading, values};
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMatSetValues(cusparseSpMatDescr_t matrix, void* values) {
  matrix->values = values;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t matrix, void* values) {
  matrix->values = values;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroySpMat(cusparseSpMatDescr_t matrix) {
  delete matrix;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroyDnMat(cusparseDnMatDescr_t matrix) {
  delete matrix;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t, cusparseOperation_t, cusparseOperation_t,
                                         const void*, Sparse*, Dense*, const void*, Dense*,
                                         cudaDataType, cusparseSpMMAlg_t, std::size_t* bytes) {
  *bytes = kWorkspaceBytes;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t op_a,
                              cusparseOperation_t op_b, const void* alpha, Sparse* a, Dense* b,
                              const void* beta, Dense* c, cudaDataType type, cusparseSpMMAlg_t,
                              void* workspace) {
  // SpMM with a transposed sparse operand is not deterministic.
  if (op_a != CUSPARSE_OPERATION_NON_TRANSPOSE || !is_on_device(workspace, kWorkspaceBytes)) {
    return CUSPARSE_STATUS_INVALID_VALUE;
  }
  return (type == CUDA_R_32F ? spmm<float> : spmm<double>)(handle, alpha, *a,
                                                           b->apply_operation(op_b), beta, *c);
}

cusparseStatus_t cusparseSDDMM_bufferSize(cusparseHandle_t, cusparseOperation_t,
                                          cusparseOperation_t, const void*, Dense*, Dense*,
                                          const void*, Sparse*, cudaDataType, cusparseSDDMMAlg_t,
                                          std::size_t* bytes) {
  *bytes = kWorkspaceBytes;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSDDMM_preprocess(cusparseHandle_t, cusparseOperation_t,
                                          cusparseOperation_t, const void*, Dense*, Dense*,
                                          const void*, Sparse*, cudaDataType, cusparseSDDMMAlg_t,
                                          void* workspace) {
  return get_status(is_on_device(workspace, kWorkspaceBytes));
}

cusparseStatus_t cusparseSDDMM(cusparseHandle_t handle, cusparseOperation_t op_a,
                               cusparseOperation_t op_b, const void* alpha, Dense* a, Dense* b,
                               const void* beta, Sparse* c, cudaDataType type, cusparseSDDMMAlg_t,
                               void* workspace) {
  if (!is_on_device(workspace, kWorkspaceBytes)) return CUSPARSE_STATUS_INVALID_VALUE;
  return (type == CUDA_R_32F ? sddmm<float> : sddmm<double>)(handle, alpha,
                                                             a->apply_operation(op_a),
                                                             b->apply_operation(op_b), beta, *c);
}
