#include "engine/ops/elementwise.hpp"

#include "engine/frozen_constants.hpp"
#include "engine/launch.hpp"
#include "engine/ops/checks.hpp"
#include "engine/tape.hpp"

namespace hopgrad {
namespace {

using kernels::Arithmetic;

template <Arithmetic kOp>
Tensor apply_binary(const Tensor& a, const Tensor& b) {
  Tensor out = make_empty_like(a);
  HOPGRAD_LAUNCH(Binary<kOp>::template Forward, a.type(), .count = a.size(), .a = a.data(),
                 .b = b.data(), .out = out.data());
  return out;
}

template <Arithmetic kOp>
Tensor check_and_apply(std::string_view op, const Variable& a, const Variable& b) {
  check_common_type(op, a, b);
  require_same_shape(op, a, b);
  return apply_binary<kOp>(a.value(), b.value());
}

template <template <class> class F>
Tensor apply_unary(const Tensor& x, double parameter) {
  Tensor y = make_empty_like(x);
  HOPGRAD_LAUNCH(Unary<F>::template Forward, x.type(), .count = x.size(), .parameter = T(parameter),
                 .x = x.data(), .out = y.data());
  return y;
}

// F, in kernels/functors/elementwise.hpp, states the value and the derivative.
template <template <class> class F>
Variable record_unary(std::string_view op, const Variable& x, double parameter = 0) {
  check_common_type(op, x);
  const Tensor y = apply_unary<F>(x.value(), parameter);
  const Tensor saved = F<float>::kDerivativeUsesInput ? x.value() : y;
  return Tape::record(op, {x}, y, [=](const Tensor& dy, const InputGradients& inputs) {
    const Tensor dx = make_empty_like(dy);
    HOPGRAD_LAUNCH(Unary<F>::template Backward, dy.type(), .count = dy.size(),
                   .parameter = T(parameter), .saved = saved.data(), .dy = dy.data(),
                   .out = dx.data());
    inputs.add(0, dx);
  });
}

}  // namespace

Variable add(const Variable& a, const Variable& b) {
  const Tensor y = check_and_apply<Arithmetic::add>("add", a, b);
  return Tape::record("add", {a, b}, y, [](const Tensor& dy, const InputGradients& inputs) {
    inputs.add(0, dy);
    inputs.add(1, dy);
  });
}

Variable subtract(const Variable& a, const Variable& b) {
  const Tensor y = check_and_apply<Arithmetic::subtract>("subtract", a, b);
  return Tape::record("subtract", {a, b}, y, [](const Tensor& dy, const InputGradients& inputs) {
    inputs.add(0, dy);
    if (inputs.needs_gradient(1)) inputs.add(1, apply_unary<kernels::Scale>(dy, -1));
  });
}

Variable multiply(const Variable& a, const Variable& b) {
  const Tensor y = check_and_apply<Arithmetic::multiply>("multiply", a, b);
  return Tape::record(
      "multiply", {a, b}, y,
      [left = a.value(), right = b.value()](const Tensor& dy, const InputGradients& inputs) {
        if (inputs.needs_gradient(0)) inputs.add(0, apply_binary<Arithmetic::multiply>(dy, right));
        if (inputs.needs_gradient(1)) inputs.add(1, apply_binary<Arithmetic::multiply>(dy, left));
      });
}

Variable divide(const Variable& a, const Variable& b) {
  const Tensor y = check_and_apply<Arithmetic::divide>("divide", a, b);
  const Tensor& divisor = b.value();
  return Tape::record("divide", {a, b}, y, [=](const Tensor& dy, const InputGradients& inputs) {
    const Tensor da = apply_binary<Arithmetic::divide>(dy, divisor);
    inputs.add(0, da);
    if (!inputs.needs_gradient(1)) return;
    inputs.add(1, apply_unary<kernels::Scale>(apply_binary<Arithmetic::multiply>(da, y), -1));
  });
}

Variable scale(const Variable& x, double factor) {
  check_common_type("scale", x);
  const Tensor y = apply_unary<kernels::Scale>(x.value(), factor);
  return Tape::record("scale", {x}, y, [factor](const Tensor& dy, const InputGradients& inputs) {
    inputs.add(0, apply_unary<kernels::Scale>(dy, factor));
  });
}

Variable add_scalar(const Variable& x, double amount) {
  check_common_type("shift", x);
  const Tensor y = apply_unary<kernels::Shift>(x.value(), amount);
  return Tape::record("shift", {x}, y,
                      [](const Tensor& dy, const InputGradients& inputs) { inputs.add(0, dy); });
}

Variable exp(const Variable& x) { return record_unary<kernels::Exp>("exp", x); }
Variable log(const Variable& x) { return record_unary<kernels::Log>("log", x); }
Variable sqrt(const Variable& x) { return record_unary<kernels::Sqrt>("sqrt", x); }
Variable relu(const Variable& x) { return record_unary<kernels::Relu>("relu", x); }
Variable elu(const Variable& x) { return record_unary<kernels::Elu>("elu", x); }
Variable sigmoid(const Variable& x) { return record_unary<kernels::Sigmoid>("sigmoid", x); }
Variable softplus(const Variable& x) { return record_unary<kernels::Softplus>("softplus", x); }
Variable tanh(const Variable& x) { return record_unary<kernels::Tanh>("tanh", x); }

Variable leaky_relu(const Variable& x, double slope) {
  return record_unary<kernels::LeakyRelu>("leaky_relu", x, slope);
}

Variable detach(const Variable& x) {
  check_common_type("detach", x);
  const Variable constant = freeze_constant(x.value());
  return Tape::notify_observers("detach", {&x, 1}, constant);
}

Variable hook(const Variable& x, std::function<Tensor(const Tensor&)> on_gradient) {
  check_common_type("hook", x);
  return Tape::record(
      "hook", {x}, x.value(),
      [call = std::move(on_gradient)](const Tensor& dy, const InputGradients& inputs) {
        inputs.add(0, call(dy));
      });
}

}  // namespace hopgrad
