#include "nn/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/launch.hpp"
#include "engine/ops/checks.hpp"
#include "engine/ops/rowwise.hpp"

namespace hopgrad {

double accuracy(const Variable& logits, const Labels& labels) {
  labels.check_logits("accuracy", logits);
  const Tensor hits = Tensor::empty({logits.get_row_count()}, logits.type());
  HOPGRAD_LAUNCH(ArgmaxEquals, logits.type(), .count = logits.get_row_count(),
                 .class_count = logits.get_column_count(), .logits = logits.data(),
                 .labels = labels.get_indices().data(), .out = hits.data());
  return sum(hits).value().item() / double(logits.get_row_count());
}

MeanStd compute_mean_std(const std::vector<double>& values) {
  const auto count = double(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / count)};
}

std::vector<ThresholdCounts> compute_threshold_counts(std::span<const float> positives,
                                                      std::span<const float> negatives) {
  std::vector<std::pair<float, bool>> ranked;
  for (const float score : positives) ranked.emplace_back(score, true);
  for (const float score : negatives) ranked.emplace_back(score, false);
  require(!positives.empty() && !negatives.empty(), "ranking",
          "expected positives and negatives, got {} and {}", positives.size(), negatives.size());
  require(std::ranges::none_of(ranked, [](auto item) { return std::isnan(item.first); }), "ranking",
          "scores must not be NaN");
  std::sort(ranked.rbegin(), ranked.rend());

  std::vector<ThresholdCounts> thresholds;
  ThresholdCounts cumulative{};
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    ++(ranked[i].second ? cumulative.positives : cumulative.negatives);
    if (i + 1 < ranked.size() && ranked[i + 1].first == ranked[i].first) continue;
    thresholds.push_back(cumulative);
  }
  return thresholds;
}

RankingMetrics compute_ranking_metrics(std::span<const float> positives,
                                       std::span<const float> negatives) {
  const auto positive_count = double(positives.size());
  RankingMetrics scores{};
  double hits = 0;
  double seen = 0;
  for (const ThresholdCounts threshold : compute_threshold_counts(positives, negatives)) {
    const double tied = threshold.positives + threshold.negatives - seen;
    const double tied_hits = threshold.positives - hits;
    scores.auroc +=
        (tied - tied_hits) * (hits + tied_hits / 2) / positive_count / double(negatives.size());
    scores.f_score +=
        std::clamp(positive_count - seen, 0.0, tied) * tied_hits / tied / positive_count;
    hits += tied_hits;
    seen += tied;
    scores.average_precision += tied_hits / positive_count * hits / seen;
  }
  return scores;
}

}  // namespace hopgrad
