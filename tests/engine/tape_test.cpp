#include <thread>

#include "engine/gradcheck.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {

TEST_CASE("gradients accumulate for a variable that is used twice") {
  const Variable x = parameter({3, -2}, {2});
  const Variable y = parameter({1, 1}, {2});
  Tape tape;
  // add hands one tensor to both inputs; adding to x's must not change y's.
  const Variable square = multiply(x, x);
  tape.backward(sum(add(square, add(x, y))));
  CHECK(get_gradient(x) == Numbers{7, -3});
  CHECK(get_gradient(y) == Numbers{1, 1});
}

TEST_CASE("gradients accumulate for a row that is gathered twice") {
  const Variable x = parameter({1, 2, 3}, {3, 1});
  Tape tape;
  tape.backward(sum(gather_rows(x, std::vector<Index>{2, 0, 2})));
  CHECK(get_gradient(x) == Numbers{1, 0, 2});
}

TEST_CASE("gradients accumulate across tapes until clear_gradient") {
  const Variable x = parameter({3}, {});
  for (int i = 0; i < 2; ++i) {
    Tape tape;
    tape.backward(scale(x, 5));
  }
  CHECK(get_gradient(x) == Numbers{10});
  x.clear_gradient();
  CHECK_FALSE(x.gradient().defined());
}

TEST_CASE("backward rejects a non-scalar loss, an unrecorded loss and a second call") {
  const Variable x = parameter({1, 2}, {2});
  const Variable unrecorded = sum(x);
  Tape tape;
  CHECK_ERROR(tape.backward(relu(x)), "must have one element");
  CHECK_ERROR(tape.backward(unrecorded), "while this tape is recording");
  const Variable loss = sum(x);
  tape.backward(loss);
  CHECK_ERROR(tape.backward(loss), "this tape has already run");
  CHECK(get_gradient(x) == Numbers{1, 1});
}

TEST_CASE("a chain of a million ops does not overflow the stack") {
  const Variable x = parameter({0}, {});
  for (const bool runs_backward : {false, true}) {
    Tape tape;
    Variable y = x;
    for (int i = 0; i < 1'000'000; ++i) y = add_scalar(y, 1);
    CHECK(y.value().item() == 1e6);
    if (runs_backward) tape.backward(y);
  }
  CHECK(get_gradient(x) == Numbers{1});
}

TEST_CASE("a result retains its gradient only after keep_gradient") {
  const Variable x = parameter({2}, {});
  Tape tape;
  const Variable kept = scale(x, 3);
  const Variable unretained = scale(kept, 5);
  kept.keep_gradient();
  tape.backward(scale(unretained, 7));
  CHECK(get_gradient(kept) == Numbers{35});
  CHECK_FALSE(unretained.gradient().defined());
}

TEST_CASE("the observer sees every op forward and then backward") {
  std::string seen;
  Tape tape;
  tape.observe([&](const OpEvent& event) { (seen += event.backward ? " <" : " >") += event.op; });
  tape.backward(sum(relu(parameter({1, 2}, {2}))));
  CHECK(seen == " >relu >sum <sum <relu");
}

TEST_CASE("each thread has its own tape") {
  const Variable x = parameter({1}, {});
  const Tape tape;
  bool recorded_elsewhere = true;
  std::thread([&] { recorded_elsewhere = relu(x).requires_gradient(); }).join();
  CHECK_FALSE(recorded_elsewhere);
  CHECK(relu(x).requires_gradient());
}

TEST_CASE("gradcheck reports the element with an incorrect gradient") {
  const std::vector inputs = {parameter({1}, {1}, kFloat64), parameter({1, 2, 3}, {3}, kFloat64)};
  const GradientCheck check = gradcheck(
      [&] {
        return Tape::record("broken", {inputs[1]}, inputs[1].value().clone(),
                            [](const Tensor& dy, const InputGradients& to) {
                              to.add(0,
                                     multiply(dy, Tensor::from({1, 1, 2}, {3}, kFloat64)).value());
                            });
      },
      inputs);
  CHECK_FALSE(check.has_passed());
  CHECK(check.input == 1);
  CHECK(check.element == 2);
  CHECK(check.analytic == doctest::Approx(2 * check.numeric));
  CHECK(get_values(inputs[1]) == Numbers{1, 2, 3});

  const std::vector singles = {parameter({1}, {1})};
  CHECK_ERROR(gradcheck([&] { return singles[0]; }, singles), "float64");
}

}  // namespace hopgrad::test
