#include "tools/cli/output/training_progress.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/options/data_flags.hpp"
#include "tools/report/cards.hpp"
#include "tools/report/results_json.hpp"

namespace hopgrad::cli {
namespace {

std::string format_score(const char* subset, const std::optional<ClassificationMetrics>& scores) {
  if (!scores) return "";
  return scores->auroc
             ? fmt::format(", {} AUROC {}", subset, report::format_percent(*scores->auroc))
             : fmt::format(", {} {}", subset, report::format_percent(scores->tally.micro_f1()));
}

std::string describe_differences(const Hyperparameters& hyperparameters,
                                 const Hyperparameters& from) {
  const Json before = report::serialise_settings(from);
  const Json after = report::serialise_settings(hyperparameters);
  std::vector<std::string> changes;
  for (const auto& item : after.items()) {
    if (before.value(item.key(), Json()) != item.value()) {
      changes.push_back(item.key() + " " + item.value().dump());
    }
  }
  return changes.size() > 4 ? "another candidate" : fmt::format("{}", fmt::join(changes, ", "));
}

}  // namespace

ClassifyProgress TrainingProgress::make_callbacks() {
  return {.on_epoch = std::bind_front(&TrainingProgress::on_epoch, this),
          .on_run = std::bind_front(&TrainingProgress::on_run, this),
          .on_diagnostic = display_.make_diagnostic_callback(),
          .on_embedding = display_.make_stage_callback(),
          .on_trial = std::bind_front(&TrainingProgress::on_trial, this),
          .on_start = std::bind_front(&TrainingProgress::on_start, this)};
}

void TrainingProgress::on_start(const Dataset& data, const ClassifyJob& job) {
  job_ = job;
  finished_count_ = 0;
  finished_epoch_count_ = 0;
  display_.restart();
  display_.log_message(fmt::format("Training {} on {}, {} features, {} classes{}",
                                   kModelNames[std::size_t(job.hyperparameters.model.model)],
                                   format_dataset_summary(data), data.graph.features.columns,
                                   data.classes(),
                                   is_multi_label(data.labels) ? ", multi-label" : ""));
}

// With early stopping, a run's length is unknown. The estimate is the mean of the earlier runs, or
// else the earliest epoch at which this run can stop.
void TrainingProgress::on_epoch(int run, const EpochMetrics& epoch) {
  const TrainingSettings& settings = job_.hyperparameters.training;
  const double min_epoch_count =
      settings.patience > 0 ? epoch.best_index + settings.patience : settings.epochs;
  const double epoch_count = std::min<double>(
      settings.epochs,
      std::max(min_epoch_count, finished_count_ > 0 ? finished_epoch_count_ / finished_count_ : 0));
  display_.update(
      (finished_count_ + epoch.index / epoch_count) / (job_.trial_count - 1 + job_.run_count), [&] {
        const bool is_trial = job_.trial_count > 1 && run == 0;
        return fmt::format("{} {}/{}  epoch {}  validation loss {:.3f}", is_trial ? "trial" : "run",
                           (is_trial ? finished_count_ : run) + 1,
                           is_trial ? job_.trial_count : job_.run_count, epoch.index,
                           epoch.validation_loss);
      });
}

void TrainingProgress::on_trial(int trial, const Hyperparameters& hyperparameters,
                                const RunResult* result, bool is_best) {
  ++finished_count_;
  finished_epoch_count_ += result ? result->epoch_count : 0;
  display_.log_message(
      fmt::format("Trial {}/{}: {}{}{}", trial + 1, job_.trial_count,
                  trial == 0 ? "the first candidate" : describe_differences(hyperparameters, best_),
                  result ? format_score("validation", result->validation) : ", diverged",
                  is_best && trial > 0 ? "; the best so far" : ""));
  if (is_best) best_ = hyperparameters;
}

void TrainingProgress::on_run(int run, const RunResult& result) {
  if (run > 0 || job_.trial_count == 1) {
    ++finished_count_;
    finished_epoch_count_ += result.epoch_count;
  }
  display_.log_message(fmt::format("Run {}/{}: best of {} epochs was {}{}{}", run + 1,
                                   job_.run_count, result.epoch_count, result.best_epoch,
                                   format_score("validation", result.validation),
                                   format_score("test", result.test)));
}

}  // namespace hopgrad::cli
