#include <algorithm>
#include <cmath>

#include "engine/ops.hpp"
#include "nn/objective.hpp"

namespace hopgrad {
namespace {

class MultiLabelObjective final : public Objective {
 public:
  explicit MultiLabelObjective(bool allows_no_label) : allows_no_label_(allows_no_label) {}

  bool is_multi_label() const override { return true; }
  bool allows_no_label() const override { return allows_no_label_; }
  std::string_view get_primary_metric() const override { return "micro_f1"; }

  LossFunction bind_loss(const Csr& labels, TensorType type) const override {
    std::vector<float> indicators(labels.get_row_count() * labels.columns);
    for (Size row = 0; row < labels.get_row_count(); ++row) {
      for (const Index label : labels.row(row)) indicators[row * labels.columns + label] = 1;
    }
    return [targets = Tensor::from(indicators, {labels.get_row_count(), labels.columns}, type)](
               const Variable& logits) { return binary_cross_entropy(logits, targets); };
  }

  Variable compute_probabilities(const Variable& logits) const override { return sigmoid(logits); }

  std::vector<Index> select_classes(std::span<const float> probabilities) const override {
    std::vector<Index> classes;
    for (Index label = 0; label < std::ssize(probabilities); ++label) {
      if (probabilities[label] > 0.5F) classes.push_back(label);
    }
    return classes.empty() && !allows_no_label_
               ? get_single_label_objective().select_classes(probabilities)
               : classes;
  }

  double compute_prior_logit(double count, double total) const override {
    return std::log(count / (total - count));
  }

  Calibration calibrate_logits(const Tensor& logits, const Csr& labels, const Tensor& /*offsets*/,
                               const LossFunction& loss, double /*initial_factor*/) const override {
    return {1, loss(logits).value().item() * double(logits.get_row_count()) /
                   double(std::max<Size>(labels.get_nonzero_count(), 1))};
  }

 private:
  bool allows_no_label_;
};

}  // namespace

const Objective& get_multi_label_objective(bool allows_no_label) {
  static const MultiLabelObjective kAtLeastOne(false);
  static const MultiLabelObjective kAny(true);
  return allows_no_label ? kAny : kAtLeastOne;
}

}  // namespace hopgrad
