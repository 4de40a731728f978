#include "kernels/cuda/sparse.hpp"

#include <cusparse.h>
#include <fmt/core.h>

#include <atomic>
#include <map>
#include <utility>

#include "kernels/cuda/cuda.hpp"
#include "kernels/cuda/runtime.hpp"
#include "kernels/cuda/shared_library.hpp"

#define HOPGRAD_CUSPARSE(function, ...) \
  check_cusparse(HOPGRAD_FUNCTION_IN(get_library(), function)(__VA_ARGS__), #function)

namespace hopgrad::cuda {
namespace {

using kernels::Pattern;

constexpr cusparseOperation_t kNoTranspose = CUSPARSE_OPERATION_NON_TRANSPOSE;
// The only deterministic algorithm; CSR_ALG3 is also deterministic from CUDA 13.1.
constexpr cusparseSpMMAlg_t kSpmmAlgorithm = CUSPARSE_SPMM_COO_ALG2;

std::atomic<SparseKernels> selected_kernels = SparseKernels::fastest;

const SharedLibrary& get_library() {
  static const SharedLibrary kLibrary("cusparse", CUSPARSE_VER_MAJOR);
  return kLibrary;
}

void check_cusparse(cusparseStatus_t status, const char* call) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  throw Error(fmt::format("cuda: {} failed: {}", call,
                          HOPGRAD_FUNCTION_IN(get_library(), cusparseGetErrorString)(status)));
}

cusparseHandle_t get_handle() {
  static cusparseHandle_t handle = [] {
    cusparseHandle_t created = nullptr;
    HOPGRAD_CUSPARSE(cusparseCreate, &created);
    HOPGRAD_CUSPARSE(cusparseSetStream, created, get_stream());
    return created;
  }();
  return handle;
}

// cuSPARSE's setters take non-const pointers, even for inputs.
void* cast_to_mutable(const void* memory) { return const_cast<void*>(memory); }

// One product of a pattern with two dense matrices, which have a row for each of the pattern's rows
// and for each of its columns.
struct Plan {
  std::shared_ptr<cusparseSpMatDescr> sparse;
  std::shared_ptr<cusparseDnMatDescr> by_row, by_column;
  std::shared_ptr<void> workspace;  // set last; null marks an incomplete plan

  template <class T>
  void set_descriptors(cusparseSpMatDescr_t matrix, const Pattern& pattern, Size width,
                       const T* rows, const T* columns) {
    sparse = {matrix,
              [destroy = HOPGRAD_FUNCTION_IN(get_library(), cusparseDestroySpMat)](auto used) {
                defer_error(destroy(used) == CUSPARSE_STATUS_SUCCESS, "cusparseDestroySpMat");
              }};
    by_row = describe_dense(pattern.rows, width, rows);
    by_column = describe_dense(pattern.columns, width, columns);
  }

  void set_pointers(const void* values, const void* rows, const void* columns) const {
    HOPGRAD_CUSPARSE(cusparseSpMatSetValues, sparse.get(), cast_to_mutable(values));
    HOPGRAD_CUSPARSE(cusparseDnMatSetValues, by_row.get(), cast_to_mutable(rows));
    HOPGRAD_CUSPARSE(cusparseDnMatSetValues, by_column.get(), cast_to_mutable(columns));
  }

 private:
  template <class T>
  static std::shared_ptr<cusparseDnMatDescr> describe_dense(Size rows, Size width,
                                                            const T* values) {
    cusparseDnMatDescr_t matrix = nullptr;
    HOPGRAD_CUSPARSE(cusparseCreateDnMat, &matrix, rows, width, width, cast_to_mutable(values),
                     kDataType<T>, CUSPARSE_ORDER_ROW);
    return {matrix,
            [destroy = HOPGRAD_FUNCTION_IN(get_library(), cusparseDestroyDnMat)](auto used) {
              defer_error(destroy(used) == CUSPARSE_STATUS_SUCCESS, "cusparseDestroyDnMat");
            }};
  }
};

struct Cache {
  std::shared_ptr<void> entry_rows;
  std::map<cudaDataType, std::shared_ptr<void>> values;
  std::map<std::pair<cudaDataType, Size>, Plan> spmm, sddmm;  // by type and width
};

Cache& get_cache(const Pattern& pattern) {
  std::shared_ptr<void>& contents = pattern.cache->contents;
  if (!contents) contents = std::make_shared<Cache>();
  return *static_cast<Cache*>(contents.get());
}

// The row of each entry, which turns CSR into COO.
void* get_entry_rows(const Pattern& pattern) {
  std::shared_ptr<void>& rows = get_cache(pattern).entry_rows;
  if (!rows) {
    auto buffer = allocate_buffer(pattern.entries * sizeof(Index));
    HOPGRAD_CUSPARSE(cusparseXcsr2coo, get_handle(), pattern.offsets, int(pattern.entries),
                     int(pattern.rows), static_cast<Index*>(buffer.get()),
                     CUSPARSE_INDEX_BASE_ZERO);
    rows = std::move(buffer);
  }
  return rows.get();
}

}  // namespace

void set_sparse_kernels(SparseKernels choice) {
  get_stream();
  selected_kernels = choice;
}

// cuSPARSE rejects empty operands, and entries > rows * columns, which duplicates can cause.
bool is_supported_by_cusparse(const Pattern& pattern, Size width, bool is_faster) {
  const SparseKernels choice = selected_kernels;
  return (choice == SparseKernels::fastest ? is_faster : choice == SparseKernels::cusparse) &&
         width > 0 && pattern.entries > 0 && pattern.entries <= pattern.rows * pattern.columns;
}

template <class T>
T* get_value_buffer(const Pattern& pattern) {
  std::shared_ptr<void>& buffer = get_cache(pattern).values[kDataType<T>];
  if (!buffer) buffer = allocate_buffer(pattern.entries * sizeof(T));
  return static_cast<T*>(buffer.get());
}

// Both products clear their result first. A pooled buffer may hold NaN, and cuSPARSE, unlike BLAS,
// does not guarantee that beta = 0 ignores the old values.
template <class T>
void run_cusparse_spmm(const kernels::Spmm<T>& p) {
  const Pattern& pattern = p.pattern;
  const T one = 1;
  const T zero = 0;
  Plan& plan = get_cache(pattern).spmm[{kDataType<T>, p.width}];
  if (!plan.workspace) {
    cusparseSpMatDescr_t matrix = nullptr;
    HOPGRAD_CUSPARSE(cusparseCreateCoo, &matrix, pattern.rows, pattern.columns, pattern.entries,
                     get_entry_rows(pattern), cast_to_mutable(pattern.indices),
                     cast_to_mutable(p.values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                     kDataType<T>);
    plan.set_descriptors(matrix, pattern, p.width, p.out, p.dense);
    std::size_t bytes = 0;
    HOPGRAD_CUSPARSE(cusparseSpMM_bufferSize, get_handle(), kNoTranspose, kNoTranspose, &one,
                     matrix, plan.by_column.get(), &zero, plan.by_row.get(), kDataType<T>,
                     kSpmmAlgorithm, &bytes);
    plan.workspace = allocate_buffer(bytes);
  }
  plan.set_pointers(p.values, p.out, p.dense);
  clear_buffer(p.out, pattern.rows * p.width * sizeof(T));
  HOPGRAD_CUSPARSE(cusparseSpMM, get_handle(), kNoTranspose, kNoTranspose, &one, plan.sparse.get(),
                   plan.by_column.get(), &zero, plan.by_row.get(), kDataType<T>, kSpmmAlgorithm,
                   plan.workspace.get());
}

template <class T>
void run_cusparse_sddmm(const kernels::Sddmm<T>& p) {
  const Pattern& pattern = p.pattern;
  const T one = 1;
  const T zero = 0;
  Plan& plan = get_cache(pattern).sddmm[{kDataType<T>, p.width}];
  const auto call = [&](auto function, const char* name, auto last) {
    check_cusparse(function(get_handle(), kNoTranspose, CUSPARSE_OPERATION_TRANSPOSE, &one,
                            plan.by_row.get(), plan.by_column.get(), &zero, plan.sparse.get(),
                            kDataType<T>, CUSPARSE_SDDMM_ALG_DEFAULT, last),
                   name);
  };
  if (!plan.workspace) {
    cusparseSpMatDescr_t matrix = nullptr;
    HOPGRAD_CUSPARSE(cusparseCreateCsr, &matrix, pattern.rows, pattern.columns, pattern.entries,
                     cast_to_mutable(pattern.offsets), cast_to_mutable(pattern.indices), p.values,
                     CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                     kDataType<T>);
    plan.set_descriptors(matrix, pattern, p.width, p.a, p.b);
    std::size_t bytes = 0;
    call(HOPGRAD_FUNCTION_IN(get_library(), cusparseSDDMM_bufferSize), "cusparseSDDMM_bufferSize",
         &bytes);
    auto workspace = allocate_buffer(bytes);
    call(HOPGRAD_FUNCTION_IN(get_library(), cusparseSDDMM_preprocess), "cusparseSDDMM_preprocess",
         workspace.get());
    plan.workspace = std::move(workspace);
  }
  plan.set_pointers(p.values, p.a, p.b);
  clear_buffer(p.values, pattern.entries * sizeof(T));
  call(HOPGRAD_FUNCTION_IN(get_library(), cusparseSDDMM), "cusparseSDDMM", plan.workspace.get());
}

template float* get_value_buffer(const Pattern&);
template double* get_value_buffer(const Pattern&);
template void run_cusparse_spmm(const kernels::Spmm<float>&);
template void run_cusparse_spmm(const kernels::Spmm<double>&);
template void run_cusparse_sddmm(const kernels::Sddmm<float>&);
template void run_cusparse_sddmm(const kernels::Sddmm<double>&);

}  // namespace hopgrad::cuda
