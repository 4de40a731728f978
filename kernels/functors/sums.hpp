// Reductions. Each functor sums blocks of a fixed size, and is run again on its own output until
// one block is left. The order of additions therefore never depends on the number of threads.
#pragma once

#include "kernels/functor.hpp"
#include "kernels/math.hpp"

namespace hopgrad::kernels {

// rows x width -> rows x blocks(width)
template <class T>
struct RowSum {
  static constexpr Size kBlock = 2048;
  Size rows, width;
  const T* x;
  T* out;

  HOPGRAD_INLINE static Size count_blocks(Size n) { return n > 0 ? ceil_div(n, kBlock) : 1; }
  Rows get_extent() const { return {rows * count_blocks(width), clamp_max(width, kBlock)}; }
  HOPGRAD_INLINE void operator()(auto team, Size item) const {
    const Size first = item % count_blocks(width) * kBlock;
    const T* block = x + item / count_blocks(width) * width + first;
    const T sum = team.sum(clamp_max(width - first, kBlock), [&](Size i) { return block[i]; });
    if (team.is_leader()) out[item] = sum;
  }
};

// rows x width -> blocks(rows) x width
template <class T>
struct ColumnSum {
  static constexpr Size kBlock = 64;
  static constexpr Size kStrip = 256;  // columns, so that a short, wide matrix is still parallel
  Size rows, width;
  const T* x;
  T* out;

  HOPGRAD_INLINE static Size count_blocks(Size n) { return n > 0 ? ceil_div(n, kBlock) : 1; }
  Rows get_extent() const {
    return {count_blocks(rows) * ceil_div(width, kStrip),
            clamp_max(rows, kBlock) * clamp_max(width, kStrip)};
  }
  HOPGRAD_INLINE void operator()(auto team, Size item) const {
    const Size block = item / ceil_div(width, kStrip);
    const Size first = item % ceil_div(width, kStrip) * kStrip;
    const Size columns = clamp_max(width - first, kStrip);
    T* sums = out + block * width + first;
    team.for_each(columns, [&](Size i) { sums[i] = 0; });
    for (Size row = block * kBlock; row < clamp_max((block + 1) * kBlock, rows); ++row) {
      team.for_each(columns, [&](Size i) { sums[i] += x[row * width + first + i]; });
    }
  }
};

}  // namespace hopgrad::kernels
