#include "engine/ops/layout.hpp"

#include "engine/launch.hpp"
#include "engine/ops/checks.hpp"
#include "engine/ops/products.hpp"
#include "engine/tape.hpp"

namespace hopgrad {
namespace {

enum Axis { kRows, kColumns };

// A range of rows or of columns of a matrix.
struct AxisRange {
  Axis axis;
  Size first, count;

  Shape get_result_shape(const Shape& matrix) const {
    return axis == kRows ? Shape{count, matrix[kColumns]} : Shape{matrix[kRows], count};
  }
  Size get_offset(const Tensor& matrix) const {
    return axis == kRows ? first * matrix.get_column_count() : first;
  }

  Tensor read_block(const Tensor& matrix) const {
    Tensor part = Tensor::empty(get_result_shape(matrix.shape()), matrix.type());
    HOPGRAD_LAUNCH(CopyBlock, part.type(), .rows = part.get_row_count(),
                   .width = part.get_column_count(), .from = matrix.data(),
                   .from_start = get_offset(matrix), .from_stride = matrix.get_column_count(),
                   .to = part.data(), .to_start = 0, .to_stride = part.get_column_count());
    return part;
  }

  void write_block(const Tensor& part, const Tensor& matrix) const {
    HOPGRAD_LAUNCH(CopyBlock, part.type(), .rows = part.get_row_count(),
                   .width = part.get_column_count(), .from = part.data(), .from_start = 0,
                   .from_stride = part.get_column_count(), .to = matrix.data(),
                   .to_start = get_offset(matrix), .to_stride = matrix.get_column_count());
  }
};

Variable slice_axis(std::string_view op, const Variable& x, AxisRange range) {
  check_common_type(op, x);
  require_matrix(op, x);
  require(
      range.first >= 0 && range.count >= 0 && range.count <= x.shape()[range.axis] - range.first,
      op, "first and count must select a range within shape {}, got {} and {}", x.shape(),
      range.first, range.count);
  if (range.count == x.shape()[range.axis]) return x;
  return Tape::record(op, {x}, range.read_block(x.value()),
                      [range, shape = x.shape()](const Tensor& dy, const InputGradients& inputs) {
                        const Tensor dx = Tensor::zeros(shape, dy.type());
                        range.write_block(dy, dx);
                        inputs.add(0, dx);
                      });
}

Variable concat_axis(std::string_view op, std::span<const Variable> parts, Axis axis) {
  require(!parts.empty(), op, "expected at least one matrix, got 0");
  std::pmr::vector<AxisRange> ranges(get_metadata_resource());
  AxisRange all{axis, 0, 0};
  for (const Variable& part : parts) {
    check_common_type(op, parts[0], part);
    require_matrix(op, part);
    ranges.push_back({axis, all.count, part.shape()[axis]});
    require(part.shape() == ranges.back().get_result_shape(parts[0].shape()), op,
            "matrices must match in the other dimension, got {} and {}", parts[0].shape(),
            part.shape());
    all.count += ranges.back().count;
  }
  const Tensor y = Tensor::empty(all.get_result_shape(parts[0].shape()), parts[0].type());
  for (std::size_t i = 0; i < parts.size(); ++i) ranges[i].write_block(parts[i].value(), y);
  return Tape::record(op, parts, y,
                      [ranges = std::move(ranges)](const Tensor& dy, const InputGradients& inputs) {
                        for (std::size_t i = 0; i < ranges.size(); ++i) {
                          if (inputs.needs_gradient(i)) inputs.add(i, ranges[i].read_block(dy));
                        }
                      });
}

Tensor transpose_tensor(const Tensor& x) {
  Tensor y = Tensor::empty({x.get_column_count(), x.get_row_count()}, x.type());
  HOPGRAD_LAUNCH(Transpose, x.type(), .rows = y.get_row_count(), .width = y.get_column_count(),
                 .x = x.data(), .out = y.data());
  return y;
}

}  // namespace

Variable reshape(const Variable& x, Shape shape) {
  check_common_type("reshape", x);
  return Tape::record("reshape", {x}, x.value().make_reshaped_view(shape),
                      [original = x.shape()](const Tensor& dy, const InputGradients& inputs) {
                        inputs.add(0, dy.make_reshaped_view(original));
                      });
}

Variable transpose(const Variable& matrix) {
  check_common_type("transpose", matrix);
  require_matrix("transpose", matrix);
  return Tape::record(
      "transpose", {matrix}, transpose_tensor(matrix.value()),
      [](const Tensor& dy, const InputGradients& inputs) { inputs.add(0, transpose_tensor(dy)); });
}

Variable gather_rows(const Variable& matrix, std::span<const Index> rows) {
  const TensorType type = check_common_type("gather_rows", matrix);
  require_matrix("gather_rows", matrix);
  return matmul(SparseMatrix::make_row_selector(rows, matrix.get_row_count(), type), matrix);
}

Variable slice_rows(const Variable& matrix, Size first, Size count) {
  return slice_axis("slice_rows", matrix, {kRows, first, count});
}

Variable slice_columns(const Variable& matrix, Size first, Size count) {
  return slice_axis("slice_columns", matrix, {kColumns, first, count});
}

Variable concat_rows(const std::vector<Variable>& matrices) {
  return concat_axis("concat_rows", matrices, kRows);
}

Variable concat_rows(std::initializer_list<Variable> matrices) {
  return concat_axis("concat_rows", matrices, kRows);
}

Variable concat_columns(const std::vector<Variable>& matrices) {
  return concat_axis("concat_columns", matrices, kColumns);
}

}  // namespace hopgrad
