// What `train` shows while it works.
#pragma once

#include "models/tasks/classify.hpp"
#include "tools/cli/output/progress.hpp"

namespace hopgrad::cli {

class TrainingProgress {
 public:
  explicit TrainingProgress(bool quiet) : display_(quiet) {}

  // This object must outlive them.
  ClassifyProgress make_callbacks();

 private:
  void on_start(const Dataset& data, const ClassifyJob& job);
  void on_epoch(int run, const EpochMetrics& epoch);
  void on_trial(int trial, const Hyperparameters& hyperparameters, const RunResult* result,
                bool is_best);
  void on_run(int run, const RunResult& result);

  Progress display_;
  ClassifyJob job_;
  int finished_count_ = 0;  // trainings, and their epochs
  double finished_epoch_count_ = 0;
  Hyperparameters best_;
};

}  // namespace hopgrad::cli
