// Dropout zeroes each element with probability `rate`, and divides the rest by 1 - rate.
#pragma once

#include <string_view>

#include "engine/random.hpp"
#include "engine/variable.hpp"

namespace hopgrad {

namespace kernels {
struct Mask;
}

// One random mask, which is the identity if `rate` is zero or `noise` is disabled.
class DropoutMask {
 public:
  DropoutMask() = default;
  DropoutMask(double rate, Noise& noise);

  bool is_identity_mask() const { return !key_.defined(); }

  // Throws an error that names `op` if the mask is not on the device of `type`.
  kernels::Mask make_kernel_mask(std::string_view op, TensorType type) const;

 private:
  double rate_ = 0;
  Tensor key_;
};

Variable dropout(const Variable& x, double rate, Noise& noise);

// Applies to the stored entries only.
SparseVariable dropout(const SparseVariable& x, double rate, Noise& noise);

// Keys the mask by row, column and `channel` instead of by element index, as fused attention does.
// Different channels of one mask are independent.
SparseVariable pair_dropout(const SparseVariable& x, const DropoutMask& mask, Size channel);

// Each element is 1 with its probability, and otherwise 0. The result is a constant.
Variable bernoulli(const Variable& probabilities, Noise& noise);

}  // namespace hopgrad
