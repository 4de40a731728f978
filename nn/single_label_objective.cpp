#include <algorithm>
#include <cmath>

#include "engine/ops/softmax.hpp"
#include "kernels/error.hpp"
#include "nn/objective.hpp"

namespace hopgrad {
namespace {

class SingleLabelObjective final : public Objective {
 public:
  bool is_multi_label() const override { return false; }
  std::string_view get_primary_metric() const override { return "accuracy"; }

  LossFunction bind_loss(const Csr& labels, TensorType type) const override {
    if (labels.get_nonzero_count() != labels.get_row_count()) {
      throw Error("train: every node of the split must have one label");
    }
    return [targets = Labels(labels.indices, labels.columns, type.device)](const Variable& logits) {
      return cross_entropy(logits, targets);
    };
  }

  Variable compute_probabilities(const Variable& logits) const override { return softmax(logits); }

  std::vector<Index> select_classes(std::span<const float> probabilities) const override {
    return {Index(std::ranges::max_element(probabilities) - probabilities.begin())};
  }

  double compute_prior_logit(double count, double total) const override {
    return std::log(count / total);
  }

  Calibration calibrate_logits(const Tensor& logits, const Csr& labels, const Tensor& offsets,
                               const LossFunction& /*loss*/, double initial_factor) const override {
    return fit_temperature(logits.to_vector<float>(), labels.indices,
                           offsets.defined() ? offsets.to_vector<float>() : std::vector<float>(),
                           initial_factor);
  }
};

}  // namespace

const Objective& get_single_label_objective() {
  static const SingleLabelObjective kObjective;
  return kObjective;
}

}  // namespace hopgrad
