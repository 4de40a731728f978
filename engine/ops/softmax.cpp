#include "engine/ops/softmax.hpp"

#include "engine/launch.hpp"
#include "engine/ops/checks.hpp"
#include "engine/ops/elementwise.hpp"
#include "engine/ops/rowwise.hpp"
#include "engine/tape.hpp"

namespace hopgrad {
namespace {

// `offsets` is undefined for a dense matrix.
Variable record_softmax(std::string_view op, const Variable& x, const Tensor& offsets) {
  const TensorType type = check_common_type(op, x);
  const auto segments = [offsets, shape = x.shape()] {
    return offsets.defined()
               ? kernels::Segments{offsets.size() - 1, 0, offsets.data<Index>()}
               : kernels::Segments{shape.get_row_count(), shape.get_column_count(), nullptr};
  };
  const Tensor y = make_empty_like(x.value());
  HOPGRAD_LAUNCH(Softmax, type, .segments = segments(), .x = x.data(), .y = y.data());
  return Tape::record(op, {x}, y, [segments, y](const Tensor& dy, const InputGradients& inputs) {
    const Tensor dx = make_empty_like(y);
    HOPGRAD_LAUNCH(SoftmaxBackward, y.type(), .segments = segments(), .y = y.data(),
                   .dy = dy.data(), .dx = dx.data());
    inputs.add(0, dx);
  });
}

}  // namespace

Variable softmax(const Variable& x) { return record_softmax("softmax", x, {}); }

SparseVariable softmax(const SparseVariable& x) {
  return {x.pattern, record_softmax("sparse_softmax", x.values, x.pattern.get_arrays().offsets)};
}

Labels::Labels(const std::vector<Index>& labels, Size classes, Device device)
    : indices_(Tensor::from(labels, {std::ssize(labels)}, {DType::int32, device})),
      class_count_(classes) {
  require(!labels.empty(), "labels", "expected at least one label, got 0");
  for (const Index label : labels) require_index("labels", "each label", label, classes);
}

void Labels::check_logits(std::string_view op, const Variable& logits) const {
  require_device(op, "labels", indices_.device(), check_common_type(op, logits));
  require(logits.shape() == Shape{indices_.size(), class_count_}, op,
          "logits must have shape [{}, {}], got {}", indices_.size(), class_count_, logits.shape());
}

Variable cross_entropy(const Variable& logits, const Labels& labels) {
  labels.check_logits("cross_entropy", logits);
  const Tensor probabilities = make_empty_like(logits.value());
  const Tensor losses = Tensor::empty({logits.get_row_count()}, logits.type());
  HOPGRAD_LAUNCH(CrossEntropy, logits.type(), .rows = logits.get_row_count(),
                 .width = logits.get_column_count(), .logits = logits.data(),
                 .labels = labels.get_indices().data(), .probabilities = probabilities.data(),
                 .losses = losses.data());
  const auto backward = [probabilities, labels](const Tensor& dy, const InputGradients& inputs) {
    const Tensor dx = make_empty_like(probabilities);
    HOPGRAD_LAUNCH(CrossEntropyBackward, dx.type(), .rows = dx.get_row_count(),
                   .width = dx.get_column_count(), .probabilities = probabilities.data(),
                   .labels = labels.get_indices().data(), .dlosses = dy.data(),
                   .dlogits = dx.data());
    inputs.add(0, dx);
  };
  return mean(Tape::record("cross_entropy", {logits}, losses, backward));
}

Variable binary_cross_entropy(const Variable& logits, const Tensor& targets) {
  require_same_shape("binary_cross_entropy", logits, targets);
  return mean(compute_row_sums(subtract(softplus(logits), multiply(logits, targets))));
}

}  // namespace hopgrad
