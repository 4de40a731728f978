#include "tests/support/numbers.hpp"

#include <algorithm>
#include <cmath>

namespace hopgrad::test {

Variable parameter(const Numbers& values, Shape shape, TensorType type) {
  return Variable::parameter(Tensor::from(values, shape, type));
}

Numbers get_values(const Variable& x) { return x.value().to_vector(); }
Numbers get_gradient(const Variable& x) { return x.gradient().to_vector(); }

bool is_all_finite(const Numbers& values) {
  return std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); });
}

void check_close(const OpResult& actual, const OpResult& expected, double tolerance) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t part = 0; part < actual.size(); ++part) {
    INFO("part ", part, " (0 is the value, the rest are gradients)");
    CHECK(distance(actual[part], expected[part]) <= tolerance);
  }
}

std::string capture_error_message(const std::function<void()>& f) {
  try {
    f();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace hopgrad::test
