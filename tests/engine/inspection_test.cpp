#include <sstream>

#include "engine/anomalies.hpp"
#include "engine/dot.hpp"
#include "engine/print.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {

TEST_CASE("to_string aligns columns and elides long axes") {
  CHECK(to_string(Tensor::from({1, -20, 3, 4}, {2, 2})) == "[[  1  -20]\n [  3    4]]");
  CHECK(to_string(Tensor::from({0.5, NAN}, {2}), 2) == "[0.50   nan]");
  CHECK(to_string(Tensor::from({1e-6, 0}, {2}), 2) == "[1.0e-06  0.0e+00]");
  CHECK(to_string(Tensor::zeros({1000})) == "[0  0  0  ...  0  0  0]");
  CHECK(to_string(Tensor::zeros({2, 1, 1})) == "[[[0]]\n\n [[0]]]");
  CHECK(to_string(Tensor::zeros({0, 3})) == "[]");
  CHECK(to_string(Tensor()) == "undefined");
}

TEST_CASE("the backward pass can be stepped through and hooked") {
  const Variable w = parameter({3}, {}).named("w");
  Tape tape;
  CHECK_ERROR(tape.step(), "start_backward");
  const Variable halved = hook(w, [](const Tensor& dy) { return scale(dy, 0.5).value(); });
  exp(w);  // the loss does not use it
  tape.start_backward(multiply(halved, halved));
  CHECK(tape.step()->op == "multiply");
  CHECK_FALSE(w.gradient().defined());
  CHECK(tape.step()->gradient.item() == 6);
  CHECK_FALSE(tape.step());
  std::ostringstream text;
  text << w;
  CHECK(text.str() == "w = 3, gradient = 3");
}

TEST_CASE("observers may run ops, which are neither recorded nor observed") {
  const Variable w = parameter({1, 2}, {2});
  Numbers sums;
  Tape tape;
  tape.observe([&](const OpEvent& event) {
    const Variable total = sum(event.result);
    CHECK_FALSE(total.requires_gradient());
    sums.push_back(total.value().item());
  });
  tape.backward(sum(scale(w, 2)));
  CHECK(sums == Numbers{6, 6, 6, 6});
}

TEST_CASE("a trace records names, scopes, values and gradients") {
  const Variable w = parameter({1, 2}, {2}).named("w");
  Trace trace;
  Variable h;
  {
    const Scope outer("a");
    const Scope inner("b");
    h = multiply(w, detach(w)).named("h");
  }
  trace.backward(sum(scale(h, 3)).named("loss"));
  CHECK(trace.at("h").scope == "a/b");
  CHECK(trace.at("h").value.to_vector() == Numbers{1, 4});
  CHECK(trace.at("h").gradient.to_vector() == Numbers{3, 3});
  CHECK(trace.at("h").inputs == std::vector<std::size_t>{0, 1});
  CHECK(trace.at("w").gradient.to_vector() == Numbers{3, 6});
  CHECK(trace.at("loss").scope.empty());
  CHECK_ERROR(trace.at("z"), "named \"z\"");

  const std::string dot = to_dot(trace);
  CHECK_CONTAINS(dot, R"(subgraph cluster0 { label="a"; subgraph cluster1 { label="b"; n2 )");
  CHECK_CONTAINS(dot, R"(h = multiply [2]\lvalue [1  4]\lgradient [3  3]\l)");
  CHECK_CONTAINS(dot, "n1 -> n2 [style=dashed]");
}

TEST_CASE("to_dot escapes names and scopes") {
  Trace trace;
  const Scope scope("\"; x");
  trace.backward(sum(parameter({1}, {}).named("\"] \\N &lt;\r")));
  CHECK_CONTAINS(to_dot(trace), R"(label="\"; x";)");
  CHECK_CONTAINS(to_dot(trace), R"(label="\"] \\N &amp;lt;  \l)");
}

TEST_CASE("unfuse preserves the result of every op") {
  for (const OpTestCase& example : op_cases({}, kFloat64)) {
    CAPTURE(example.name);
    Trace trace;
    trace.unfuse();
    const Numbers unfused = get_values(example.run());
    for (const TraceNode& node : trace.nodes()) {
      CHECK((node.op != "attention" && !node.op.starts_with("route")));
    }
    const Untaped untaped;
    CHECK(distance(unfused, get_values(example.run())) < 1e-10);
  }
}

TEST_CASE("detect_anomalies names the first op with a non-finite value") {
  const auto capture_anomaly = [](const Numbers& values, Variable (*op)(const Variable&)) {
    return capture_error_message([&] {
      Tape tape;
      detect_anomalies(tape);
      const Scope scope("part");
      tape.backward(sum(op(parameter(values, {1, 2}).named("x"))));
    });
  };
  CHECK(capture_anomaly({1, -1}, log) == "log in part: the result contains NaN at [0, 1]");
  CHECK(capture_anomaly({1, 1000}, exp) == "exp in part: the result contains infinity at [0, 1]");
  CHECK(capture_anomaly({NAN, 1}, tanh) == "tanh in part: x contains NaN at [0, 0]");
  CHECK(capture_anomaly({0, 1}, sqrt) ==
        "sqrt in part: going backward, the gradient of x got infinity at [0, 0]");
  CHECK(capture_anomaly({2, 1}, sqrt) == "no error");
}

}  // namespace hopgrad::test
