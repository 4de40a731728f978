#include <cmath>

#include "engine/gradcheck.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/expected.hpp"

namespace hopgrad::test {
namespace {

// Rows: {0, 2}, {}, {1}.
const Csr kMatrixWithEmptyRow{3, {0, 2, 2, 3}, {0, 2, 1}};

OpResult evaluate_on(const Variable& x, const std::function<Variable(const Variable&)>& op) {
  return evaluate({"", {x}, [&] { return op(x); }});
}

bool has_nan(const Numbers& values) {
  return std::any_of(values.begin(), values.end(), [](double x) { return std::isnan(x); });
}

}  // namespace

TEST_CASE("every op passes a float64 gradient check") {
  for (const CaseSizes sizes : {CaseSizes{}, CaseSizes{4, 1, 1}, CaseSizes{9, 5, 3}}) {
    for (const OpTestCase& example : op_cases(sizes, kFloat64, sizes.rows)) {
      CAPTURE(example.name);
      CHECK(gradcheck(example.run, example.inputs).error <= GradientCheck::kTolerance);
    }
  }
}

TEST_CASE("every op matches PyTorch") {
  const nlohmann::json expected = read_expected("ops");
  const auto check_all = [&](TensorType type, double tolerance) {
    for (const OpTestCase& example : op_cases({}, type)) {
      CAPTURE(example.name);
      check_against(expected.at(example.name), example, tolerance);
    }
  };
  check_all(kFloat64, 1e-10);
  on_every_back_end([&](TensorType type) { check_all(type, 1e-5); });
}

TEST_CASE("a NaN in any input reaches the output of every op") {
  on_every_back_end([](TensorType type) {
    for (const OpTestCase& example : op_cases({.rows = 7, .width = 19}, type)) {
      CAPTURE(example.name);
      for (const Variable& input : example.inputs) {
        const Tensor original = input.value().clone();
        Numbers values_with_nan = get_values(input);
        values_with_nan[std::min(2 * input.get_column_count() + 1, input.size() / 2)] =
            NAN;  // every case reads its third row
        input.value().copy_from(Tensor::from(values_with_nan, input.shape(), type));
        CHECK(has_nan(get_values(example.run())));
        input.value().copy_from(original);
      }
    }
  });
}

TEST_CASE("logits of 1000 give finite, exact results") {
  on_every_back_end([](TensorType type) {
    const Variable x = parameter({1000, -1000, -1000, -1000}, {2, 2}, type);
    const Labels labels({1, 0}, 2, type.device);
    check_close(evaluate_on(x, [&](const Variable& y) { return cross_entropy(y, labels); }),
                {{(2000 + std::log(2)) / 2}, {0.5, -0.5, -0.25, 0.25}}, 1e-7);
    CHECK(get_values(softmax(x)) == Numbers{1, 0, 0.5, 0.5});
    for (const auto op : {sigmoid, tanh, elu, squash}) {
      for (const Numbers& part : evaluate_on(x, op)) CHECK(is_all_finite(part));
    }
  });
}

TEST_CASE("an empty row in softmax and a zero row in squash stay finite") {
  on_every_back_end([](TensorType type) {
    const OpResult sparse = evaluate_on(parameter({1, 1, 5}, {3}, type), [&](const Variable& x) {
      return softmax(SparseVariable(SparsePattern(kMatrixWithEmptyRow, type.device), x)).values;
    });
    CHECK(sparse[0] == Numbers{0.5, 0.5, 1});
    CHECK(is_all_finite(sparse[1]));

    check_close(evaluate_on(parameter({0, 0}, {1, 2}, type), squash), {{0, 0}, {0, 0}}, 1e-5);
    check_close(evaluate_on(parameter({0, 0, 0, 0}, {2, 1, 2}, type),
                            [](const Variable& x) { return route(x, 3); }),
                {{0, 0}, {0, 0, 0, 0}}, 1e-5);
  });
}

TEST_CASE("attention matches float64 for extreme scores") {
  const auto outputs = [](TensorType type, double target_scale, double source_scale) {
    const HopPattern pattern({4, {0, 2, 3, 4, 6, 8, 8}, {0, 1, 3, 1, 0, 2, 2, 3}}, 2, type.device);
    const std::vector inputs = {parameter({1, -1, 0.5, 0.25, -1, 0.75, 0.875, 1}, {4, 2}, type),
                                parameter({target_scale, -target_scale}, {2, 1}, type),
                                parameter({source_scale, source_scale}, {2, 1}, type)};
    return evaluate(
        {"", inputs, [&] { return attention(inputs[0], inputs[1], inputs[2], pattern); }});
  };
  on_every_back_end([&](TensorType type) {
    for (const double target : {0.25, 30.0, 900.0, 1e4}) {
      for (const double source : {1.0, 39.0, 45.0, 300.0}) {
        CAPTURE(target);
        CAPTURE(source);
        check_close(outputs(type, target, source), outputs(kFloat64, target, source), 5e-3);
      }
    }
  });
}

TEST_CASE("make_constant caches the transposed values only for its own tensor") {
  on_every_back_end([](TensorType type) {
    const auto compute_column_sums = [&](const SparseVariable& matrix) {
      const Variable x = Variable::parameter(Tensor::full({3, 1}, 1, type));
      Tape tape;
      tape.backward(sum(matmul(matrix, x)));
      return x.gradient().to_vector();
    };
    const SparseMatrix fixed =
        SparseMatrix::make_constant(kMatrixWithEmptyRow, Tensor::from({2, 3, 5}, {3}, type));
    CHECK(compute_column_sums(fixed) == Numbers{2, 5, 3});
    CHECK(compute_column_sums(fixed) == Numbers{2, 5, 3});
    const Tensor others = Tensor::from({7, 8, 9}, {3}, type);
    CHECK(compute_column_sums({fixed.pattern, others}) == Numbers{7, 9, 8});
    fixed.values.copy_from(others);  // as an optimiser would
    CHECK(compute_column_sums({fixed.pattern, Variable::parameter(fixed.values)}) ==
          Numbers{7, 9, 8});
  });
}

TEST_CASE("ops accept matrices without rows") {
  on_every_back_end([](TensorType type) {
    const Variable none = parameter({}, {0, 3}, type);
    const Variable weight = parameter({1, 2, 3, 4, 5, 6}, {3, 2}, type);
    const OpResult outputs = evaluate(
        {"", {weight}, [&] { return column_sums(squash(softmax(elu(matmul(none, weight))))); }});
    CHECK(outputs == OpResult{{0, 0}, Numbers(6)});
  });
}

TEST_CASE("an invalid argument's error names the op and the shapes") {
  const Variable a = Tensor::zeros({2, 3});
  const Variable b = Tensor::zeros({4, 5});
  const std::vector<Index> out_of_range = {2};
  Noise noise(0);
  CHECK_ERROR(matmul(a, b), "[..., m, k] and [..., k, n], got [2, 3] and [4, 5]");
  CHECK_ERROR(matmul(SparseMatrix::from(kMatrixWithEmptyRow), b),
              "sparse_matmul: b must have shape [3, n], got [4, 5]");
  CHECK_ERROR(sddmm(SparsePattern(kMatrixWithEmptyRow), a, a),
              "sddmm: a and b must have shapes [3, k]");
  CHECK_ERROR(add(a, b), "add: inputs must have the same shape, got [2, 3] and [4, 5]");
  CHECK_ERROR(add(a, Tensor::zeros({2, 3}, kFloat64)), "add: inputs must have the same dtype");
  CHECK_ERROR(relu(Variable()), "relu: inputs must be floating-point, got an undefined tensor");
  CHECK_ERROR(add_bias(a, b), "add_bias: bias must have shape [3], got [4, 5]");
  CHECK_ERROR(scale_rows(a, b), "scale_rows: factors must have shape [2, 1], got [4, 5]");
  CHECK_ERROR(reshape(a, {5}), "reshape: shape must have 6 elements, like [2, 3], got [5]");
  CHECK_ERROR(gather_rows(a, out_of_range), "gather_rows: rows must be in [0, 2), got 2");
  CHECK_ERROR(slice_columns(a, 2, 2), "slice_columns: first and count must select a range");
  CHECK_ERROR(concat_rows({a, b}), "concat_rows: matrices must match in the other dimension");
  CHECK_ERROR(dropout(a, 1, noise), "dropout: rate must be in [0, 1), got 1");
  CHECK_ERROR(route(a, 3), "route: children must have shape [children, rows, width], got [2, 3]");
  CHECK_ERROR(attention(a, b, b, HopPattern(kMatrixWithEmptyRow, 1)), "must have shape [3, 20]");
  CHECK_ERROR(Labels({3}, 3), "each label must be in [0, 3), got 3");
  CHECK_ERROR(cross_entropy(a, Labels({0}, 3)), "logits must have shape [1, 3], got [2, 3]");
}

}  // namespace hopgrad::test
