#pragma once

#include <optional>
#include <span>

#include "datasets/dataset.hpp"
#include "models/classifier.hpp"
#include "nn/predictions.hpp"

namespace hopgrad {

// The labels of all nodes, and the objective that is optimised. The labels must outlive it.
struct Supervision {
  const Csr& labels;
  const Objective& objective;
};

// With the objective that suits the data's labels.
Supervision make_supervision(const Dataset& data);

// The logits that the class frequencies of `labels` alone would give.
Tensor compute_prior_logits(const Csr& labels, const Objective& objective, TensorType type);

// A model bound to some labelled nodes. The model must outlive it.
class LabelledNodes {
 public:
  // With all_rows, every layer computes every node. The logits are the same. A consistency loss
  // needs that, and so does comparing speeds with other frameworks on equal work.
  LabelledNodes(const Classifier& model, const std::shared_ptr<const IndexedGraph>& graph,
                Supervision supervision, std::span<const Index> nodes, bool all_rows = false);
  LabelledNodes(const Classifier& model, const Dataset& data, std::span<const Index> nodes,
                bool all_rows = false)
      : LabelledNodes(model, std::make_shared<IndexedGraph>(data.graph), make_supervision(data),
                      nodes, all_rows) {}

  // The field's first `count` targets. Further targets have outputs but no labels.
  LabelledNodes(const Classifier& model, const ReceptiveField& field, Supervision supervision,
                Size count);

  // Other nodes, which share this binding of all rows.
  LabelledNodes share_forward_pass(const Csr& labels, std::span<const Index> nodes) const;

  bool has_all_rows() const { return selector_.has_value(); }
  const Objective& get_objective() const { return *objective_; }
  const Csr& get_labels() const { return labels_; }

  // The logits of these nodes or, with all_rows, of every node.
  Variable compute_outputs(Noise& noise) const { return outputs_(noise); }
  Variable select_logits(const Variable& outputs) const;
  Variable logits() const;  // without dropout

  // `offsets`, if defined, are added to every node's logits first.
  Variable compute_loss(const Variable& logits, const Tensor& offsets = {}) const;
  Variable evaluate_loss(Noise& noise) const {
    return compute_loss(select_logits(compute_outputs(noise)));
  }

  ClassificationMetrics scores_of(const Variable& logits) const {
    return score_classes({logits, *objective_}, labels_);
  }

  Tensor get_prior_logits() const { return compute_prior_logits(labels_, *objective_, type_); }

 private:
  void set_labels(const Csr& labels, std::span<const Index> nodes);

  Forward outputs_;
  TensorType type_;
  const Objective* objective_;
  std::optional<SparseMatrix> selector_;  // picks these nodes from all
  Csr labels_;
  LossFunction loss_;
};

}  // namespace hopgrad
