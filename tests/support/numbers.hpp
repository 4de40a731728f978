// Making, evaluating and comparing tensors in tests.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "engine/op_cases.hpp"
#include "engine/ops.hpp"
#include "engine/tape.hpp"

namespace hopgrad::test {

using Numbers = std::vector<double>;

constexpr TensorType kFloat32{DType::float32};
constexpr TensorType kFloat64{DType::float64};

Variable parameter(const Numbers& values, Shape shape, TensorType type = {});
Numbers get_values(const Variable& x);
Numbers get_gradient(const Variable& x);
bool is_all_finite(const Numbers& values);

// By distance(), part by part.
void check_close(const OpResult& actual, const OpResult& expected, double tolerance);

// The message of the Error that f throws, or "no error".
std::string capture_error_message(const std::function<void()>& f);

}  // namespace hopgrad::test

#define CHECK_CONTAINS(text, part)                                     \
  [&](const std::string& all_text) {                                   \
    CHECK_MESSAGE(all_text.find(part) != std::string::npos, all_text); \
  }(text)

#define CHECK_ERROR(expression, part) \
  CHECK_CONTAINS(hopgrad::test::capture_error_message([&] { static_cast<void>(expression); }), part)
