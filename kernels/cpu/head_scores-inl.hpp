// Attention's per-node work: the scores and their gradients. Without SIMD, it would dominate the
// per-pair work on a sparse graph.
#if defined(HOPGRAD_CPU_HEAD_SCORES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPGRAD_CPU_HEAD_SCORES_INL
#undef HOPGRAD_CPU_HEAD_SCORES_INL
#else
#define HOPGRAD_CPU_HEAD_SCORES_INL
#endif

#include <algorithm>

#include "kernels/cpu/dots-inl.hpp"
#include "kernels/cpu/heads-inl.hpp"
#include "kernels/cpu/scratch.hpp"
#include "kernels/functors/attention.hpp"

HWY_BEFORE_NAMESPACE();
namespace hopgrad::cpu::HWY_NAMESPACE {

inline void run_head_scores(const kernels::HeadScores<float>& p) {
  auto* repeated = get_scratch<float>((p.heads + kLanes) * p.width);
  for (Size head = 0; head < p.heads + kLanes; ++head) {
    std::copy_n(p.weights + head % p.heads * p.width, p.width, repeated + head * p.width);
  }
  parallel_lane_rows(p.rows, p.heads * p.width, [&](Size first, Size count) {
    compute_dots(p.x + first * p.heads * p.width, repeated, count * p.heads, p.width,
                 p.out + first * p.heads, p.heads);
  });
}

// `dots` holds x . sloped_dx for the nodes and heads of `block`.
template <int kVectors, class Panel>
HWY_NOINLINE HWY_FLATTEN void backpropagate_scores(kernels::HeadScoresBackward<float> p,
                                                   const Panel& panel, Size block,
                                                   const float* dots) {
  const Size stride = p.heads * p.width;
  const Size first = block * p.kBlock;
  Vector dtarget_weights[kVectors];
  Vector dsource_weights[kVectors];
  for (int v = 0; v < kVectors; ++v) dtarget_weights[v] = dsource_weights[v] = hn::Zero(Floats{});
  for (Size node = first; node < std::min(first + p.kBlock, p.columns); ++node) {
    const auto ds =
        node < p.rows ? panel.load_heads(p.ds + node * p.heads) : hn::Zero(typename Panel::Tag{});
    const auto dt = hn::Sub(panel.load_heads(dots + (node - first) * p.heads),
                            panel.load_heads(p.sloped_delta + node * p.heads));
    for (int v = 0; v < kVectors; ++v) {
      const Vector ds_lanes = panel.broadcast(ds, v);
      const Vector dt_lanes = panel.broadcast(dt, v);
      const Vector x = panel.load_features(v, p.x + node * stride);
      dtarget_weights[v] = hn::MulAdd(ds_lanes, x, dtarget_weights[v]);
      dsource_weights[v] = hn::MulAdd(dt_lanes, x, dsource_weights[v]);
      Vector dx = panel.load_features(v, p.dx + node * stride);
      dx = hn::MulAdd(ds_lanes, panel.load_features(v, p.target_weights), dx);
      dx = hn::MulAdd(dt_lanes, panel.load_features(v, p.source_weights), dx);
      panel.store_features(dx, v, p.dx + node * stride);
    }
  }
  for (int v = 0; v < kVectors; ++v) {
    panel.store_features(dtarget_weights[v], v, p.dtarget_weights + block * stride);
    panel.store_features(dsource_weights[v], v, p.dsource_weights + block * stride);
  }
}

inline void run_head_scores_backward(const kernels::HeadScoresBackward<float>& p) {
  const Size stride = p.heads * p.width;
  const Panels panels(p.heads, p.width);
  const kernels::Rows blocks{kernels::ceil_div(p.columns, p.kBlock), 2 * p.kBlock * stride};
  parallel_rows(blocks, [&](Size begin, Size end) {
    auto* dots = get_scratch<float>(p.kBlock * p.heads);
    for (Size block = begin; block < end; ++block) {
      const Size first = block * p.kBlock;
      compute_dots(p.x + first * stride, p.sloped_dx + first * stride,
                   std::min(p.kBlock, p.columns - first) * p.heads, p.width, dots);
      panels.for_each([&](const auto& panel, auto vectors) {
        backpropagate_scores<vectors>(p, panel, block, dots);
      });
    }
  });
}

}  // namespace hopgrad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
