#include "engine/ops/dropout.hpp"

#include "engine/frozen_constants.hpp"
#include "engine/launch.hpp"
#include "engine/ops/checks.hpp"
#include "engine/tape.hpp"

namespace hopgrad {
namespace {

// Multiplying by a mask is its own backward step.
Variable apply_mask(std::string_view op, const Variable& x, const DropoutMask& mask,
                    const auto& apply) {
  check_common_type(op, x);
  if (mask.is_identity_mask()) return x;
  const auto multiply_by_mask = [op, mask, apply](const Tensor& in) {
    Tensor out = make_empty_like(in);
    apply(mask.make_kernel_mask(op, in.type()), in, out);
    return out;
  };
  return Tape::record(op, {x}, multiply_by_mask(x.value()),
                      [multiply_by_mask](const Tensor& dy, const InputGradients& inputs) {
                        inputs.add(0, multiply_by_mask(dy));
                      });
}

}  // namespace

DropoutMask::DropoutMask(double rate, Noise& noise) : rate_(rate) {
  require(rate >= 0 && rate < 1, "dropout", "rate must be in [0, 1), got {}", rate);
  if (rate > 0 && noise.is_enabled()) key_ = freeze_constant(noise.draw_key());
}

kernels::Mask DropoutMask::make_kernel_mask(std::string_view op, TensorType type) const {
  if (is_identity_mask()) return {};
  require_device(op, "noise", key_.device(), type);
  return kernels::Mask::make_for_rate(key_.data<kernels::Word>(), rate_);
}

Variable dropout(const Variable& x, double rate, Noise& noise) {
  return apply_mask("dropout", x, {rate, noise},
                    [](kernels::Mask mask, const Tensor& in, const Tensor& out) {
                      HOPGRAD_LAUNCH(Dropout, in.type(), .count = in.size(), .mask = mask,
                                     .x = in.data(), .out = out.data());
                    });
}

SparseVariable dropout(const SparseVariable& x, double rate, Noise& noise) {
  return {x.pattern, dropout(x.values, rate, noise)};
}

SparseVariable pair_dropout(const SparseVariable& x, const DropoutMask& mask, Size channel) {
  const auto apply = [pattern = x.pattern, channel](kernels::Mask kernel_mask, const Tensor& in,
                                                    const Tensor& out) {
    HOPGRAD_LAUNCH(PairDropout, in.type(), .rows = pattern.get_row_count(),
                   .offsets = pattern.get_arrays().offsets.data(),
                   .columns = pattern.get_arrays().indices.data(), .mask = kernel_mask,
                   .channel = channel, .x = in.data(), .y = out.data());
  };
  return {x.pattern, apply_mask("pair_dropout", x.values, mask, apply)};
}

Variable bernoulli(const Variable& probabilities, Noise& noise) {
  const TensorType type = check_common_type("bernoulli", probabilities);
  const Tensor key = noise.draw_key();
  require_device("bernoulli", "noise", key.device(), type);
  const Tensor y = make_empty_like(probabilities.value());
  HOPGRAD_LAUNCH(Bernoulli, type, .count = y.size(), .key = key.data(),
                 .probabilities = probabilities.data(), .out = y.data());
  return freeze_constant(y);
}

}  // namespace hopgrad
