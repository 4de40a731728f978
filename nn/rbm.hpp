// Restricted Boltzmann machines, trained by one step of contrastive divergence (CD-1).
#pragma once

#include <vector>

#include "engine/ops.hpp"
#include "nn/module.hpp"

namespace hopgrad {

// Binary units, with the energy -(v'Wh + a'v + c'h). A batch has one visible vector in each row.
// A sparse batch is reconstructed only where it has entries, so it should store some zeros too; the
// cost is then linear in its entries.
class Rbm : public Module {
 public:
  // `weight` is [visible, hidden], and is trained in place.
  explicit Rbm(const Tensor& weight);

  // The activation probability of each unit, given the other layer.
  Variable compute_hidden(const auto& batch) const { return sigmoid(compute_hidden_logits(batch)); }
  Variable compute_visible(const Variable& hidden) const;

  // A surrogate loss whose gradient is the CD-1 update. The loss value is not meaningful.
  Variable compute_cd_loss(const Variable& batch, Noise& noise) const;
  Variable compute_cd_loss(const SparseVariable& batch, Noise& noise) const;

 private:
  Variable reconstruct_batch(const Variable& batch, const Tensor& hidden) const;
  SparseVariable reconstruct_batch(const SparseVariable& batch, const Tensor& hidden) const;
  Variable compute_hidden_logits(const auto& batch) const {
    return add_bias(matmul(batch, weight_), hidden_bias_);
  }
  template <class Batch>
  Variable compute_divergence(const Batch& batch, Noise& noise) const;

  Variable weight_, visible_bias_, hidden_bias_;
};

struct BeliefLayer {
  Tensor weight;
  double learning_rate;
};

// A deep belief network, by greedy training: each layer is an RBM on the hidden probabilities of
// the one below, and takes `steps` full-batch steps of Adam.
void train_belief_network(const SparseVariable& data, const std::vector<BeliefLayer>& layers,
                          int steps, Noise& noise);

}  // namespace hopgrad
