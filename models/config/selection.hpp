// Turns the requested preset and overrides into the candidates that are trained.
#pragma once

#include <optional>

#include "models/config/training_options.hpp"

namespace hopgrad {

struct HyperparameterSelection {
  bool paper = false;                         // the published settings, instead of the defaults
  std::optional<Hyperparameters> saved = {};  // or those of a configuration file
  OptionValues overrides = {};                // on top of either

  Hyperparameters apply_overrides(const Hyperparameters& hyperparameters) const {
    return get_training_options().apply_values(hyperparameters, overrides);
  }
  ModelType get_model_type() const {
    return apply_overrides(saved.value_or(Hyperparameters())).model.model;
  }

  // Throws a UsageError if a given option has no effect on the chosen model.
  void check_options() const;

  std::vector<Hyperparameters> choose_candidates(const Dataset& data) const;

  // The same for one model of a comparison, with the given options that affect it.
  std::vector<Hyperparameters> choose_candidates(const Dataset& data, ModelType compared) const;
};

}  // namespace hopgrad
