#include "engine/ops/products.hpp"

#include "engine/launch.hpp"
#include "engine/ops/checks.hpp"
#include "engine/ops/elementwise.hpp"
#include "engine/ops/layout.hpp"
#include "engine/tape.hpp"

namespace hopgrad {
namespace {

// A matrix or a batch of matrices, optionally transposed.
struct Operand {
  const Tensor& tensor;
  bool transposed = false;

  Size get_dimension(int from_end) const {
    return tensor.shape()[tensor.shape().rank() - from_end];
  }
  Size get_row_count() const { return get_dimension(transposed ? 1 : 2); }
  Size get_column_count() const { return get_dimension(transposed ? 2 : 1); }
};

Operand make_transposed(const Tensor& tensor) { return {tensor, true}; }

Tensor compute_gemm(Operand a, Operand b) {
  const bool batched = a.tensor.shape().rank() == 3;
  const Size batches = batched ? a.get_dimension(3) : 1;
  Tensor out = Tensor::empty(batched ? Shape{batches, a.get_row_count(), b.get_column_count()}
                                     : Shape{a.get_row_count(), b.get_column_count()},
                             a.tensor.type());
  HOPGRAD_LAUNCH(Gemm, out.type(), .batches = batches, .rows = a.get_row_count(),
                 .depth = a.get_column_count(), .width = b.get_column_count(), .a = a.tensor.data(),
                 .a_transposed = a.transposed, .b = b.tensor.data(), .b_transposed = b.transposed,
                 .out = out.data());
  return out;
}

kernels::Pattern make_kernel_pattern(const SparsePattern::Arrays& pattern) {
  return {.rows = pattern.offsets.size() - 1,
          .columns = pattern.columns,
          .entries = pattern.indices.size(),
          .offsets = pattern.offsets.data(),
          .indices = pattern.indices.data(),
          .cache = &pattern.cache};
}

Tensor compute_spmm(const SparsePattern::Arrays& pattern, const Tensor& values, const Tensor& dense,
                    const Tensor& order = {}) {
  Tensor out = Tensor::empty({pattern.offsets.size() - 1, dense.get_column_count()}, dense.type());
  HOPGRAD_LAUNCH(Spmm, out.type(), .pattern = make_kernel_pattern(pattern),
                 .width = out.get_column_count(), .order = order.data(), .values = values.data(),
                 .dense = dense.data(), .out = out.data());
  return out;
}

Tensor compute_transposed_spmm(const SparsePattern& pattern, const Tensor& values,
                               const Tensor& dense, bool is_learned) {
  const SparsePattern::Arrays& transposed = pattern.get_transpose();
  const Tensor cached = is_learned ? Tensor() : pattern.get_transposed_values(values);
  return cached.defined() ? compute_spmm(transposed, cached, dense)
                          : compute_spmm(transposed, values, dense, transposed.order);
}

Tensor compute_sampled_product(const SparsePattern& pattern, const Tensor& a, const Tensor& b) {
  Tensor values = Tensor::empty({pattern.get_nonzero_count()}, a.type());
  HOPGRAD_LAUNCH(Sddmm, a.type(), .pattern = make_kernel_pattern(pattern.get_arrays()),
                 .width = a.get_column_count(), .a = a.data(), .b = b.data(),
                 .values = values.data());
  return values;
}

}  // namespace

Variable matmul(const Variable& a, const Variable& b) {
  check_common_type("matmul", a, b);
  const int rank = a.shape().rank();
  require(rank >= 2 && b.shape().rank() == rank && a.get_column_count() == b.shape()[rank - 2] &&
              (rank == 2 || a.shape()[0] == b.shape()[0]),
          "matmul", "a and b must have shapes [..., m, k] and [..., k, n], got {} and {}",
          a.shape(), b.shape());
  const Tensor y = compute_gemm({a.value()}, {b.value()});
  return Tape::record(
      "matmul", {a, b}, y,
      [left = a.value(), right = b.value()](const Tensor& dy, const InputGradients& inputs) {
        if (inputs.needs_gradient(0)) inputs.add(0, compute_gemm({dy}, make_transposed(right)));
        if (inputs.needs_gradient(1)) inputs.add(1, compute_gemm(make_transposed(left), {dy}));
      });
}

Tensor matmul_transposed(const Tensor& a, const Tensor& b) {
  check_common_type("matmul_transposed", Variable(a), Variable(b));
  require(a.shape().rank() == 2 && b.shape() == Shape{b.get_row_count(), a.get_column_count()},
          "matmul_transposed", "a and b must have shapes [m, k] and [n, k], got {} and {}",
          a.shape(), b.shape());
  return compute_gemm({a}, make_transposed(b));
}

Variable gram(const Variable& x) {
  check_common_type("gram", x);
  require_matrix("gram", x);
  return Tape::record("gram", {x}, compute_gemm(make_transposed(x.value()), {x.value()}),
                      [rows = x.value()](const Tensor& dy, const InputGradients& inputs) {
                        inputs.add(0, compute_gemm({rows}, {add(dy, transpose(dy)).value()}));
                      });
}

Variable matmul(const SparseVariable& a, const Variable& b) {
  check_common_type("sparse_matmul", a.values, b);
  require(b.shape().rank() == 2 && b.get_row_count() == a.pattern.columns(), "sparse_matmul",
          "b must have shape [{}, n], got {}", a.pattern.columns(), b.shape());
  if (a.pattern.is_dense()) {
    return matmul(reshape(a.values, {a.pattern.get_row_count(), b.get_row_count()}), b);
  }
  const Tensor y = compute_spmm(a.pattern.get_arrays(), a.values.value(), b.value());
  // Saved only if needed, or a random walk would retain the features of every step.
  const Tensor dense = a.values.requires_gradient() ? b.value() : Tensor();
  const auto backward = [pattern = a.pattern, values = a.values.value(), dense](
                            const Tensor& dy, const InputGradients& inputs) {
    const bool is_learned = inputs.needs_gradient(0);
    if (is_learned) inputs.add(0, compute_sampled_product(pattern, dy, dense));
    if (!inputs.needs_gradient(1)) return;
    inputs.add(1, compute_transposed_spmm(pattern, values, dy, is_learned));
  };
  return Tape::record("sparse_matmul", {a.values, b}, y, backward);
}

SparseVariable sddmm(const SparsePattern& pattern, const Variable& a, const Variable& b) {
  require_device("sddmm", "pattern", pattern.device(), check_common_type("sddmm", a, b));
  require(a.shape() == Shape{pattern.get_row_count(), a.get_column_count()} &&
              b.shape() == Shape{pattern.columns(), a.get_column_count()},
          "sddmm", "a and b must have shapes [{}, k] and [{}, k], got {} and {}",
          pattern.get_row_count(), pattern.columns(), a.shape(), b.shape());
  const Tensor y = compute_sampled_product(pattern, a.value(), b.value());
  const auto backward = [pattern, left = a.value(), right = b.value()](
                            const Tensor& dy, const InputGradients& inputs) {
    if (inputs.needs_gradient(0)) inputs.add(0, compute_spmm(pattern.get_arrays(), dy, right));
    if (inputs.needs_gradient(1)) inputs.add(1, compute_transposed_spmm(pattern, dy, left, true));
  };
  return {pattern, Tape::record("sddmm", {a, b}, y, backward)};
}

}  // namespace hopgrad
