#include "datasets/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace hopgrad {

namespace {

constexpr float kMaxNearMagnitude = 2;

// asinh(x) for 0 <= x <= 2, without a branch or a call, so that a loop over it vectorises. It is
// log(1 + y), by the classical reduction of 1 + y to 2^k (1 + f) and a series in f / (2 + f).
[[gnu::always_inline]] inline float compute_near_asinh(float x) {
  constexpr std::array kSeries = {1.4798198640e-01F, 1.5313838422e-01F, 1.8183572590e-01F,
                                  2.2222198546e-01F, 2.8571429849e-01F, 4.0000000596e-01F,
                                  6.6666668653e-01F};
  constexpr float kLog2High = 6.9313812256e-01F;
  constexpr float kLog2Low = 9.0580006145e-06F;
  constexpr std::int32_t kRootOfHalfBits = 0x3F3504F7;
  const float y = x + x * x / (1 + std::sqrt(1 + x * x));
  const float sum = 1 + y;
  const bool is_reduced = y >= std::bit_cast<float>(0x3ED413D7);  // about sqrt(2) - 1
  const std::int32_t exponent = (std::bit_cast<std::int32_t>(sum) - kRootOfHalfBits) >> 23;
  const float reduced =
      std::bit_cast<float>(std::bit_cast<std::int32_t>(sum) - (exponent << 23)) - 1;
  const float lost = (sum >= 2 ? 1 - (sum - y) : y - (sum - 1)) / sum;  // in rounding `sum`
  const float k = is_reduced ? float(exponent) : 0;
  const float f = is_reduced ? reduced : y;
  const float half_square = 0.5F * f * f;
  const float s = f / (2 + f);
  float series = 0;
  for (const float coefficient : kSeries) series = s * s * (coefficient + series);
  const float correction = k > 0 ? k * kLog2Low + lost : 0;
  return k * kLog2High - ((half_square - (s * (half_square + series) + correction)) - f);
}

// AVX2 halves the time. It has no fused multiply-add, so the results are the same.
#if defined(__x86_64__) && !defined(__clang__)  // Clang 22 fails to link the clones
[[gnu::target_clones("avx2", "default")]]
#endif
void scale_near_values(RobustScaler scaler, std::span<const double> values, float* out) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    out[i] = float(std::clamp((values[i] - scaler.centre) / scaler.spread, -1e4, 1e4));
  }
  // Far values keep their argument, which exceeds any near result.
  for (float& x : std::span(out, values.size())) {
    const float near = std::copysign(compute_near_asinh(std::abs(x)), x);
    x = std::isnan(x) ? 0 : std::abs(x) <= kMaxNearMagnitude ? near : x;
  }
}

}  // namespace

void RobustScaler::scale_all(std::span<const double> values, float* out) const {
  if (spread == 0) {
    for (const double x : values) *out++ = std::isnan(x) ? 0 : float(std::clamp(x, -1e30, 1e30));
    return;
  }
  scale_near_values(*this, values, out);
  for (float& x : std::span(out, values.size())) {
    if (std::abs(x) > kMaxNearMagnitude) x = std::asinh(x);
  }
}

float RobustScaler::operator()(double x) const {
  float scaled = 0;
  scale_all({&x, 1}, &scaled);
  return scaled;
}

Size FeatureEncoding::get_sparse_offset() const {
  Size count = std::ssize(matrix_numbers);
  for (const FeatureColumn& column : columns) {
    count += column.kind == ColumnType::word ? 0 : column.width();
  }
  return count;
}

std::string FeatureEncoding::get_name(Size feature) const {
  for (const bool words : {false, true}) {
    for (const FeatureColumn& column : columns) {
      if ((column.kind == ColumnType::word) != words) continue;
      if (feature >= column.width()) {
        feature -= column.width();
      } else if (column.is_categorical()) {
        return column.name + "=" + column.categories[feature];
      } else {
        return feature == 0 ? column.name : column.name + " is known";
      }
    }
    if (words) break;
    if (feature < std::ssize(matrix_numbers)) return fmt::format("column {}", feature);
    feature -= std::ssize(matrix_numbers);
  }
  return fmt::format("word {}", feature);
}

Size FeatureEncoding::width() const {
  return get_sparse_offset() + std::ranges::count(columns, ColumnType::word, &FeatureColumn::kind) +
         sparse_column_count;
}

}  // namespace hopgrad
