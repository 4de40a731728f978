// The entry points of training a classifier, and of comparing models.
#pragma once

#include "models/config/selection.hpp"
#include "models/tasks/comparison.hpp"
#include "models/tasks/job.hpp"

namespace hopgrad {

struct TrainingRequest {
  JobRequest job = {};
  HyperparameterSelection selection = {};
  int tuning_trial_count = 0;         // 0 tries only the default candidates
  std::optional<int> run_count = {};  // 1 by default, and 3 in a comparison
  bool all_rows = false;              // see LabelledNodes
};

struct TrainingResult {
  ClassifyResult training;
  Diagnostics diagnostics;  // also given to the callback
  bool interrupted;         // by ClassifyProgress::should_stop
  Checkpoint checkpoint;    // to be removed once the results are saved
};

// The data needs a split; see ensure_split(). It must outlive the result.
TrainingResult run_training(const Dataset& data, const TrainingRequest& request,
                            const ClassifyProgress& progress = {});

struct ComparisonResult {
  std::vector<ClassifyResult> models;  // the MLP, GCN, GAT and MAGCN
  GraphGain gain;
  std::vector<RunResult> majority;  // one run that always predicts the majority class
};

ComparisonResult run_comparison(const Dataset& data, const TrainingRequest& request,
                                const ClassifyProgress& progress = {});

}  // namespace hopgrad
