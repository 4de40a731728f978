#include "models/tasks/comparison.hpp"

#include <algorithm>
#include <cmath>

namespace hopgrad {
namespace {

constexpr int kMinComparedRuns = 3;

using SubsetScores = std::optional<ClassificationMetrics> RunResult::*;

MeanStd compute_score_spread(const ClassifyResult& result, SubsetScores subset) {
  return *compute_mean_std(result.runs, subset, [](const ClassificationMetrics& scores) {
    return scores.auroc.value_or(scores.tally.micro_f1());
  });
}

// The binomial variance. For an AUROC, that of the rarer class is an upper bound.
double compute_sampling_variance(double score, const ClassificationMetrics& scores) {
  const Size node_count = scores.auroc ? std::ranges::min(scores.tally.get_actual_counts())
                                       : scores.tally.get_row_count();
  return score * (1 - score) / double(node_count);
}

Dataset remove_edges(Dataset data) {
  const Size node_count = data.graph.get_node_count();
  data.graph.adjacency = {node_count, std::vector<Index>(node_count + 1)};
  data.edge_counts = {};
  return data;
}

}  // namespace

GraphGain measure_graph_gain(const Dataset& data, const ClassifyJob& job,
                             const ClassifyResult& mlp_result,
                             std::span<const ClassifyResult> graph_results,
                             const TrainingFunction& train_model) {
  const Subset& subset = select_evaluation_subset(data.split);
  const SubsetScores scored = subset.scores;
  const SubsetScores selecting =
      select_evaluation_subset(data.split, std::span(kSubsets).subspan(1)).scores;
  const ClassifyResult& best = *std::ranges::max_element(
      graph_results, {},
      [&](const ClassifyResult& result) { return compute_score_spread(result, selecting).mean; });

  const int run_count = std::max(job.run_count, kMinComparedRuns);
  const auto retrain = [&](const ClassifyResult& result, const Dataset& on) {
    return compute_score_spread(train_model(on, {.hyperparameters = result.requested,
                                                 .run_count = run_count,
                                                 .seed = job.seed,
                                                 .device = job.device}),
                                scored);
  };
  const auto score_all_runs = [&](const ClassifyResult& result) {
    return std::ssize(result.runs) >= run_count ? compute_score_spread(result, scored)
                                                : retrain(result, data);
  };
  const ClassificationMetrics& scores = *(mlp_result.runs.at(0).*scored);
  const auto score_without_edges = [&]() -> MeanStd {
    if (!best.model.vectors.defined()) {
      return std::ranges::max({score_all_runs(mlp_result), retrain(best, remove_edges(data))}, {},
                              &MeanStd::mean);
    }
    return {scores.auroc ? 0.5 : score_majority_baseline(data, data.split.*subset.nodes).micro_f1(),
            0};
  };

  const MeanStd with_edges = score_all_runs(best);
  const MeanStd without_edges = score_without_edges();
  double variance = 0;
  for (const MeanStd& spread : {with_edges, without_edges}) {
    variance +=
        spread.deviation * spread.deviation + compute_sampling_variance(spread.mean, scores);
  }
  return {best.model.hyperparameters.model.model, with_edges.mean - without_edges.mean,
          std::sqrt(variance), run_count};
}

}  // namespace hopgrad
