#include "models/training/labelled_nodes.hpp"

#include "engine/ops.hpp"

namespace hopgrad {

Supervision make_supervision(const Dataset& data) {
  return {data.labels, is_multi_label(data.labels)
                           ? get_multi_label_objective(!data.empty_label_sets.empty())
                           : get_single_label_objective()};
}

Tensor compute_prior_logits(const Csr& labels, const Objective& objective, TensorType type) {
  std::vector<double> logits(labels.columns, 1);  // as if each class had one more node
  for (const Index label : labels.indices) ++logits[label];
  for (double& count : logits) {
    count = objective.compute_prior_logit(count, double(labels.get_row_count() + 2));
  }
  return Tensor::from(logits, {labels.columns}, type);
}

LabelledNodes::LabelledNodes(const Classifier& model,
                             const std::shared_ptr<const IndexedGraph>& graph,
                             Supervision supervision, std::span<const Index> nodes, bool all_rows)
    : outputs_(model.bind({graph, all_rows ? all_nodes(graph->graph) : nodes, model.type()})),
      type_(model.type()),
      objective_(&supervision.objective) {
  set_labels(supervision.labels, nodes);
  if (all_rows) {
    selector_ = SparseMatrix::make_row_selector(nodes, supervision.labels.get_row_count(), type_);
  }
}

LabelledNodes::LabelledNodes(const Classifier& model, const ReceptiveField& field,
                             Supervision supervision, Size count)
    : outputs_(model.bind(field)), type_(model.type()), objective_(&supervision.objective) {
  set_labels(supervision.labels, std::span(field.nodes()).first(count));
}

void LabelledNodes::set_labels(const Csr& labels, std::span<const Index> nodes) {
  labels_ = select_rows(labels, nodes);
  loss_ = objective_->bind_loss(labels_, type_);
}

LabelledNodes LabelledNodes::share_forward_pass(const Csr& labels,
                                                std::span<const Index> nodes) const {
  if (!has_all_rows()) throw Error("share_forward_pass: requires LabelledNodes with all_rows");
  LabelledNodes others = *this;
  others.selector_ = SparseMatrix::make_row_selector(nodes, labels.get_row_count(), type_);
  others.set_labels(labels, nodes);
  return others;
}

Variable LabelledNodes::select_logits(const Variable& outputs) const {
  return selector_ ? matmul(*selector_, outputs) : slice_rows(outputs, 0, labels_.get_row_count());
}

Variable LabelledNodes::logits() const {
  Noise off = Noise::make_disabled();
  return select_logits(compute_outputs(off));
}

Variable LabelledNodes::compute_loss(const Variable& logits, const Tensor& offsets) const {
  return loss_(offsets.defined() ? add_bias(logits, offsets) : logits);
}

}  // namespace hopgrad
