#include "tools/cli/output/training_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "datasets/text/text.hpp"
#include "tools/cli/output/progress.hpp"
#include "tools/report/cards.hpp"

namespace hopgrad::cli {
namespace {

using report::format_percent;

std::string format_line(std::string_view title, std::string_view text) {
  return fmt::format("{:<21}{}\n", title, text);
}

// "81.2%", or "81.2% ± 0.4" for several runs. Empty if the runs lack the metric.
std::string format_metric(const std::vector<RunResult>& runs, const Subset& subset,
                          const ClassMetric& metric) {
  const std::optional<MeanStd> spread = compute_mean_std(runs, subset.scores, metric.get_value);
  if (!spread) return "";
  return format_percent(spread->mean) +
         (runs.size() > 1 ? fmt::format(" ± {:.1f}", 100 * spread->deviation) : "");
}

// Every metric of the evaluation subset, and the primary metric of the validation nodes.
std::string format_metrics(const ClassifyResult& result, const Subset& evaluated) {
  const Objective& objective = *result.model.objective;
  std::string text = evaluated.name == "test"
                         ? ""
                         : format_line("Test accuracy", "unknown: there are no test labels");
  for (const Subset& subset : kSubsets) {
    for (const ClassMetric& metric : kClassMetrics) {
      const bool is_primary = metric.name == objective.get_primary_metric();
      const bool is_shown = subset.name == evaluated.name
                                ? is_primary || metric.name != "micro_f1"
                                : subset.name == "validation" && is_primary;
      std::string value = format_metric(result.runs, subset, metric);
      if (value.empty() || !is_shown) continue;
      if (is_primary && result.runs.size() > 1) {
        value += fmt::format(" over {} runs", result.runs.size());
      }
      if (!is_primary && metric.name == "accuracy") value += " (exact match)";
      text += format_line(fmt::format("{} {}", subset.title, metric.title), value);
    }
  }
  return text;
}

std::string format_recalls(const Dataset& data, const ConfusionCounts& counts) {
  constexpr std::size_t kMaxClassCount = 12;
  std::vector<Index> present;
  for (Index label = 0; label < data.classes(); ++label) {
    if (counts.get_actual_counts()[label] > 0) present.push_back(label);
  }
  std::ranges::sort(present, {}, [&](Index label) {
    return std::pair(-counts.get_actual_counts()[label], label);
  });
  std::string text;
  for (const Index label : std::span(present).first(std::min(present.size(), kMaxClassCount))) {
    text += format_line(text.empty() ? "Recall by class" : "",
                        fmt::format("{:>6} of {:<6} {}", format_percent(counts.get_recall(label)),
                                    counts.get_actual_counts()[label],
                                    escape_control_characters(data.class_names[label])));
  }
  if (present.size() <= kMaxClassCount) return text;
  return text + format_line("", fmt::format("and {} smaller ones in the JSON",
                                            present.size() - kMaxClassCount));
}

}  // namespace

std::string format_training_result(const Dataset& data, const ClassifyResult& result,
                                   double seconds) {
  const Subset& subset = select_evaluation_subset(data.split);
  const ConfusionCounts baseline = score_majority_baseline(data, data.split.*subset.nodes);
  std::string text = format_metrics(result, subset);
  text += format_line("Majority baseline",
                      fmt::format("{}, always answering {:?}", format_percent(baseline.micro_f1()),
                                  data.class_names[*baseline.find_only_prediction()]));
  text += format_recalls(data, get_evaluation_counts(data, result));
  if (const auto only = find_only_prediction(data, result)) {
    text +=
        format_line("", fmt::format("The model predicts one class, {:?}", data.class_names[*only]));
  }
  return text + format_line("Time", fmt::format("{:.2f} s; {:.0f} epochs a run, at {:.2f} ms each",
                                                seconds, result.mean_epoch_count, result.epoch_ms));
}

std::string format_comparison(const Dataset& data, const ComparisonResult& result) {
  const Subset& subset = select_evaluation_subset(data.split);
  const TrainedModel& any_model = result.models[0].model;
  std::string text;
  const auto add_row = [&](std::string_view title, const auto& format_cell) {
    std::string cells;
    for (const std::string_view name :
         {any_model.objective->get_primary_metric(), {"macro_f1"}, {"auroc"}}) {
      const ClassMetric& metric = find_class_metric(name);
      if (!format_metric(result.majority, subset, metric).empty()) {
        cells += fmt::format("{:<16}", format_cell(metric));
      }
    }
    text += format_line(title, trim_whitespace(cells));
  };
  const auto add_model = [&](std::string_view name, const std::vector<RunResult>& runs) {
    add_row(name, [&](const ClassMetric& metric) { return format_metric(runs, subset, metric); });
  };
  add_row(fmt::format("{} nodes", subset.title),
          [](const ClassMetric& metric) { return metric.title; });
  add_model("majority", result.majority);
  for (const ClassifyResult& compared : result.models) {
    add_model(kModelNames[std::size_t(compared.model.hyperparameters.model.model)], compared.runs);
  }
  const GraphGain& gain = result.gain;
  return text +
         fmt::format(
             "The graph {}: {} is {:+.1f} points from {}, with a standard error of {:.1f} over {} "
             "runs.\n",
             gain.is_significant() ? "helped" : "did not clearly help",
             kModelNames[std::size_t(gain.model)], 100 * gain.gain,
             any_model.vectors.defined() ? "the majority class" : "the best model without edges",
             100 * gain.standard_error, gain.run_count);
}

}  // namespace hopgrad::cli
