#include "nn/optimisers.hpp"

#include <cmath>

#include "engine/launch.hpp"
#include "engine/ops/checks.hpp"

namespace hopgrad {
namespace {

Tensor make_zeros_like(const Variable& parameter) {
  return Tensor::zeros(parameter.shape(), parameter.type());
}

bool is_fraction(double value) { return value >= 0 && value < 1; }

}  // namespace

Optimiser::Optimiser(const std::vector<ParameterGroup>& groups) {
  for (const auto& [parameters, rate, decay] : groups) {
    require(std::isfinite(rate + decay) && rate >= 0 && decay >= 0, "optimiser",
            "learning_rate and weight_decay must be finite and not negative, got {} and {}", rate,
            decay);
    for (const Variable& parameter : parameters) {
      require(parameter.requires_gradient(), "optimiser", "expected a parameter, got a constant {}",
              describe_tensor(parameter.value()));
      entries_.push_back({parameter, rate, decay, {}});
    }
  }
}

void Optimiser::step() {
  for (const Entry& entry : entries_) {
    if (const Tensor gradient = entry.parameter.gradient(); gradient.defined()) {
      update(entry, gradient);
    }
    entry.parameter.clear_gradient();
  }
}

std::vector<Tensor> Optimiser::state() const {
  std::vector<Tensor> all;
  for (const Entry& entry : entries_) all.append_range(entry.state);
  return all;
}

Sgd::Sgd(const std::vector<ParameterGroup>& groups, double momentum)
    : Optimiser(groups), momentum_(momentum) {
  require(is_fraction(momentum), "sgd", "momentum must be in [0, 1), got {}", momentum);
  for (Entry& entry : get_entries()) entry.state = {make_zeros_like(entry.parameter)};
}

void Sgd::update(const Entry& entry, const Tensor& gradient) {
  HOPGRAD_LAUNCH(SgdUpdate, gradient.type(), .count = gradient.size(),
                 .rate = T(entry.learning_rate), .decay = T(entry.weight_decay),
                 .momentum = T(momentum_), .gradient = gradient.data(),
                 .velocity = entry.state[0].data(), .weight = entry.parameter.data());
}

Adam::Adam(const std::vector<ParameterGroup>& groups, double beta1, double beta2, double epsilon)
    : Optimiser(groups), beta1_(beta1), beta2_(beta2), epsilon_(epsilon) {
  require(is_fraction(beta1) && is_fraction(beta2), "adam",
          "beta1 and beta2 must be in [0, 1), got {} and {}", beta1, beta2);
  require(epsilon > 0, "adam", "epsilon must be positive, got {}", epsilon);
  for (Entry& entry : get_entries()) {
    entry.state = {Tensor::zeros({3}, entry.parameter.type()), make_zeros_like(entry.parameter),
                   make_zeros_like(entry.parameter)};
  }
}

void Adam::update(const Entry& entry, const Tensor& gradient) {
  const Tensor& corrections = entry.state[0];
  const Tensor& mean = entry.state[1];
  const Tensor& square = entry.state[2];
  HOPGRAD_LAUNCH(AdamBiasCorrection, gradient.type(), .count = 1, .mean_rate = T(1 - beta1_),
                 .square_rate = T(1 - beta2_), .corrections = corrections.data());
  HOPGRAD_LAUNCH(AdamUpdate, gradient.type(), .count = gradient.size(),
                 .rate = T(entry.learning_rate), .decay = T(entry.weight_decay),
                 .mean_rate = T(1 - beta1_), .square_rate = T(1 - beta2_), .epsilon = T(epsilon_),
                 .corrections = corrections.data(), .gradient = gradient.data(),
                 .mean = mean.data(), .square = square.data(), .weight = entry.parameter.data());
}

}  // namespace hopgrad
