// The entry point of evaluating embeddings by DeepWalk's protocol: one-vs-rest logistic regression
// (C = 4) on unit rows, trained on a random fraction of the labelled nodes and tested on the rest.
#pragma once

#include <string>
#include <vector>

#include "datasets/formats/embedding_io.hpp"
#include "models/tasks/job.hpp"
#include "nn/metrics.hpp"

namespace hopgrad {

struct EvaluationRequest {
  JobRequest job = {};  // run r splits as NumPy's RandomState(seed + r).permutation does
  std::vector<double> train_fractions = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
  int run_count = 5;
  std::string id_namespace = {};  // of embeddings that have none
};

struct F1Scores {
  MeanStd micro, macro;
};

struct FractionMetrics {
  double train_fraction;
  F1Scores top_k;        // a node with k labels is assigned its k most probable classes
  F1Scores thresholded;  // a node is assigned the classes with a probability above 0.5
};

struct EvaluationResult {
  Size node_count;
  Size skipped_node_count;  // labelled, but without an embedding
  int run_count;
  std::vector<FractionMetrics> metrics;
};

// Embeddings and nodes are joined by namespace and id.
EvaluationResult run_evaluation(const Dataset& data, const Embeddings& embeddings,
                                const EvaluationRequest& request,
                                const JobCallbacks& callbacks = {});

}  // namespace hopgrad
