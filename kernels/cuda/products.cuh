// SpMM and SDDMM, by cuSPARSE or by the custom kernels.
#pragma once

#include "kernels/cuda/functors.cuh"
#include "kernels/cuda/gather.cuh"
#include "kernels/cuda/sparse.hpp"

namespace hopgrad::cuda {

template <class T, int kChunk>
struct SpmmGather {
  using Features = Chunk<T, kChunk>;

  struct Sums {
    Features sum;
    __device__ static Sums make_zero() { return {}; }
    __device__ void add(const Sums& other) { sum = sum + other.sum; }
  };

  const kernels::Spmm<T>& p;
  Size row, column, first, length;

  __device__ SpmmGather(const kernels::Spmm<T>& functor, Size item, Size first_column)
      : p(functor),
        row(item),
        column(first_column),
        first(p.pattern.offsets[row]),
        length(p.pattern.offsets[row + 1] - first) {}

  __device__ Sums compute_term(Size n) const {
    const T* source = p.dense + p.pattern.indices[first + n] * p.width + column;
    return {p.get_value(first + n) * Features::load(source)};
  }
  __device__ void store_sums(const Sums& sums) const {
    sums.sum.store(p.out + row * p.width + column);
  }
};

// `pattern.cache` is a host pointer, so it must not reach a kernel.
template <class Functor>
Functor strip_cache(Functor functor) {
  functor.pattern.cache = nullptr;
  return functor;
}

template <class T>
void run_spmm(kernels::Spmm<T> p) {
  const kernels::Pattern& pattern = p.pattern;
  if (!is_supported_by_cusparse(pattern, p.width, /*is_faster=*/false)) {
    return run_gather<SpmmGather>(
        strip_cache(p),
        {pattern.rows, p.width, p.width, pattern.entries / std::max<Size>(pattern.rows, 1)});
  }
  if (p.order) {
    const kernels::Reorder<T> reorder{.count = pattern.entries,
                                      .order = p.order,
                                      .values = p.values,
                                      .out = get_value_buffer<T>(pattern)};
    run_elements(reorder);
    p.order = nullptr;
    p.values = reorder.out;
  }
  run_cusparse_spmm(p);
}

template <class T>
void run_sddmm(const kernels::Sddmm<T>& p) {
  is_supported_by_cusparse(p.pattern, p.width, /*is_faster=*/true) ? run_cusparse_sddmm(p)
                                                                   : run_rows(strip_cache(p));
}

}  // namespace hopgrad::cuda
