#include "engine/ops/capsules.hpp"

#include "engine/frozen_constants.hpp"
#include "engine/launch.hpp"
#include "engine/ops.hpp"
#include "engine/ops/checks.hpp"
#include "engine/tape.hpp"

namespace hopgrad {
namespace {

void check_routing(const Variable& children, int iterations) {
  check_common_type("route", children);
  require(children.shape().rank() == 3 && children.shape()[0] > 0, "route",
          "children must have shape [children, rows, width], got {}", children.shape());
  require(iterations >= 1, "route", "iterations must be at least 1, got {}", iterations);
}

// Returns sum_k coefficients_k x_k, with `shape`. Undefined `coefficients` mean one child.
Variable compute_mixture(std::string_view op, const Variable& x, const Tensor& coefficients,
                         Shape shape, bool squashes) {
  const Size children = coefficients.defined() ? coefficients.get_row_count() : 1;
  const Tensor y = Tensor::empty(shape, x.type());
  const Tensor squared_norms = squashes ? Tensor::empty({y.get_row_count()}, x.type()) : Tensor();
  HOPGRAD_LAUNCH(Squash, y.type(), .rows = y.get_row_count(), .width = y.get_column_count(),
                 .children = children, .x = x.data(), .coefficients = coefficients.data(),
                 .out = y.data(), .squared_norms = squared_norms.data());
  return Tape::record(
      op, {x}, y, [=, input_shape = x.shape()](const Tensor& dy, const InputGradients& inputs) {
        const Tensor dx = Tensor::empty(input_shape, y.type());
        HOPGRAD_LAUNCH(SquashBackward, y.type(), .rows = y.get_row_count(),
                       .width = y.get_column_count(), .children = children,
                       .coefficients = coefficients.data(), .out = y.data(),
                       .squared_norms = squared_norms.data(), .dout = dy.data(), .dx = dx.data());
        inputs.add(0, dx);
      });
}

Variable compute_unfused_mixture(const Variable& children, int iterations, Agreement agreement,
                                 bool squashes) {
  check_routing(children, iterations);
  const Size count = children.shape()[0];
  const Size rows = children.shape()[1];
  const Variable stacked =
      reshape(children, {children.get_row_count(), children.get_column_count()});
  std::vector<Variable> child(count);
  for (Size k = 0; k < count; ++k) child[k] = slice_rows(stacked, k * rows, rows);

  Variable logits = Tensor::zeros({rows, count}, children.type());
  for (int iteration = 1;; ++iteration) {
    const Scope scope(fmt::format("iteration {}", iteration));
    const Variable c = detach(softmax(logits.named("b"))).named("c");
    Variable mixed = scale_rows(child[0], slice_columns(c, 0, 1));
    for (Size k = 1; k < count; ++k) {
      mixed = add(mixed, scale_rows(child[k], slice_columns(c, k, 1)));
    }
    if (iteration == iterations) return squashes ? squash(mixed) : mixed;

    const Variable parent = squash(mixed);
    std::vector<Variable> by_child(count);
    for (Size k = 0; k < count; ++k) by_child[k] = row_dots(parent, child[k]);
    const Variable votes = concat_columns(by_child).named("agreement");
    logits = agreement == Agreement::per_node ? add(logits, votes)
                                              : add_bias(logits, column_sums(votes));
  }
}

Variable route_children(std::string_view op, const Variable& children, int iterations,
                        Agreement agreement, bool squashes) {
  if (Tape::is_unfused()) return compute_unfused_mixture(children, iterations, agreement, squashes);
  const Tensor coefficients =
      freeze_constant(compute_routing_coefficients(children.value(), iterations, agreement));
  return compute_mixture(op, children, coefficients,
                         {children.shape()[1], children.get_column_count()}, squashes);
}

}  // namespace

Tensor compute_routing_coefficients(const Tensor& x, int iterations, Agreement scope) {
  check_routing(x, iterations);
  const Untaped untaped;
  const TensorType type = x.type();
  const Size children = x.shape()[0];
  const Size rows = x.shape()[1];
  Tensor coefficients = Tensor::full({children, rows}, 1 / double(children), type);
  if (iterations == 1) return coefficients;

  const Tensor gram = Tensor::empty({children, children, rows}, type);
  const Tensor scratch = Tensor::empty({2, rows}, type);
  HOPGRAD_LAUNCH(Gram, type, .rows = rows, .width = x.get_column_count(), .children = children,
                 .x = x.data(), .gram = gram.data());
  Tensor logits;
  for (int iteration = 1; iteration < iterations; ++iteration) {
    const Tensor agreement = make_empty_like(coefficients);
    HOPGRAD_LAUNCH(Agreement, type, .rows = rows, .children = children, .gram = gram.data(),
                   .coefficients = coefficients.data(), .scratch = scratch.data(),
                   .agreement = agreement.data());
    if (scope == Agreement::all_nodes) {
      HOPGRAD_LAUNCH(BroadcastRows, type, .rows = children, .width = rows,
                     .values = compute_row_sums(agreement).data(), .out = agreement.data());
    }
    logits = logits.defined() ? add(logits, agreement).value() : agreement;
    HOPGRAD_LAUNCH(RoutingSoftmax, type, .rows = rows, .children = children,
                   .logits = logits.data(), .scratch = scratch.data(),
                   .coefficients = coefficients.data());
  }
  return coefficients;
}

Variable squash(const Variable& x) {
  check_common_type("squash", x);
  return compute_mixture("squash", x, {}, x.shape(), true);
}

Variable route(const Variable& children, int iterations, Agreement agreement) {
  return route_children("route", children, iterations, agreement, true);
}

Variable compute_routed_sum(const Variable& children, int iterations, Agreement agreement) {
  return route_children("routed_sum", children, iterations, agreement, false);
}

Variable composed_route(const Variable& children, int iterations, Agreement agreement) {
  return compute_unfused_mixture(children, iterations, agreement, true);
}

}  // namespace hopgrad
