// Vector types and helpers. Like every -inl file, compiled once for each instruction set.
#if defined(HOPGRAD_CPU_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPGRAD_CPU_LANES_INL
#undef HOPGRAD_CPU_LANES_INL
#else
#define HOPGRAD_CPU_LANES_INL
#endif

#include <hwy/highway.h>

#include <type_traits>

#include "kernels/functor.hpp"

HWY_BEFORE_NAMESPACE();
namespace hopgrad::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using HalfFloats = hn::Half<Floats>;
using Vector = hn::Vec<Floats>;
using HalfVector = hn::Vec<HalfFloats>;

constexpr Size kLanes = hn::MaxLanes(Floats{});

// A wide row is processed in panels, whose sums stay in registers. Calls f with the number of
// vectors that cover `columns`, at most kVectors, as a compile-time constant.
template <int kVectors, class F>
inline void with_vector_count(Size columns, const F& f) {
  if constexpr (kVectors > 1) {
    if (columns <= (kVectors - 1) * kLanes) return with_vector_count<kVectors - 1>(columns, f);
  }
  f(std::integral_constant<int, kVectors>{});
}

// Gathers from a matrix above kMaxCachedElements prefetch rows this many entries ahead.
constexpr Size kPrefetchDistance = 12;
constexpr Size kMaxCachedElements = 1 << 19;
// Such gathers process all panels of this many rows together, so that later panels hit the TLB.
constexpr Size kUncachedBlockRows = 64;

template <Size kCount>
HWY_INLINE void prefetch(const float* row) {
  constexpr Size kLine = 16;
  for (Size i = 0; i < kCount; i += kLine) __builtin_prefetch(row + i);
  __builtin_prefetch(row + kCount - 1);  // a row may be unaligned
}

// Stores the first `count` lanes. Loads may overrun a row, but stores may not. BlendedStore is
// unsuitable: on NEON it rewrites the other lanes, which races with their thread.
template <class D>
HWY_INLINE void store_first(D d, hn::Vec<D> value, Size count, float* to) {
  if (count >= Size(hn::Lanes(d))) return hn::StoreU(value, d, to);
  HWY_ALIGN float lanes[kLanes];
  hn::Store(value, d, lanes);
  hn::SafeCopyN(count, d, lanes, to);
}

}  // namespace hopgrad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
