#pragma once

#include <string_view>
#include <vector>

#include "datasets/dataset.hpp"
#include "datasets/features/normalisation.hpp"
#include "models/settings.hpp"

namespace hopgrad {

// A model file that lacks a setting has the value here, so these must never change.
struct TrainingSettings {
  double learning_rate = 0.005;
  double weight_decay = 0.01;
  int epochs = 3000;     // at most
  int patience = 100;    // epochs without improvement; 0 disables early stopping
  bool balance = false;  // adds the class priors to the logits in the loss

  // The weight of a second loss, on all nodes: the squared distance of their probabilities under
  // dropout from those without it, sharpened by the temperature. In a full batch it needs all rows.
  double consistency = 0;
  double temperature = 0.4;
  bool calibrate = false;  // select the epoch and scale the logits by a ValidationResult
  Size batch_size = 0;     // 0 is the whole graph, if it fits; see choose_batch_size()
};

// With the data and the seed, these determine a trained classifier.
struct Hyperparameters {
  ModelSettings model;
  TrainingSettings training;
  RowNormalisation scaling = RowNormalisation::unit_length;
};

// The values of `max_nodes_per_hop` in the default candidates.
constexpr Size kDefaultSampleSize = 8;
constexpr Size kLargeDefaultSampleSize = 16;

// The base preset, which does not depend on the graph.
Hyperparameters get_default_hyperparameters(ModelType model);

// The candidates for `data`, by its feature types and its number of training labels. The validation
// metric selects one.
std::vector<Hyperparameters> get_default_candidates(ModelType model, const Dataset& data);

// For a baseline: wider and less regularised than its preset, which was made for few labels.
Hyperparameters get_wide_baseline_preset(ModelType model, const Dataset& data);

// The published settings. MAGCN has its own for cora, citeseer and pubmed; any other graph gets
// Cora's, with rows of unit length.
Hyperparameters get_paper_preset(ModelType model, std::string_view dataset);

}  // namespace hopgrad
