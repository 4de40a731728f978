// The team that runs a row kernel on one SIMD vector.
#if defined(HOPGRAD_CPU_TEAM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPGRAD_CPU_TEAM_INL
#undef HOPGRAD_CPU_TEAM_INL
#else
#define HOPGRAD_CPU_TEAM_INL
#endif

#include <cmath>

#include "kernels/cpu/lanes-inl.hpp"
#include "kernels/math.hpp"

HWY_BEFORE_NAMESPACE();
namespace hopgrad::cpu::HWY_NAMESPACE {

// The methods are not forced inline: a functor has no target attribute, so it can inline them only
// after it has been flattened into its runner.
struct SimdTeam {
  static bool is_leader() { return true; }

  static void for_each(Size count, auto f) {
#pragma omp simd
    for (Size i = 0; i < count; ++i) f(i);
  }

  static float sum(Size count, auto f) { return reduce<Sum, kLanes>(0, count, f); }

  static float max(Size count, auto f) { return reduce<Max, kLanes>(0, count, f); }

 private:
  struct Sum {
    static constexpr float kIdentity = -0.0F;  // the zero whose addition the compiler may drop
    static float combine(float a, float b) { return a + b; }
    template <class D>
    static float reduce_lanes(D d, hn::Vec<D> v) {
      return hn::GetLane(hn::SumOfLanes(d, v));
    }
  };

  struct Max {
    static constexpr float kIdentity = -INFINITY;
    static float combine(float a, float b) { return kernels::clamp_min(a, b); }
    template <class D>
    static float reduce_lanes(D d, hn::Vec<D> v) {
      return hn::GetLane(hn::MaxOfLanes(d, v));
    }
  };

  // Reduces whole vectors first, then narrower vectors, then single elements.
  template <class Op, Size kWidth, class F>
  static float reduce(Size first, Size end, F f) {
    if constexpr (kWidth < 4) {
      float result = Op::kIdentity;
      for (Size i = first; i < end; ++i) result = Op::combine(result, f(i));
      return result;
    } else {
      if (end - first < kWidth) return reduce<Op, kWidth / 2>(first, end, f);
      HWY_ALIGN float lanes[kWidth];
      for_each(kWidth,
               [&](Size lane) { lanes[lane] = Op::combine(Op::kIdentity, f(first + lane)); });
      for (first += kWidth; first + kWidth <= end; first += kWidth) {
        for_each(kWidth,
                 [&](Size lane) { lanes[lane] = Op::combine(lanes[lane], f(first + lane)); });
      }
      const hn::CappedTag<float, kWidth> d;
      const float result = Op::reduce_lanes(d, hn::Load(d, lanes));
      return first == end ? result : Op::combine(result, reduce<Op, kWidth / 2>(first, end, f));
    }
  }
};

}  // namespace hopgrad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
