#include "models/tasks/train.hpp"

#include <fmt/core.h>

#include "models/config/tuning.hpp"

namespace hopgrad {
namespace {

// Tries the candidates and then, when tuning, perturbations of the best so far.
ClassifyJob make_classify_job(const Dataset& data, const TrainingRequest& request,
                              const std::vector<Hyperparameters>& candidates,
                              int default_run_count) {
  const bool is_tuning = request.tuning_trial_count > 0;
  if (is_tuning && data.split.validation.empty()) {
    throw Error("`tune` requires validation nodes, but the split has none; set `shares`");
  }
  const auto choose_trial = [candidates, request](int trial, const Hyperparameters& best) {
    if (trial < std::ssize(candidates)) return candidates[trial];
    return request.selection.apply_overrides(
        perturb_hyperparameters(best, request.job.seed << 20U | std::uint64_t(trial)));
  };
  return {.hyperparameters = candidates.at(0),
          .run_count = request.run_count.value_or(default_run_count),
          .seed = request.job.seed,
          .device = request.job.device,
          .all_rows = request.all_rows,
          .trial_count = is_tuning ? request.tuning_trial_count : int(candidates.size()),
          .next_trial = choose_trial,
          .confirm_trials = is_tuning,
          .history_level = request.job.keeps_history ? HistoryLevel::curves : HistoryLevel::losses};
}

}  // namespace

TrainingResult run_training(const Dataset& data, const TrainingRequest& request,
                            const ClassifyProgress& progress) {
  request.selection.check_options();
  const std::vector<Hyperparameters> candidates = request.selection.choose_candidates(data);
  ClassifyJob job = make_classify_job(data, request, candidates, 1);
  std::string settings = fmt::format(
      "{} {} {} {}", job.run_count, request.tuning_trial_count, request.all_rows,
      serialise_option_values(get_training_options().get_specs(), request.selection.overrides));
  for (const Hyperparameters& candidate : candidates) {
    settings += serialise_hyperparameters(candidate);
  }
  job.checkpoint = open_checkpoint(request.job, data, settings, progress.on_diagnostic);

  Diagnostics diagnostics;
  ClassifyProgress recording = progress;
  recording.on_diagnostic = [&](const Diagnostic& diagnostic) {
    diagnostics.entries.push_back(diagnostic);
    if (progress.on_diagnostic) progress.on_diagnostic(diagnostic);
  };
  ClassifyResult training = classify_nodes(data, job, recording);
  if (const auto only = find_only_prediction(data, training)) {
    recording.on_diagnostic(
        {Severity::warning,
         fmt::format("The model predicts one class, {:?}, for every {} node. If the others are "
                     "rare, rank nodes "
                     "by their probabilities or train with `balance=true`",
                     data.class_names[*only], select_evaluation_subset(data.split).name)});
  }
  return {std::move(training), std::move(diagnostics),
          progress.should_stop && progress.should_stop(), job.checkpoint};
}

ComparisonResult run_comparison(const Dataset& data, const TrainingRequest& request,
                                const ClassifyProgress& progress) {
  constexpr int kDefaultRunCount = 3;
  request.selection.check_options();
  const auto train_model = [&](const Dataset& on, const ClassifyJob& job) {
    ClassifyResult result = classify_nodes(on, job, progress);
    result.input.reset();
    return result;
  };
  std::vector<ClassifyResult> models;
  ClassifyJob job;
  for (const ModelType model : {ModelType::mlp, ModelType::gcn, ModelType::gat, ModelType::magcn}) {
    job = make_classify_job(data, request, request.selection.choose_candidates(data, model),
                            kDefaultRunCount);
    models.push_back(train_model(data, job));
  }
  const GraphGain gain =
      measure_graph_gain(data, job, models[0], std::span(models).subspan(1), train_model);
  const Subset& subset = select_evaluation_subset(data.split);
  RunResult majority{};
  const bool has_auroc = (models[0].runs[0].*subset.scores)->auroc.has_value();
  majority.*subset.scores = {score_majority_baseline(data, data.split.*subset.nodes),
                             has_auroc ? std::optional(0.5) : std::nullopt};
  return {std::move(models), gain, {majority}};
}

}  // namespace hopgrad
