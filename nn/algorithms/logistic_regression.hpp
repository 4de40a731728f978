#pragma once

#include "engine/variable.hpp"

namespace hopgrad {

// One independent logistic regression for each column of `targets`, which hold 0 and 1. Minimises
// the summed log loss plus |w|^2 / (2 c), with a free intercept, as scikit-learn does.
class LogisticRegression {
 public:
  LogisticRegression(const Tensor& x, const Tensor& targets, double c);

  const Tensor& get_weights() const { return weights_; }        // [features, targets]
  const Tensor& get_intercepts() const { return intercepts_; }  // [targets]

  Tensor logits(const Tensor& x) const;

 private:
  Tensor weights_, intercepts_;
};

}  // namespace hopgrad
