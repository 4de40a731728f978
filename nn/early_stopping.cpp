#include "nn/early_stopping.hpp"

namespace hopgrad {

EarlyStopping::EarlyStopping(std::vector<Variable> parameters, int patience)
    : parameters_(std::move(parameters)), patience_(patience) {
  for (const Variable& parameter : parameters_) best_weights_.push_back(parameter.value().clone());
}

void EarlyStopping::observe(double loss) {
  ++epoch_count_;
  if (!(loss < best_loss_)) return;  // a NaN is never the best
  best_loss_ = loss;
  best_epoch_ = epoch_count_;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    best_weights_[i].copy_from(parameters_[i].value());
  }
}

void EarlyStopping::restore_best() const {
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    parameters_[i].value().copy_from(best_weights_[i]);
  }
}

}  // namespace hopgrad
