#include "kernels/math.hpp"

#include <cmath>

#include "tests/support/numbers.hpp"

namespace hopgrad::test {

TEST_CASE("exp and expm1 are accurate to a few units in the last place") {
  double worst = 0;
  for (int step = -86990; step <= 88000; step += 7) {
    for (const float x : {float(step) * 1e-3F, float(step) * 1e-9F}) {
      worst = std::max({worst, std::abs(kernels::exp(x) / std::exp(double(x)) - 1),
                        std::abs(kernels::expm1(x) / std::expm1(double(x)) - 1)});
    }
  }
  CHECK(worst < 4e-7);
}

TEST_CASE("exp and expm1 have the correct limits and propagate NaN") {
  CHECK(kernels::exp(0.0F) == 1);
  CHECK(kernels::exp(-1000.0F) == 0);
  CHECK(kernels::exp(-INFINITY) == 0);
  CHECK(kernels::exp(1000.0F) == INFINITY);
  CHECK(kernels::expm1(-1000.0F) == -1);
  CHECK(std::isnan(kernels::exp(NAN)));
  CHECK(std::isnan(kernels::expm1(NAN)));
}

TEST_CASE("log is accurate over the float range and has the correct limits") {
  double worst = 0;
  for (int step = -102'000; step <= 88'000; step += 7) {
    for (const float x : {std::exp(float(step) * 1e-3F), 1.001F + float(step) * 1e-9F}) {
      worst = std::max(worst, std::abs(kernels::log(x) / std::log(double(x)) - 1));
    }
  }
  CHECK(worst < 4e-7);
  CHECK(kernels::log(1.0F) == 0);
  CHECK(kernels::log(0.0F) == -INFINITY);
  CHECK(kernels::log(INFINITY) == INFINITY);
  CHECK(std::isnan(kernels::log(-1.0F)));
  CHECK(std::isnan(kernels::log(NAN)));
}

}  // namespace hopgrad::test
