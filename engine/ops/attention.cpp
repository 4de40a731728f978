#include "engine/ops/attention.hpp"

#include "engine/launch.hpp"
#include "engine/ops.hpp"
#include "engine/ops/checks.hpp"
#include "engine/tape.hpp"

namespace hopgrad {
namespace {

void check_attention(const Variable& x, const Variable& u, const Variable& v,
                     const HopPattern& pattern) {
  require_device("attention", "pattern", pattern.device(), check_common_type("attention", x, u, v));
  require_matrix("attention", u);
  require_same_shape("attention", u, v);
  require(u.size() > 0 && x.shape() == Shape{pattern.columns(), u.size()}, "attention",
          "x must have shape [{}, {}] for non-empty u and v of shape {}, got {}", pattern.columns(),
          u.size(), u.shape(), x.shape());
}

kernels::HopNeighbourLists make_kernel_hop_lists(const SparsePattern::Arrays& arrays, Size hops) {
  return {.hops = hops,
          .pairs = arrays.indices.size(),
          .offsets = arrays.offsets.data(),
          .nodes = arrays.indices.data()};
}

Tensor compute_head_scores(const Tensor& x, Size nodes, const Tensor& weights) {
  Tensor scores = Tensor::empty({nodes, weights.get_row_count()}, x.type());
  HOPGRAD_LAUNCH(HeadScores, x.type(), .rows = nodes, .heads = weights.get_row_count(),
                 .width = weights.get_column_count(), .x = x.data(), .weights = weights.data(),
                 .out = scores.data());
  return scores;
}

// The backward step and its saved tensors. kernels/functors/attention.hpp has the equations.
struct AttentionBackward {
  HopPattern pattern;
  DropoutMask mask;
  Tensor x, u, v, s, t, out, out_derivative, log_normaliser;

  void operator()(const Tensor& dout, const InputGradients& inputs) const {
    const TensorType type = x.type();
    const Size rows = pattern.get_row_count();
    const Size columns = pattern.columns();
    const Size heads = u.get_row_count();
    const Size width = u.get_column_count();

    const auto dot_with_dout = [&](const Tensor& by_head) {
      Tensor dots = Tensor::empty({pattern.get_hop_count(), rows * heads}, type);
      HOPGRAD_LAUNCH(RowDots, type, .rows = dots.size(), .width = width, .a = dout.data(),
                     .b = by_head.data(), .out = dots.data());
      return dots;
    };
    const Tensor ds = column_sums(dot_with_dout(out_derivative)).value();
    const Tensor delta = dot_with_dout(out);

    const Tensor dx = make_empty_like(x);
    const Tensor sloped_dx = make_empty_like(x);
    const Tensor sloped_delta = make_empty_like(t);
    HOPGRAD_LAUNCH(
        AttentionGradient, type, .rows = rows, .columns = columns, .heads = heads, .width = width,
        .hop_lists = make_kernel_hop_lists(pattern.get_transpose(), pattern.get_hop_count()),
        .mask = mask.make_kernel_mask("attention", type), .target_scores = s.data(),
        .source_scores = t.data(), .log_normaliser = log_normaliser.data(), .delta = delta.data(),
        .dout = dout.data(), .dx = dx.data(), .sloped_dx = sloped_dx.data(),
        .sloped_delta = sloped_delta.data());

    const Size blocks = kernels::ceil_div(columns, kernels::HeadScoresBackward<float>::kBlock);
    const Tensor du = Tensor::empty({blocks, u.size()}, type);
    const Tensor dv = make_empty_like(du);
    HOPGRAD_LAUNCH(HeadScoresBackward, type, .rows = rows, .columns = columns, .heads = heads,
                   .width = width, .x = x.data(), .target_weights = u.data(),
                   .source_weights = v.data(), .ds = ds.data(), .sloped_dx = sloped_dx.data(),
                   .sloped_delta = sloped_delta.data(), .dx = dx.data(),
                   .dtarget_weights = du.data(), .dsource_weights = dv.data());
    inputs.add(0, dx);
    inputs.add(1, column_sums(du).value().make_reshaped_view(u.shape()));
    inputs.add(2, column_sums(dv).value().make_reshaped_view(u.shape()));
  }
};

}  // namespace

Variable attention(const Variable& x, const Variable& u, const Variable& v,
                   const HopPattern& pattern, const DropoutMask& mask) {
  if (Tape::is_unfused()) return composed_attention(x, u, v, pattern, mask);
  check_attention(x, u, v, pattern);
  const TensorType type = x.type();
  const Size rows = pattern.get_row_count();
  const Size heads = u.get_row_count();
  const Size hops = pattern.get_hop_count();
  const Shape shape{hops, rows, x.get_column_count()};
  const bool is_recorded = Tape::should_record({x, u, v});
  const AttentionBackward saved{
      .pattern = pattern,
      .mask = mask,
      .x = x.value(),
      .u = u.value(),
      .v = v.value(),
      .s = compute_head_scores(x.value(), rows, u.value()),
      .t = compute_head_scores(x.value(), pattern.columns(), v.value()),
      .out = Tensor::empty(shape, type),
      .out_derivative = is_recorded ? Tensor::empty(shape, type) : Tensor(),
      .log_normaliser = is_recorded ? Tensor::empty({hops, rows, heads}, type) : Tensor()};
  HOPGRAD_LAUNCH(
      AttentionForward, type, .rows = rows, .columns = pattern.columns(), .heads = heads,
      .width = u.get_column_count(), .hop_lists = make_kernel_hop_lists(pattern.get_arrays(), hops),
      .mask = mask.make_kernel_mask("attention", type), .target_scores = saved.s.data(),
      .source_scores = saved.t.data(), .x = x.data(), .out = saved.out.data(),
      .out_derivative = saved.out_derivative.data(), .log_normaliser = saved.log_normaliser.data());
  return Tape::record("attention", {x, u, v}, saved.out, saved);
}

Variable composed_attention(const Variable& x, const Variable& u, const Variable& v,
                            const HopPattern& pattern, const DropoutMask& mask) {
  check_attention(x, u, v, pattern);
  const Size heads = u.get_row_count();
  const Size width = u.get_column_count();
  const Tensor ones = Tensor::full({pattern.columns(), 1}, 1, x.type());

  std::vector<Variable> hops;
  for (Size hop = 0; hop < pattern.get_hop_count(); ++hop) {
    const SparsePattern& hop_mask = pattern.mask(hop);
    std::vector<Variable> outputs;
    for (Size head = 0; head < heads; ++head) {
      const Scope scope(fmt::format("hop {}, head {}", hop + 1, head + 1));
      const Variable features = slice_columns(x, head * width, width);
      const Variable s = matmul(features, transpose(slice_rows(u, head, 1)));
      const Variable t = matmul(features, transpose(slice_rows(v, head, 1)));
      // (s_i, 1) . (1, t_j) = s_i + t_j
      const Variable sums =
          sddmm(hop_mask, slice_rows(concat_columns({s, ones}), 0, pattern.get_row_count()),
                concat_columns({ones, t}))
              .values;
      const SparseVariable scores(hop_mask,
                                  leaky_relu(sums, kernels::kAttentionSlope).named("scores"));
      const SparseVariable weights(hop_mask, softmax(scores).values.named(kAttentionWeights));
      outputs.push_back(matmul(pair_dropout(weights, mask, hop * heads + head), features));
    }
    hops.push_back(concat_columns(outputs));
  }
  return reshape(concat_rows(hops),
                 {pattern.get_hop_count(), pattern.get_row_count(), x.get_column_count()});
}

}  // namespace hopgrad
