#pragma once

#include <limits>
#include <vector>

#include "engine/variable.hpp"

namespace hopgrad {

// Saves the weights with the minimum validation loss, and stops after `patience` epochs without a
// new minimum.
class EarlyStopping {
 public:
  // A `patience` of 0 never stops.
  EarlyStopping(std::vector<Variable> parameters, int patience);

  // Call once per epoch, with the validation loss of the current weights.
  void observe(double loss);

  bool should_stop() const { return patience_ > 0 && epoch_count_ - best_epoch_ >= patience_; }
  int epochs() const { return epoch_count_; }
  int get_best_epoch() const { return best_epoch_; }  // 1-based; 0 means the initial weights

  const std::vector<Tensor>& get_best_weights() const { return best_weights_; }
  void restore_best() const;

 private:
  std::vector<Variable> parameters_;
  std::vector<Tensor> best_weights_;
  int patience_;
  int epoch_count_ = 0;
  int best_epoch_ = 0;
  double best_loss_ = std::numeric_limits<double>::infinity();
};

}  // namespace hopgrad
