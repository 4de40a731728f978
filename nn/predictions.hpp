// A classifier's predictions on the host, and their metrics.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "nn/objective.hpp"

namespace hopgrad {

class Predictions {
 public:
  Predictions(const Variable& logits, const Objective& objective);

  Size get_row_count() const { return std::ssize(probabilities_) / class_count_; }
  Size classes() const { return class_count_; }
  bool is_multi_label() const { return objective_->is_multi_label(); }
  std::span<const float> get_probabilities(Size row) const {
    return std::span(probabilities_).subspan(row * class_count_, class_count_);
  }

  std::vector<Index> get_predicted_classes(Size row) const {
    return objective_->select_classes(get_probabilities(row));
  }

 private:
  std::vector<float> probabilities_;
  Size class_count_;
  const Objective* objective_;
};

// Per-class counts of actual labels, predicted labels and true positives.
class ConfusionCounts {
 public:
  explicit ConfusionCounts(Size classes)
      : true_positives_(classes), actual_(classes), predicted_(classes) {}

  void add(std::span<const Index> actual, std::span<const Index> predicted);

  double accuracy() const {
    return double(exact_match_count_) / double(row_count_);
  }  // exact-match ratio
  double micro_f1() const;
  double macro_f1() const;  // over the classes that are present or predicted

  double get_recall(Index label) const {
    return double(true_positives_[label]) / double(actual_[label]);
  }

  // The class that every row is predicted to have, if no row has another.
  std::optional<Index> find_only_prediction() const;

  Size get_row_count() const { return row_count_; }
  const std::vector<Size>& get_true_positives() const { return true_positives_; }
  const std::vector<Size>& get_actual_counts() const { return actual_; }
  const std::vector<Size>& get_predicted_counts() const { return predicted_; }

 private:
  std::vector<Size> true_positives_, actual_, predicted_;
  Size row_count_ = 0, exact_match_count_ = 0;
};

struct ClassificationMetrics {
  ConfusionCounts tally;
  std::optional<double> auroc;  // with two classes, both present
};

struct ClassMetric {
  std::string_view name, title;
  std::optional<double> (*get_value)(const ClassificationMetrics&);
};

inline constexpr auto kClassMetrics = std::to_array<ClassMetric>(
    {{"accuracy", "accuracy",
      [](const ClassificationMetrics& s) { return std::optional(s.tally.accuracy()); }},
     {"micro_f1", "micro-F1",
      [](const ClassificationMetrics& s) { return std::optional(s.tally.micro_f1()); }},
     {"macro_f1", "macro-F1",
      [](const ClassificationMetrics& s) { return std::optional(s.tally.macro_f1()); }},
     {"auroc", "AUROC", [](const ClassificationMetrics& s) { return s.auroc; }}});

const ClassMetric& find_class_metric(std::string_view name);

// `labels` has a row for each row of `predictions`.
ClassificationMetrics score_classes(const Predictions& predictions, const Csr& labels);

}  // namespace hopgrad
