// Scalar functions for kernel functors. They vectorise, compile for a GPU, and propagate NaN.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/functor.hpp"

namespace hopgrad::kernels {

// Both return NaN if x is NaN.
template <class T>
HOPGRAD_INLINE T clamp_min(T x, T floor) {
  return x < floor ? floor : x;
}
template <class T>
HOPGRAD_INLINE T clamp_max(T x, T ceiling) {
  return x > ceiling ? ceiling : x;
}

// e^x = power * (1 + excess). Separate terms keep expm1 accurate near zero.
struct SplitExp {
  static constexpr float kMinimum = -87.0F;
  static constexpr float kMaximum = 88.3F;

  float power;
  float excess;

  HOPGRAD_INLINE explicit SplitExp(float x) {
    x = clamp_max(clamp_min(x, kMinimum), kMaximum);
    // Adding 1.5 * 2^23 rounds x / ln 2 to an integer n, which lands in the low bits.
    constexpr float kRounder = 12582912.0F;
    const float rounded = x * 1.44269504F + kRounder;
    const float n = rounded - kRounder;
    std::uint32_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    bits = (bits + 127U) << 23U;
    memcpy(&power, &bits, sizeof bits);

    // ln 2 is subtracted in two parts, of which the first is exact. Then Taylor's series.
    const float r = x - n * 0.693359375F + n * 2.12194440e-4F;
    const float tail = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)));
    excess = r + r * r * (1.0F / 2 + r * (1.0F / 6 + r * tail));
  }
};

HOPGRAD_INLINE float exp(float x) {
  const SplitExp e(x);
  const float value = e.power * e.excess + e.power;
  return x < SplitExp::kMinimum ? 0.0F : (x > SplitExp::kMaximum ? INFINITY : value);
}

HOPGRAD_INLINE float expm1(float x) {
  const SplitExp e(x);
  const float value = e.power * e.excess + (e.power - 1.0F);
  return x > SplitExp::kMaximum ? INFINITY : value;
}

// With x = 2^n m and m near 1, log m = 2 artanh((m - 1) / (m + 1)), whose series is short.
HOPGRAD_INLINE float log(float x) {
  constexpr std::uint32_t kSqrtHalf = 0x3f3504f3;
  const bool is_denormal = x < 0x1p-126F;
  const float normal = is_denormal ? x * 0x1p24F : x;
  std::uint32_t bits = 0;
  memcpy(&bits, &normal, sizeof bits);
  bits -= kSqrtHalf;
  const float n = float(std::int32_t(bits) >> 23) - (is_denormal ? 24.0F : 0.0F);
  bits = (bits & 0x007fffffU) + kSqrtHalf;
  float m = 0;
  memcpy(&m, &bits, sizeof bits);
  const float s = (m - 1) / (m + 1);
  const float z = s * s;
  const float tail = z * (2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7 + z * (2.0F / 9))));
  const float value = n * 0.693359375F + (2 * s + (s * tail - n * 2.12194440e-4F));
  return x > 0 ? (x < INFINITY ? value : x) : (x == 0 ? -INFINITY : NAN);
}

HOPGRAD_INLINE float sqrt(float x) { return ::sqrtf(x); }

HOPGRAD_INLINE double exp(double x) { return ::exp(x); }
HOPGRAD_INLINE double expm1(double x) { return ::expm1(x); }
HOPGRAD_INLINE double log(double x) { return ::log(x); }
HOPGRAD_INLINE double sqrt(double x) { return ::sqrt(x); }

}  // namespace hopgrad::kernels
