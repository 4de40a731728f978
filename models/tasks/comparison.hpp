// Whether a graph's edges improve the predictions.
#pragma once

#include <span>

#include "models/tasks/classify.hpp"

namespace hopgrad {

// In AUROC with two classes, and else in micro-F1, on the test nodes if there are any.
struct GraphGain {
  ModelType model;        // the graph model with the best validation score
  double gain;            // over the best model that reads no edges
  double standard_error;  // of the gain: from the seeds, and from the sample of scored nodes
  int run_count;

  bool is_significant() const { return gain > 2 * standard_error; }
};

using TrainingFunction = std::function<ClassifyResult(const Dataset&, const ClassifyJob&)>;

// `graph_results` and `mlp_result` come from jobs like `job`. An architecture can beat the MLP
// whatever the edges are, so the best graph model is trained again without them. With fewer than
// three runs, more are trained to estimate the spread of the seeds. Without features, the baseline
// is the majority class.
GraphGain measure_graph_gain(const Dataset& data, const ClassifyJob& job,
                             const ClassifyResult& mlp_result,
                             std::span<const ClassifyResult> graph_results,
                             const TrainingFunction& train_model);

}  // namespace hopgrad
