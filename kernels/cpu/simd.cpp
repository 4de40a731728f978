// The registry on SIMD. Highway includes this file once for each instruction set, and the fastest
// supported one is chosen at run time.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/blas.hpp"
#include "kernels/cpu/parallel.hpp"
#include "kernels/cpu/tables.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
#include "kernels/cpu/attention-inl.hpp"
#include "kernels/cpu/dots-inl.hpp"
#include "kernels/cpu/head_scores-inl.hpp"
#include "kernels/cpu/spmm-inl.hpp"
#include "kernels/cpu/squash-inl.hpp"
#include "kernels/cpu/team-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hopgrad::cpu::HWY_NAMESPACE {

// Functors are passed by value, so that the compiler knows that no store aliases them.
HWY_FLATTEN void run_elements(auto functor, Size begin, Size end) {
#pragma omp simd
  for (Size i = begin; i < end; ++i) kernels::run_element(functor, i);
}

// Results of this many elements use non-temporal stores, which avoid reading each cache line.
constexpr Size kMinStreamedCount = 1 << 23;

HWY_FLATTEN void stream_values(auto functor, Size begin, Size end) {
  constexpr Size kRun = 64;
  for (; begin + kRun <= end; begin += kRun) {
    HWY_ALIGN float values[kRun];
#pragma omp simd
    for (Size i = 0; i < kRun; ++i) values[i] = functor.compute_value(begin + i);
    for (Size i = 0; i < kRun; i += kLanes) {
      hn::Stream(hn::Load(Floats{}, values + i), Floats{}, functor.out + begin + i);
    }
  }
  for (; begin < end; ++begin) kernels::run_element(functor, begin);
  hwy::FlushStream();
}

// Not inlined, since GCC would then ignore HWY_FLATTEN.
HWY_NOINLINE HWY_FLATTEN void run_rows(auto functor, Size begin, Size end) {
  for (Size row = begin; row < end; ++row) functor(SimdTeam{}, row);
}

struct SimdRunner {
  template <class Functor>
  static void run(const Functor& functor) {
    if constexpr (requires { functor.squared_norms; }) {
      if (NarrowRows::is_supported(functor)) return squash_narrow_rows(functor);
    }
    if constexpr (kernels::RowKernel<Functor>) {
      parallel_rows(functor.get_extent(),
                    [&](Size begin, Size end) { run_rows(functor, begin, end); });
    } else {
      parallel_elements(functor.count, [&](Size begin, Size end) {
        if constexpr (kernels::MapKernel<Functor>) {
          if (functor.count >= kMinStreamedCount) return stream_values(functor, begin, end);
        }
        run_elements(functor, begin, end);
      });
    }
  }

  static void run(const kernels::Gemm<float>& functor) { run_blas_gemm(functor); }
  static void run(const kernels::Spmm<float>& functor) { run_spmm(functor); }
  static void run(const kernels::RowDots<float>& functor) { run_row_dots(functor); }
  static void run(const kernels::HeadScores<float>& functor) { run_head_scores(functor); }
  static void run(const kernels::HeadScoresBackward<float>& p) { run_head_scores_backward(p); }
  static void run(const kernels::AttentionForward<float>& functor) { run_attention(functor); }
  static void run(const kernels::AttentionGradient<float>& functor) {
    run_attention_backward(functor);
  }
};

const kernels::Launcher* get_launchers() {
  return kernels::KernelRegistry::get_launchers<SimdRunner, float>();
}

}  // namespace hopgrad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace hopgrad::cpu {

std::vector<KernelTable> make_simd_tables() {
  std::vector<KernelTable> tables;
  const auto add_table = [&](std::int64_t target, const char* name,
                             const kernels::Launcher* (*get)()) {
    if (get && (hwy::SupportedTargets() & target) != 0) tables.push_back({name, get()});
  };
  add_table(HWY_AVX3, "avx512", HWY_CHOOSE_AVX3(get_launchers));
  add_table(HWY_AVX2, "avx2", HWY_CHOOSE_AVX2(get_launchers));
  add_table(HWY_SSE4, "sse4", HWY_CHOOSE_SSE4(get_launchers));
  add_table(HWY_NEON, "neon", HWY_CHOOSE_NEON(get_launchers));
  return tables;
}

}  // namespace hopgrad::cpu
#endif
