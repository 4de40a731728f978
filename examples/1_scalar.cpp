// Lesson 1: differentiate L = (w x + b - y)^2 by hand, and then with the tape.
#include <fstream>
#include <iostream>

#include "engine/dot.hpp"
#include "engine/ops.hpp"
#include "engine/print.hpp"

int main(int argc, char** argv) {
  using namespace hopgrad;
  // By hand, with e = w x + b - y: dL/de = 2 e, so dL/dw = 2 e x and dL/db = 2 e.
  const double e = 2 * 3 + 1 - 5;
  std::cout << "By hand: dL/dw = " << 2 * e * 3 << ", dL/db = " << 2 * e << "\n\n";

  const Variable w = Variable::parameter(Tensor::full({}, 2)).named("w");
  const Variable b = Variable::parameter(Tensor::full({}, 1)).named("b");
  const Variable x = Variable(Tensor::full({}, 3)).named("x");
  const Variable y = Variable(Tensor::full({}, 5)).named("y");

  Trace trace;  // a tape that retains every value and gradient
  const Variable error = subtract(add(multiply(w, x), b), y).named("e");
  error.keep_gradient();
  trace.start_backward(multiply(error, error).named("L"));
  while (const auto step = trace.step()) {
    std::cout << step->op << " receives " << step->gradient << '\n';
  }
  std::cout << '\n' << error << '\n' << w << '\n' << b << '\n';

  if (argc > 1) std::ofstream(argv[1]) << to_dot(trace);
}
