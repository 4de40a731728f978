// A kernel's arithmetic is written once, as a functor: a struct of pointers and sizes, templated on
// the scalar type. Back ends run two kinds of functor.
//
// An element kernel has `count` and `operator()(Size i)`, whose calls must be independent. A map
// kernel has `out` and `compute_value(Size i)` instead of `operator()`, so that a GPU thread can
// load several elements before it stores any.
//
// A row kernel has `get_extent()` and `operator()(auto team, Size row)`. A team is the lanes that
// share one row (a SIMD vector, a warp, or one scalar), and offers:
//   team.for_each(n, f)  calls f(i) for every i < n; a given i always goes to the same lane
//   team.sum(n, f)       the sum of f(i), in every lane
//   team.max(n, f)       the maximum f(i) that is not NaN, or minus infinity
//   team.is_leader()     true in the one lane that should write a per-row result
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define HOPGRAD_INLINE __host__ __device__ __forceinline__
#else
#define HOPGRAD_INLINE inline __attribute__((always_inline))
#endif

namespace hopgrad {

using Size = std::int64_t;   // a length, or an offset into a tensor
using Index = std::int32_t;  // a row, column or entry index of a sparse matrix

namespace kernels {

// The amount of work in a row kernel, from which a back end partitions the rows.
struct Rows {
  Size count;
  Size cost;                       // elements touched per row, or per stored entry if sparse
  const Index* offsets = nullptr;  // sparse: row r starts at entry offsets[r * stride]
  Size stride = 1;
};

template <class Functor>
concept RowKernel = requires(const Functor& functor) { functor.get_extent(); };

template <class Functor>
concept MapKernel = requires(const Functor& functor) { functor.compute_value(0); };

template <class Functor>
HOPGRAD_INLINE void run_element(const Functor& functor, Size i) {
  if constexpr (MapKernel<Functor>) {
    functor.out[i] = functor.compute_value(i);
  } else {
    functor(i);
  }
}

HOPGRAD_INLINE constexpr Size ceil_div(Size dividend, Size divisor) {
  return (dividend + divisor - 1) / divisor;
}

}  // namespace kernels
}  // namespace hopgrad
