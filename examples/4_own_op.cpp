// Lesson 4: define a custom op, y = x^3, and check its gradient.
#include <iostream>

#include "engine/anomalies.hpp"
#include "engine/gradcheck.hpp"
#include "engine/ops.hpp"

using namespace hopgrad;

// An op computes its result, and records its backward function on the tape. cube computes on the
// host, so it supports any dtype and device. The correct `factor` is 3.
Variable cube(const Variable& x, double factor) {
  const std::vector<double> values = x.value().to_vector();
  std::vector<double> cubes = values;
  for (double& value : cubes) value = value * value * value;

  const auto backward = [=](const Tensor& dy, const InputGradients& inputs) {
    std::vector<double> dx = dy.to_vector();
    for (std::size_t i = 0; i < dx.size(); ++i) dx[i] *= factor * values[i] * values[i];
    inputs.add(0, Tensor::from(dx, dy.shape(), dy.type()));
  };
  return Tape::record("cube", {x}, Tensor::from(cubes, x.shape(), x.type()), backward);
}

int main() {
  const Variable x =
      Variable::parameter(Tensor::from({0, 0.5, -2, 1}, {2, 2}, {DType::float64})).named("x");
  for (const double factor : {2, 3}) {
    std::cout << to_string(gradcheck([&] { return sum(cube(x, factor)); }, {x})) << '\n';
  }

  // At zero, the value of sqrt is finite but its derivative is infinite.
  Tape tape;
  detect_anomalies(tape);
  try {
    tape.backward(sum(sqrt(multiply(x, cube(x, 3)).named("x^4"))));
  } catch (const Anomaly& anomaly) {
    std::cout << anomaly.what() << '\n';
  }
}
