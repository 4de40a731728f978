#include "nn/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/math.hpp"

namespace hopgrad {

Calibration fit_temperature(std::span<const float> logits, std::span<const Index> labels,
                            std::span<const float> offsets, double initial_value) {
  constexpr int kMaxSteps = 30;
  const std::size_t classes = logits.size() / labels.size();
  const auto rows = double(labels.size());
  const double smoothing = 1 / (rows + 1);
  std::vector<float> scaled(classes);
  double factor = initial_value;
  // The loss is convex in the factor, so Newton's method with bounded steps converges.
  for (int step = 1;; ++step) {
    double loss = 0;
    double gradient = 0;
    double curvature = 1e-12;
    for (std::size_t row = 0; row < labels.size(); ++row) {
      const float* x = &logits[row * classes];
      for (std::size_t i = 0; i < classes; ++i) {
        scaled[i] = float(factor) * x[i] + (offsets.empty() ? 0 : offsets[i]);
      }
      const float maximum = std::ranges::max(scaled);
      double total = 0;
      double first_moment = 0;
      double second_moment = 0;
      double sum = 0;
      for (std::size_t i = 0; i < classes; ++i) {
        const double weight = kernels::exp(scaled[i] - maximum);
        total += weight;
        first_moment += weight * x[i];
        second_moment += weight * x[i] * x[i];
        sum += x[i];
      }
      const double expected = first_moment / total;
      loss += maximum - scaled[labels[row]] + std::log(total);
      gradient += expected - (1 - smoothing) * x[labels[row]] - smoothing * sum / double(classes);
      curvature += std::max(second_moment / total - expected * expected, 0.0);
    }
    const double next = std::clamp(
        std::clamp(factor - gradient / curvature, factor / 1.5, factor * 2), 1.0 / 16, 64.0);
    if (step == kMaxSteps || !(std::abs(next - factor) > 0.01 * factor)) {
      return {factor, loss / rows};
    }
    factor = next;
  }
}

}  // namespace hopgrad
