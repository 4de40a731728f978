// Softmax, and the classification loss built on it.
#pragma once

#include <string_view>
#include <vector>

#include "engine/variable.hpp"

namespace hopgrad {

Variable softmax(const Variable& x);              // over each row
SparseVariable softmax(const SparseVariable& x);  // over each row's stored entries

// A class index for each row. The range is checked once, on the host, so kernels need no check.
class Labels {
 public:
  Labels(const std::vector<Index>& labels, Size classes, Device device = Device::cpu);

  const Tensor& get_indices() const { return indices_; }

  // Throws an error that names `op` unless `logits` is [label count, class count].
  void check_logits(std::string_view op, const Variable& logits) const;

 private:
  Tensor indices_;
  Size class_count_;
};

// The mean over rows of -log softmax(logits)[label].
Variable cross_entropy(const Variable& logits, const Labels& labels);

// The multi-label loss: the mean over rows of the sum over classes of -log sigmoid(+-logit).
// `targets` has a 1 or a 0 for each logit.
Variable binary_cross_entropy(const Variable& logits, const Tensor& targets);

}  // namespace hopgrad
