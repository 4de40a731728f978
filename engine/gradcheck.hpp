#pragma once

#include <functional>
#include <span>
#include <string>

#include "engine/variable.hpp"

namespace hopgrad {

// The element whose gradient is furthest from its finite difference.
struct GradientCheck {
  static constexpr double kTolerance = 1e-6;

  std::size_t input = 0;
  Size element = 0;
  double analytic = 0;
  double numeric = 0;
  double error = 0;  // |analytic - numeric| / max(1, |numeric|); infinite if either is NaN
  Size elements_checked = 0;

  std::string position = {};  // such as "w[1, 2]", or "input 0[1, 2]" without a name

  bool has_passed() const { return error <= kTolerance; }
};

// Reports whether `check` passed, and the element with the maximum error.
std::string to_string(const GradientCheck& check);

// Compares the tape's gradient of f with central differences, for every element of `inputs`: the
// float64 parameters that f reads. A result of several elements is first summed with fixed random
// weights. Dropout masks, routing coefficients and detached values stay as in the first call.
// The inputs keep their values; their gradients are cleared.
GradientCheck gradcheck(const std::function<Variable()>& f, std::span<const Variable> inputs);
inline GradientCheck gradcheck(const std::function<Variable()>& f,
                               std::initializer_list<Variable> inputs) {
  return gradcheck(f, std::span(inputs));
}

}  // namespace hopgrad
