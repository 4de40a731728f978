#pragma once

#include <optional>

#include "engine/tensor.hpp"

namespace hopgrad {

// Summary statistics of a tensor.
struct Statistics {
  double norm = 0;
  double zero_fraction = 0;
  std::optional<Size> first_not_finite;
};

// Computed on the host, in float64.
Statistics compute_statistics(const Tensor& tensor);

}  // namespace hopgrad
