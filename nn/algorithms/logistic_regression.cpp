// The loss's curvature is never above X'X / 4 + I / c. In coordinates where that bound is the
// identity, Nesterov's method needs no step size, and all targets share each matrix product.
#include "nn/algorithms/logistic_regression.hpp"

#include <cmath>

#include "engine/ops.hpp"
#include "nn/algorithms/pca.hpp"

namespace hopgrad {
namespace {

constexpr int kMaxIterations = 500;
constexpr double kTolerance = 1e-4;  // of the squared gradient, for each target

// `penalties` has the L2 weight of each feature.
Variable minimise_loss(const Variable& x, const Tensor& targets, const Tensor& penalties) {
  const Variable x_transposed = transpose(x);
  Variable weights = Tensor::zeros({x.get_column_count(), targets.get_column_count()}, x.type());
  Variable lookahead = weights;
  for (int iteration = 0, since_restart = 0; iteration < kMaxIterations;
       ++iteration, ++since_restart) {
    const Variable errors = subtract(sigmoid(matmul(x, lookahead)), targets);
    const Variable gradient = add(matmul(x_transposed, errors), scale_rows(lookahead, penalties));
    const Variable next = subtract(lookahead, gradient);
    const Variable update = subtract(next, weights);
    weights = next;
    if (sum(multiply(gradient, gradient)).value().item() <
        kTolerance * double(targets.get_column_count())) {
      break;
    }
    if (sum(multiply(gradient, update)).value().item() > 0) since_restart = 0;  // adaptive restart
    lookahead = add(weights, scale(update, since_restart / (since_restart + 3.0)));
  }
  return weights;
}

}  // namespace

LogisticRegression::LogisticRegression(const Tensor& x, const Tensor& targets, double c) {
  const Size rows = x.get_row_count();
  const Size features = x.get_column_count();
  const Variable centred = centre_columns(x);
  const Pca axes(centred);
  std::vector<double> scales(features);
  std::vector<double> penalties(features + 1);
  for (Size axis = 0; axis < features; ++axis) {
    scales[axis] = 1 / std::sqrt(axes.get_eigenvalue(axis) / 4 + 1 / c);
    penalties[axis] = scales[axis] * scales[axis] / c;
  }
  const Variable basis = transpose(scale_rows(transpose(axes.get_basis(features, 0)),
                                              Tensor::from(scales, {features, 1}, x.type())));
  const double intercept_scale = 2 / std::sqrt(double(rows));
  const Variable solution = minimise_loss(
      concat_columns({matmul(centred, basis), Tensor::full({rows, 1}, intercept_scale, x.type())}),
      targets, Tensor::from(penalties, {features + 1, 1}, x.type()));

  weights_ = matmul(basis, slice_rows(solution, 0, features)).value();
  const Variable means = reshape(scale(column_sums(x), 1 / double(rows)), {1, features});
  intercepts_ =
      subtract(scale(slice_rows(solution, features, 1), intercept_scale), matmul(means, weights_))
          .value()
          .make_reshaped_view({targets.get_column_count()});
}

Tensor LogisticRegression::logits(const Tensor& x) const {
  return add_bias(matmul(x, weights_), intercepts_).value();
}

}  // namespace hopgrad
