// The entry point of prediction with a trained classifier.
#pragma once

#include "models/inference/trained_model.hpp"

namespace hopgrad {

struct PredictionRequest {
  Device device = Device::cpu;
  Size batch_size = 0;  // 0 is the whole graph, if that fits
};

struct PredictionResult {
  Predictions predictions;
  ConfusionCounts all_nodes;                      // counts the predicted classes
  std::optional<ConfusionCounts> labelled_nodes;  // a class that the model lacks counts as an error
};

// Read the data with GraphFiles::like set to the model's schema.
PredictionResult run_prediction(const TrainedModel& model, const Dataset& data,
                                const PredictionRequest& request = {},
                                const DiagnosticCallback& on_diagnostic = {});

}  // namespace hopgrad
