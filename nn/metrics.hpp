#pragma once

#include <span>
#include <vector>

#include "engine/ops/softmax.hpp"

namespace hopgrad {

// The fraction of rows whose maximum logit is at the label. NaN if any logit is NaN.
double accuracy(const Variable& logits, const Labels& labels);

struct MeanStd {
  double mean;
  double deviation;  // the population standard deviation: 0 for one value
};
MeanStd compute_mean_std(const std::vector<double>& values);

// The numbers of positives and negatives whose score is at least a threshold.
struct ThresholdCounts {
  double positives, negatives;
};

// Returns the points of the ROC and precision-recall curves: one per distinct score, descending.
std::vector<ThresholdCounts> compute_threshold_counts(std::span<const float> positives,
                                                      std::span<const float> negatives);

// Metrics of ranking positives above negatives. Ties count as random order.
struct RankingMetrics {
  double auroc, average_precision;
  double f_score;  // F1 of predicting the top k, where k is the number of positives
};
RankingMetrics compute_ranking_metrics(std::span<const float> positives,
                                       std::span<const float> negatives);

}  // namespace hopgrad
