#include "nn/rbm.hpp"

#include "engine/tape.hpp"
#include "nn/optimisers.hpp"

namespace hopgrad {

Rbm::Rbm(const Tensor& weight)
    : weight_(add_parameter("weight", weight)),
      visible_bias_(
          add_parameter("visible_bias", Tensor::zeros({weight.get_row_count(), 1}, weight.type()))),
      hidden_bias_(add_parameter("hidden_bias",
                                 Tensor::zeros({weight.get_column_count()}, weight.type()))) {}

Variable Rbm::compute_visible(const Variable& hidden) const {
  return sigmoid(add_bias(matmul(hidden, transpose(weight_)),
                          reshape(visible_bias_, {weight_.get_row_count()})));
}

Variable Rbm::reconstruct_batch(const Variable& /*batch*/, const Tensor& hidden) const {
  return detach(compute_visible(hidden));
}

SparseVariable Rbm::reconstruct_batch(const SparseVariable& batch, const Tensor& hidden) const {
  const Tensor ones = Tensor::full({hidden.get_row_count(), 1}, 1, hidden.type());
  const Variable logits = add(sddmm(batch.pattern, hidden, weight_.value()).values,
                              sddmm(batch.pattern, ones, visible_bias_.value()).values);
  return {batch.pattern, detach(sigmoid(logits))};
}

// The energy of `batch` minus the energy of its reconstruction, with all units held constant.
template <class Batch>
Variable Rbm::compute_divergence(const Batch& batch, Noise& noise) const {
  Variable hidden;
  const auto compute_negative_energy = [&](const Batch& visible) {
    const Variable logits = compute_hidden_logits(visible);
    hidden = detach(sigmoid(logits.value()));
    return mean(add(row_dots(logits, hidden), matmul(visible, visible_bias_)));
  };
  const Variable data_term = compute_negative_energy(batch);
  return subtract(
      compute_negative_energy(reconstruct_batch(batch, bernoulli(hidden, noise).value())),
      data_term);
}

Variable Rbm::compute_cd_loss(const Variable& batch, Noise& noise) const {
  return compute_divergence(batch, noise);
}
Variable Rbm::compute_cd_loss(const SparseVariable& batch, Noise& noise) const {
  return compute_divergence(batch, noise);
}

void train_belief_network(const SparseVariable& data, const std::vector<BeliefLayer>& layers,
                          int steps, Noise& noise) {
  const auto train = [&](const BeliefLayer& layer, const auto& visible) {
    const Rbm rbm(layer.weight);
    Adam optimiser({{rbm.parameters(), layer.learning_rate}});
    for (int step = 0; step < steps; ++step) {
      Tape tape;
      tape.backward(rbm.compute_cd_loss(visible, noise));
      optimiser.step();
    }
    return rbm.compute_hidden(visible).value();
  };
  Tensor activations;
  for (const BeliefLayer& layer : layers) {
    activations = activations.defined() ? train(layer, Variable(activations)) : train(layer, data);
  }
}

}  // namespace hopgrad
