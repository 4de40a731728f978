// Temperature scaling (Guo et al. 2017): one factor on the logits, which changes no prediction.
#pragma once

#include <span>

#include "kernels/functor.hpp"

namespace hopgrad {

struct Calibration {
  double factor;
  double loss;  // the mean cross-entropy after scaling
};

// Returns the factor in [1/16, 64] that minimises the loss. `logits` has a row for each of
// `labels`, and `offsets`, if not empty, are added after scaling. As in Platt's method, the labels
// are smoothed, so that a few correct predictions do not make the model certain.
Calibration fit_temperature(std::span<const float> logits, std::span<const Index> labels,
                            std::span<const float> offsets = {}, double initial_value = 1);

}  // namespace hopgrad
