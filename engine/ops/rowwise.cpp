#include "engine/ops/rowwise.hpp"

#include "engine/launch.hpp"
#include "engine/ops/checks.hpp"
#include "engine/ops/elementwise.hpp"
#include "engine/tape.hpp"

namespace hopgrad {
namespace {

Tensor sum_rows(Tensor x) {
  do {
    const Size blocks = kernels::RowSum<float>::count_blocks(x.get_column_count());
    const Tensor sums = Tensor::empty(x.shape().replace_width(blocks), x.type());
    HOPGRAD_LAUNCH(RowSum, x.type(), .rows = x.get_row_count(), .width = x.get_column_count(),
                   .x = x.data(), .out = sums.data());
    x = sums;
  } while (x.get_column_count() > 1);
  return x;
}

Tensor sum_columns(Tensor x) {
  do {
    const Size blocks = kernels::ColumnSum<float>::count_blocks(x.get_row_count());
    const Tensor sums = Tensor::empty({blocks, x.get_column_count()}, x.type());
    HOPGRAD_LAUNCH(ColumnSum, x.type(), .rows = x.get_row_count(), .width = x.get_column_count(),
                   .x = x.data(), .out = sums.data());
    x = sums;
  } while (x.get_row_count() > 1);
  return x.make_reshaped_view({x.get_column_count()});
}

// Repeats each value `width` times.
Tensor broadcast_rows(const Tensor& values, Shape shape, Size width) {
  Tensor out = Tensor::empty(shape, values.type());
  HOPGRAD_LAUNCH(BroadcastRows, out.type(), .rows = values.size(), .width = width,
                 .values = values.data(), .out = out.data());
  return out;
}

Tensor compute_row_dots(const Tensor& a, const Tensor& b) {
  Tensor out = Tensor::empty(a.shape().replace_width(1), a.type());
  HOPGRAD_LAUNCH(RowDots, a.type(), .rows = a.get_row_count(), .width = a.get_column_count(),
                 .a = a.data(), .b = b.data(), .out = out.data());
  return out;
}

Tensor multiply_by_factors(const Tensor& x, const Tensor& factors) {
  Tensor out = make_empty_like(x);
  HOPGRAD_LAUNCH(ScaleRows, x.type(), .rows = x.get_row_count(), .width = x.get_column_count(),
                 .x = x.data(), .factors = factors.data(), .out = out.data());
  return out;
}

}  // namespace

Variable sum(const Variable& x) {
  check_common_type("sum", x);
  const Tensor y = sum_rows(x.value().make_reshaped_view({x.size()})).make_reshaped_view({});
  return Tape::record("sum", {x}, y,
                      [shape = x.shape()](const Tensor& dy, const InputGradients& inputs) {
                        inputs.add(0, broadcast_rows(dy, shape, shape.size()));
                      });
}

Variable mean(const Variable& x) {
  check_common_type("mean", x);
  require(x.size() > 0, "mean", "x must have at least one element, got shape {}", x.shape());
  return scale(sum(x), 1 / double(x.size()));
}

Variable compute_row_sums(const Variable& x) {
  check_common_type("row_sums", x);
  require(x.shape().rank() > 0, "row_sums", "x must have at least one dimension, got a scalar");
  const Tensor y = sum_rows(x.value());
  return Tape::record("row_sums", {x}, y,
                      [shape = x.shape()](const Tensor& dy, const InputGradients& inputs) {
                        inputs.add(0, broadcast_rows(dy, shape, shape.get_column_count()));
                      });
}

Variable column_sums(const Variable& x) {
  check_common_type("column_sums", x);
  const Tensor y = sum_columns(x.value());
  const Shape shape = x.shape();
  return Tape::record("column_sums", {x}, y, [=](const Tensor& dy, const InputGradients& inputs) {
    const Tensor dx = Tensor::empty(shape, dy.type());
    // A source stride of zero repeats the one row.
    HOPGRAD_LAUNCH(CopyBlock, dx.type(), .rows = dx.get_row_count(), .width = dx.get_column_count(),
                   .from = dy.data(), .from_start = 0, .from_stride = 0, .to = dx.data(),
                   .to_start = 0, .to_stride = dx.get_column_count());
    inputs.add(0, dx);
  });
}

Variable row_dots(const Variable& a, const Variable& b) {
  check_common_type("row_dots", a, b);
  require_same_shape("row_dots", a, b);
  const Tensor y = compute_row_dots(a.value(), b.value());
  return Tape::record(
      "row_dots", {a, b}, y,
      [left = a.value(), right = b.value()](const Tensor& dy, const InputGradients& inputs) {
        if (inputs.needs_gradient(0)) inputs.add(0, multiply_by_factors(right, dy));
        if (inputs.needs_gradient(1)) inputs.add(1, multiply_by_factors(left, dy));
      });
}

Variable add_bias(const Variable& x, const Variable& bias) {
  const TensorType type = check_common_type("add_bias", x, bias);
  require(bias.shape() == Shape{x.get_column_count()}, "add_bias",
          "bias must have shape [{}], got {}", x.get_column_count(), bias.shape());
  const Tensor y = make_empty_like(x.value());
  HOPGRAD_LAUNCH(AddBias, type, .rows = x.get_row_count(), .width = x.get_column_count(),
                 .x = x.data(), .bias = bias.data(), .out = y.data());
  return Tape::record("add_bias", {x, bias}, y, [](const Tensor& dy, const InputGradients& inputs) {
    inputs.add(0, dy);
    if (inputs.needs_gradient(1)) inputs.add(1, sum_columns(dy));
  });
}

Variable scale_rows(const Variable& x, const Variable& factors) {
  check_common_type("scale_rows", x, factors);
  require(factors.shape() == x.shape().replace_width(1), "scale_rows",
          "factors must have shape {}, got {}", x.shape().replace_width(1), factors.shape());
  const Tensor y = multiply_by_factors(x.value(), factors.value());
  return Tape::record(
      "scale_rows", {x, factors}, y,
      [rows = x.value(), scales = factors.value()](const Tensor& dy, const InputGradients& inputs) {
        if (inputs.needs_gradient(0)) inputs.add(0, multiply_by_factors(dy, scales));
        if (inputs.needs_gradient(1)) inputs.add(1, compute_row_dots(dy, rows));
      });
}

Variable unit_rows(const Variable& x) {
  const TensorType type = check_common_type("unit_rows", x);
  const Tensor y = make_empty_like(x.value());
  const Tensor inverse_lengths = Tensor::empty({x.get_row_count()}, type);
  HOPGRAD_LAUNCH(UnitRows, type, .rows = x.get_row_count(), .width = x.get_column_count(),
                 .x = x.data(), .out = y.data(), .inverse_lengths = inverse_lengths.data());
  return Tape::record("unit_rows", {x}, y, [=](const Tensor& dy, const InputGradients& inputs) {
    const Tensor dx = make_empty_like(y);
    HOPGRAD_LAUNCH(UnitRowsBackward, y.type(), .rows = y.get_row_count(),
                   .width = y.get_column_count(), .out = y.data(),
                   .inverse_lengths = inverse_lengths.data(), .dout = dy.data(), .dx = dx.data());
    inputs.add(0, dx);
  });
}

}  // namespace hopgrad
