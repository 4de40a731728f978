// Ops that work element by element. Two inputs must have the same shape.
#pragma once

#include <functional>

#include "engine/variable.hpp"

namespace hopgrad {

Variable add(const Variable& a, const Variable& b);
Variable subtract(const Variable& a, const Variable& b);
Variable multiply(const Variable& a, const Variable& b);
Variable divide(const Variable& a, const Variable& b);

Variable scale(const Variable& x, double factor);
Variable add_scalar(const Variable& x, double amount);  // x + amount
Variable exp(const Variable& x);
Variable log(const Variable& x);
Variable sqrt(const Variable& x);

Variable relu(const Variable& x);
Variable leaky_relu(const Variable& x, double slope = 0.2);
Variable elu(const Variable& x);
Variable sigmoid(const Variable& x);
Variable softplus(const Variable& x);  // log(1 + e^x)
Variable tanh(const Variable& x);

// Returns the values of x as a constant, through which no gradient flows.
Variable detach(const Variable& x);

// Returns the values of x. In the backward pass, on_gradient(dy) replaces their gradient dy.
Variable hook(const Variable& x, std::function<Tensor(const Tensor&)> on_gradient);

}  // namespace hopgrad
