// What a classifier optimises, and how its outputs are read.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/csr.hpp"
#include "engine/variable.hpp"
#include "nn/calibration.hpp"

namespace hopgrad {

// The mean loss of logits that have a row for each row of labels.
using LossFunction = std::function<Variable(const Variable& logits)>;

// In all of these, `labels` has a row of classes for each node, and every node is labelled.
class Objective {
 public:
  virtual ~Objective() = default;

  virtual bool is_multi_label() const = 0;
  virtual bool allows_no_label() const { return false; }
  virtual std::string_view get_primary_metric() const = 0;  // a name in kClassMetrics

  virtual LossFunction bind_loss(const Csr& labels, TensorType type) const = 0;
  virtual Variable compute_probabilities(const Variable& logits) const = 0;

  // Returns class indices in ascending order.
  virtual std::vector<Index> select_classes(std::span<const float> probabilities) const = 0;

  // The logit of a class that `count` of `total` nodes have.
  virtual double compute_prior_logit(double count, double total) const = 0;

  // The factor on `logits` that calibrates them, and the loss of one label. `offsets`, if defined,
  // are added to each row, and `loss` is the result of bind_loss() with them.
  virtual Calibration calibrate_logits(const Tensor& logits, const Csr& labels,
                                       const Tensor& offsets, const LossFunction& loss,
                                       double initial_factor) const = 0;
};

// Softmax over the classes.
const Objective& get_single_label_objective();

// A sigmoid for each class. Unless `allows_no_label`, the likeliest class is always predicted.
const Objective& get_multi_label_objective(bool allows_no_label);

}  // namespace hopgrad
