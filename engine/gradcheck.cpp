#include "engine/gradcheck.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/frozen_constants.hpp"
#include "engine/ops.hpp"
#include "engine/tape.hpp"

namespace hopgrad {
namespace {

Variable compute_weighted_sum(const Variable& result) {
  if (result.size() == 1) return sum(result);
  return sum(
      multiply(result, Random(0, Stream::checks).uniform(result.shape(), 0.5, 1.5, result.type())));
}

std::vector<std::vector<double>> compute_tape_gradients(const std::function<Variable()>& f,
                                                        std::span<const Variable> inputs) {
  for (const Variable& input : inputs) input.clear_gradient();
  Tape tape;
  tape.backward(compute_weighted_sum(f()));
  std::vector<std::vector<double>> gradients;
  for (const Variable& input : inputs) {
    gradients.push_back(input.gradient().defined() ? input.gradient().to_vector()
                                                   : std::vector<double>(input.size()));
  }
  for (const Variable& input : inputs) input.clear_gradient();
  return gradients;
}

}  // namespace

GradientCheck gradcheck(const std::function<Variable()>& f, std::span<const Variable> inputs) {
  for (const Variable& input : inputs) {
    if (!input.requires_gradient() || input.type().dtype != DType::float64) {
      throw Error("gradcheck: every input must be a float64 parameter, got " +
                  describe_tensor(input.value()) +
                  (input.requires_gradient() ? "" : ", a constant"));
    }
  }
  FrozenConstants constants;
  const auto gradients = compute_tape_gradients(f, inputs);

  const auto compute_central_difference = [&](const Tensor& input, Size element) {
    constexpr double kStep = 1e-6;
    double* const position = input.data<double>() + element;
    kernels::Backend& backend = kernels::get_backend(input.device());
    double original = 0;
    backend.copy_memory(kernels::Transfer::to_host, position, &original, sizeof original);
    const auto set_element = [&](double value) {
      backend.copy_memory(kernels::Transfer::from_host, &value, position, sizeof value);
    };
    const auto compute_loss = [&](double offset) {
      set_element(original + offset);
      constants.start_replay();
      return compute_weighted_sum(f()).value().item();
    };
    const double difference = compute_loss(kStep) - compute_loss(-kStep);
    set_element(original);
    return difference / (2 * kStep);
  };

  GradientCheck worst;
  Size checked = 0;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    for (Size element = 0; element < inputs[input].size(); ++element, ++checked) {
      const double analytic = gradients[input][element];
      const double numeric = compute_central_difference(inputs[input].value(), element);
      double error = std::abs(analytic - numeric) / std::max(1.0, std::abs(numeric));
      if (std::isnan(error)) error = INFINITY;
      if (error >= worst.error) worst = {input, element, analytic, numeric, error};
    }
  }
  worst.elements_checked = checked;
  if (checked > 0) {
    const Variable& input = inputs[worst.input];
    worst.position = input.name().empty() ? fmt::format("input {}", worst.input) : input.name();
    worst.position += input.shape().format_index(worst.element);
  }
  return worst;
}

std::string to_string(const GradientCheck& check) {
  return fmt::format(
      "{}: the worst of {} elements is {}, where the tape gives {:.6g} and finite differences "
      "{:.6g}",
      check.has_passed() ? "passed" : "FAILED", check.elements_checked, check.position,
      check.analytic, check.numeric);
}

}  // namespace hopgrad
