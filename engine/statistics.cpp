#include "engine/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace hopgrad {

Statistics compute_statistics(const Tensor& tensor) {
  const std::vector<double> values = tensor.to_vector();
  Statistics statistics;
  double sum_of_squares = 0;
  Size zero_count = 0;
  for (const double value : values) {
    sum_of_squares += value * value;
    zero_count += Size(value == 0);
  }
  statistics.norm = std::sqrt(sum_of_squares);
  statistics.zero_fraction = double(zero_count) / double(std::max<Size>(1, tensor.size()));
  if (std::isfinite(sum_of_squares)) return statistics;
  const auto first = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); });
  if (first != values.end()) statistics.first_not_finite = first - values.begin();
  return statistics;
}

}  // namespace hopgrad
