// Dot products of many short rows. A horizontal sum costs more than the products in one vector, so
// kLanes rows are reduced together.
#if defined(HOPGRAD_CPU_DOTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPGRAD_CPU_DOTS_INL
#undef HOPGRAD_CPU_DOTS_INL
#else
#define HOPGRAD_CPU_DOTS_INL
#endif

#include <algorithm>

#include "kernels/cpu/lanes-inl.hpp"
#include "kernels/cpu/parallel.hpp"
#include "kernels/functors/rowwise.hpp"

HWY_BEFORE_NAMESPACE();
namespace hopgrad::cpu::HWY_NAMESPACE {

// Concatenates kParts vectors, and sums each group of kParts adjacent lanes.
template <Size kParts, class Part>
HWY_INLINE Vector fold_lanes(const Part& part, Size first = 0) {
  if constexpr (kParts == 1) {
    return part(first);
  } else {
    const Vector low = fold_lanes<kParts / 2>(part, first);
    const Vector high = fold_lanes<kParts / 2>(part, first + kParts / 2);
    return hn::Add(hn::ConcatEven(Floats{}, high, low), hn::ConcatOdd(Floats{}, high, low));
  }
}

// Lane r is the dot product of the r-th rows of a and b, for up to kLanes rows.
template <Size kPacked = kLanes>
HWY_INLINE Vector compute_lane_dots(const float* a, const float* b, Size rows, Size width) {
  const Floats d;
  const auto product = [&](Size at)
                           HWY_ATTR { return hn::Mul(hn::LoadU(d, a + at), hn::LoadU(d, b + at)); };
  if constexpr (kPacked > 0) {
    // If `width` divides kLanes, each row is already a group of adjacent lanes.
    if (width != kPacked || rows < kLanes) return compute_lane_dots<kPacked / 2>(a, b, rows, width);
    return fold_lanes<kPacked>([&](Size part) HWY_ATTR { return product(part * kLanes); });
  } else {
    const Size aligned_width = std::max<Size>(width - 1, 0) / kLanes * kLanes;
    const auto tail = hn::FirstN(d, width - aligned_width);
    Vector sums[kLanes];
    for (Size row = 0; row < kLanes; ++row) {
      const Size start = std::min(row, rows - 1) * width;
      Vector sum = hn::IfThenElseZero(tail, product(start + aligned_width));
      for (Size at = start; at < start + aligned_width; at += kLanes) {
        sum = hn::MulAdd(hn::LoadU(d, a + at), hn::LoadU(d, b + at), sum);
      }
      sums[row] = sum;
    }
    return fold_lanes<kLanes>([&](Size row) HWY_ATTR { return sums[row]; });
  }
}

// out[r] = a[r] . b[r]. If period > 0, b repeats every `period` rows and has period + kLanes rows.
HWY_NOINLINE HWY_FLATTEN inline void compute_dots(const float* a, const float* b, Size rows,
                                                  Size width, float* out, Size period = 0) {
  const Size step = period > 0 ? kLanes % period : kLanes;
  for (Size row = 0, b_row = 0; row < rows; row += kLanes) {
    const Size count = std::min(rows - row, kLanes);
    store_first(Floats{}, compute_lane_dots(a + row * width, b + b_row * width, count, width),
                count, out + row);
    b_row += step;
    if (b_row >= period) b_row -= period;
  }
}

// Splits `rows` at multiples of kLanes, so that a row takes the same code path in every run.
void parallel_lane_rows(Size rows, Size cost, const auto& task) {
  parallel_rows({kernels::ceil_div(rows, kLanes), kLanes * cost}, [&](Size begin, Size end) {
    if (begin < end) task(begin * kLanes, std::min(end * kLanes, rows) - begin * kLanes);
  });
}

inline void run_row_dots(const kernels::RowDots<float>& p) {
  parallel_lane_rows(p.rows, p.width, [&](Size first, Size count) {
    compute_dots(p.a + first * p.width, p.b + first * p.width, count, p.width, p.out + first);
  });
}

}  // namespace hopgrad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
