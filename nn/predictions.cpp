#include "nn/predictions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/error.hpp"
#include "nn/metrics.hpp"

namespace hopgrad {

Predictions::Predictions(const Variable& logits, const Objective& objective)
    : probabilities_(objective.compute_probabilities(logits).value().to_vector<float>()),
      class_count_(logits.get_column_count()),
      objective_(&objective) {
  if (std::ranges::any_of(probabilities_, [](float p) { return std::isnan(p); })) {
    throw Error(
        "predict: the output is not finite; check for features far larger than in training");
  }
}

void ConfusionCounts::add(std::span<const Index> actual, std::span<const Index> predicted) {
  std::size_t match_count = 0;
  for (const Index label : actual) ++actual_[label];
  for (const Index label : predicted) {
    ++predicted_[label];
    if (!std::ranges::contains(actual, label)) continue;
    ++true_positives_[label];
    ++match_count;
  }
  ++row_count_;
  exact_match_count_ += Size(match_count == actual.size() && match_count == predicted.size());
}

double ConfusionCounts::micro_f1() const {
  const auto total = [](const std::vector<Size>& counts) {
    return double(std::reduce(counts.begin(), counts.end()));
  };
  const double label_count = total(actual_) + total(predicted_);
  return label_count > 0 ? 2 * total(true_positives_) / label_count : 1;
}

double ConfusionCounts::macro_f1() const {
  double sum = 0;
  double classes = 0;
  for (std::size_t label = 0; label < true_positives_.size(); ++label) {
    if (actual_[label] + predicted_[label] == 0) continue;
    sum += 2 * double(true_positives_[label]) / double(actual_[label] + predicted_[label]);
    ++classes;
  }
  return classes > 0 ? sum / classes : 1;
}

std::optional<Index> ConfusionCounts::find_only_prediction() const {
  const auto most_frequent = std::ranges::max_element(predicted_);
  if (*most_frequent != row_count_ ||
      std::reduce(predicted_.begin(), predicted_.end()) != row_count_) {
    return {};
  }
  return Index(most_frequent - predicted_.begin());
}

const ClassMetric& find_class_metric(std::string_view name) {
  return *std::ranges::find(kClassMetrics, name, &ClassMetric::name);
}

ClassificationMetrics score_classes(const Predictions& predictions, const Csr& labels) {
  ClassificationMetrics scores{ConfusionCounts(predictions.classes()), {}};
  for (Size row = 0; row < labels.get_row_count(); ++row) {
    scores.tally.add(labels.row(row), predictions.get_predicted_classes(row));
  }
  if (predictions.classes() != 2 || predictions.is_multi_label() ||
      labels.get_nonzero_count() != labels.get_row_count()) {
    return scores;
  }
  // Odds distinguish scores whose probabilities would both round to 1.
  std::array<std::vector<float>, 2> odds;
  for (Size row = 0; row < labels.get_row_count(); ++row) {
    const std::span<const float> p = predictions.get_probabilities(row);
    odds.at(labels.indices[row]).push_back(p[1] / std::max(p[0], 1e-37F));
  }
  if (!odds[0].empty() && !odds[1].empty()) {
    scores.auroc = compute_ranking_metrics(odds[1], odds[0]).auroc;
  }
  return scores;
}

}  // namespace hopgrad
