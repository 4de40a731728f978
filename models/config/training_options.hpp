// The option table of training.
#pragma once

#include "models/config/hyperparameters.hpp"
#include "models/config/option_table.hpp"

namespace hopgrad {

const OptionTable<Hyperparameters>& get_training_options();

// The options that shape one forward pass, other than the model.
std::span<const OptionSpec> get_forward_pass_specs();

inline std::string serialise_hyperparameters(const Hyperparameters& hyperparameters) {
  return get_training_options().serialise_json(hyperparameters);
}

inline Hyperparameters apply_json_settings(const Hyperparameters& hyperparameters,
                                           std::string_view json) {
  return get_training_options().apply_values(hyperparameters,
                                             get_training_options().parse_json(json));
}

}  // namespace hopgrad
