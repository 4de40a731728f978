// The node classification job: train, perhaps several times, and score.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "datasets/dataset.hpp"
#include "models/embedding/embed.hpp"
#include "models/inference/trained_model.hpp"
#include "nn/metrics.hpp"

namespace hopgrad {

struct ClassifyJob {
  Hyperparameters hyperparameters;
  int run_count = 1;
  std::uint64_t seed = 0;  // run r uses seed + r
  Device device = Device::cpu;
  bool all_rows = false;  // see LabelledNodes

  // Trial 0 is `hyperparameters`, and next_trial gives each further one. Each is trained with the
  // first seed, and the runs use whichever did best on the validation nodes.
  int trial_count = 1;
  std::function<Hyperparameters(int trial, const Hyperparameters& best)> next_trial = {};
  bool confirm_trials = false;  // a trial that wins must also win on the mean of three seeds

  HistoryLevel history_level = HistoryLevel::losses;  // of ClassifyResult::history
  Checkpoint checkpoint = {};
};

// Scores are those of the weights that the run kept. A subset without nodes has none.
struct RunResult {
  std::uint64_t seed;
  int epoch_count, best_epoch;
  double validation_loss;
  double selection_metric;  // see ValidationResult
  std::optional<ClassificationMetrics> training, validation, test;
};

struct ClassifyResult {
  std::vector<RunResult> runs;
  // The best trial's, as they were requested. In model.hyperparameters, a `batch_size` or `sample`
  // of 0 is replaced by the value that was chosen for this graph and this machine.
  Hyperparameters requested;
  TrainedModel model;    // of the run with the lowest selection metric
  std::size_t best_run;  // that run
  Size parameter_count = 0;
  std::optional<MeanStd> validation_accuracy, test_accuracy;
  double mean_epoch_count = 0;
  double epoch_ms = 0;                             // the median
  std::shared_ptr<const IndexedGraph> input = {};  // the model's; see build_model_input()
  std::vector<EpochMetrics> history = {};          // of the best run
};

// Runs count from 0. Any of these may throw to cancel.
struct ClassifyProgress {
  std::function<void(int run, const EpochMetrics&)> on_epoch = {};
  std::function<void(int run, const RunResult&)> on_run = {};
  DiagnosticCallback on_diagnostic = {};
  StageProgress on_embedding = {};
  // Trial 0 is the job's `hyperparameters`. A trial that diverges has no result.
  std::function<void(int trial, const Hyperparameters&, const RunResult*, bool is_best)> on_trial =
      {};
  std::function<bool()> should_stop = {};  // called after each epoch; the best so far is returned
  std::function<void(const Dataset&, const ClassifyJob&)> on_start = {};
};

// Throws unless there are training labels and a plausible number of classes.
void check_labels(const Dataset& data);

// The data needs a split; see ensure_split(). Nodes without features get DLEGR vectors.
ClassifyResult classify_nodes(const Dataset& data, const ClassifyJob& job,
                              const ClassifyProgress& progress = {});

struct Subset {
  std::string_view name, title;
  std::optional<ClassificationMetrics> RunResult::* scores;
  std::vector<Index> Split::* nodes;
};

inline constexpr auto kSubsets =
    std::to_array<Subset>({{"test", "Test", &RunResult::test, &Split::test},
                           {"validation", "Validation", &RunResult::validation, &Split::validation},
                           {"training", "Training", &RunResult::training, &Split::train}});

// The first of `subsets` that has nodes.
const Subset& select_evaluation_subset(const Split& split,
                                       std::span<const Subset> subsets = kSubsets);

// Over the runs, of one metric of one subset. Nothing if a run lacks it.
std::optional<MeanStd> compute_mean_std(
    const std::vector<RunResult>& runs, std::optional<ClassificationMetrics> RunResult::* subset,
    const std::function<std::optional<double>(const ClassificationMetrics&)>& get_metric);

// Of the best run, on the nodes of select_evaluation_subset().
const ConfusionCounts& get_evaluation_counts(const Dataset& data, const ClassifyResult& result);

// The class that all those nodes are predicted to have, though they have several.
std::optional<Index> find_only_prediction(const Dataset& data, const ClassifyResult& result);

// The counts on `nodes` of always predicting the training nodes' majority class.
ConfusionCounts score_majority_baseline(const Dataset& data, std::span<const Index> nodes);

}  // namespace hopgrad
