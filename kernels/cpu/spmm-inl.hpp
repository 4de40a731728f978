// Sparse times dense, with a panel of each output row held in registers.
#if defined(HOPGRAD_CPU_SPMM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPGRAD_CPU_SPMM_INL
#undef HOPGRAD_CPU_SPMM_INL
#else
#define HOPGRAD_CPU_SPMM_INL
#endif

#include <algorithm>

#include "kernels/cpu/lanes-inl.hpp"
#include "kernels/cpu/parallel.hpp"
#include "kernels/functors/products.hpp"

HWY_BEFORE_NAMESPACE();
namespace hopgrad::cpu::HWY_NAMESPACE {

template <class D, int kVectors, bool kReordered, bool kUncached>
HWY_NOINLINE HWY_FLATTEN void multiply_panel(kernels::Spmm<float> p, Size first_column, Size begin,
                                             Size end) {
  const D d;
  constexpr Size kStep = hn::MaxLanes(D{});
  // Narrow panels alternate between two sums, to hide the latency of the additions.
  constexpr int kChains = kVectors <= 2 ? 2 : 1;
  // Narrow rows take less time per entry, so they prefetch more entries ahead.
  constexpr Size kAhead = kPrefetchDistance * (kVectors * kStep <= 16 ? 3 : 1);
  const float* dense = p.dense + first_column;

  for (Size row = begin; row < end; ++row) {
    hn::Vec<D> sums[kChains][kVectors];
    for (auto& chain : sums) {
      for (auto& sum : chain) sum = hn::Zero(d);
    }
    const auto add_entry = [&](Size entry, int chain) HWY_ATTR {
      if constexpr (kUncached) {
        const Size ahead = std::min(entry + kAhead, p.pattern.entries - 1);
        prefetch<kVectors * kStep>(dense + p.pattern.indices[ahead] * p.width);
        if constexpr (kReordered) __builtin_prefetch(p.values + p.order[ahead]);
      }
      const auto value = hn::Set(d, p.values[kReordered ? p.order[entry] : entry]);
      const float* source = dense + p.pattern.indices[entry] * p.width;
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) {
        sums[chain][v] = hn::MulAdd(value, hn::LoadU(d, source + v * kStep), sums[chain][v]);
      }
    };
    Size entry = p.pattern.offsets[row];
    const Size last = p.pattern.offsets[row + 1];
    for (; entry + kChains <= last; entry += kChains) {
      for (int chain = 0; chain < kChains; ++chain) add_entry(entry + chain, chain);
    }
    if (entry < last) add_entry(entry, 0);

    for (int v = 0; v < kVectors; ++v) {
      const Size column = first_column + v * kStep;
      const auto sum = kChains == 2 ? hn::Add(sums[0][v], sums[kChains - 1][v]) : sums[0][v];
      store_first(d, sum, p.width - column, p.out + row * p.width + column);
    }
  }
}

template <bool kReordered, bool kUncached>
void multiply_rows(const kernels::Spmm<float>& p, Size begin, Size end) {
  constexpr int kMaxVectors = 8;
  for (Size column = 0; column < p.width; column += kMaxVectors * kLanes) {
    if (p.width - column <= kLanes / 2) {
      multiply_panel<HalfFloats, 1, kReordered, kUncached>(p, column, begin, end);
    } else {
      with_vector_count<kMaxVectors>(p.width - column, [&](auto vectors) {
        multiply_panel<Floats, vectors, kReordered, kUncached>(p, column, begin, end);
      });
    }
  }
}

inline void run_spmm(const kernels::Spmm<float>& p) {
  parallel_rows(p.get_extent(), [&](Size begin, Size end) {
    if (p.pattern.columns * p.width <= kMaxCachedElements) {
      return (p.order ? multiply_rows<true, false> : multiply_rows<false, false>)(p, begin, end);
    }
    for (Size first = begin; first < end; first += kUncachedBlockRows) {
      (p.order ? multiply_rows<true, true>
               : multiply_rows<false, true>)(p, first, std::min(first + kUncachedBlockRows, end));
    }
  });
}

}  // namespace hopgrad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
