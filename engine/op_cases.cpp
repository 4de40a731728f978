#include "engine/op_cases.hpp"

#include <algorithm>
#include <cmath>

#include "engine/ops.hpp"
#include "engine/tape.hpp"

namespace hopgrad {
namespace {

constexpr Size kHops = 3;
constexpr std::uint64_t kNoiseSeed = 7;
using Inputs = std::vector<Variable>;

// Directed, rectangular, and with an empty row: a symmetric graph would hide a missing transpose.
HopPattern make_irregular_pattern(Size nodes, Device device) {
  Csr hop_lists{.columns = nodes};
  for (Size row = 0; row < nodes - 1; ++row) {
    for (Size hop_list = 0; hop_list < kHops; ++hop_list) {
      for (Size column = 0; column < nodes; ++column) {
        if (row != 1 && (row + 2 * column + row * column) % 5 == hop_list) {
          hop_lists.indices.push_back(Index(column));
        }
      }
      hop_lists.end_row();
    }
  }
  return {hop_lists, kHops, device};
}

class CaseTable {
 public:
  CaseTable(TensorType type, std::uint64_t seed) : type_(type), random_(seed, Stream::data) {}

  // Inputs are uniform in [minimum, 2).
  void add(std::string name, const std::vector<Shape>& shapes, const auto& op,
           double minimum = -2) {
    Inputs inputs;
    for (const Shape& shape : shapes) {
      inputs.push_back(Variable::parameter(random_.uniform(shape, minimum, 2, type_)));
    }
    cases_.push_back({std::move(name), inputs, [op, inputs] { return op(inputs); }});
  }

  std::vector<OpTestCase> take_cases() { return std::move(cases_); }

 private:
  TensorType type_;
  Random random_;
  std::vector<OpTestCase> cases_;
};

void add_elementwise_cases(CaseTable& table, Shape m) {
  constexpr double kPositive = 0.5;
  table.add("add", {m, m}, [](const Inputs& x) { return add(x[0], x[1]); });
  table.add("subtract", {m, m}, [](const Inputs& x) { return subtract(x[0], x[1]); });
  table.add("multiply", {m, m}, [](const Inputs& x) { return multiply(x[0], x[1]); });
  table.add("divide", {m, m}, [](const Inputs& x) { return divide(x[0], x[1]); }, kPositive);
  table.add("scale", {m}, [](const Inputs& x) { return scale(x[0], -1.5); });
  table.add("shift", {m}, [](const Inputs& x) { return add_scalar(x[0], 0.25); });
  table.add("exp", {m}, [](const Inputs& x) { return exp(x[0]); });
  table.add("log", {m}, [](const Inputs& x) { return log(x[0]); }, kPositive);
  table.add("sqrt", {m}, [](const Inputs& x) { return sqrt(x[0]); }, kPositive);
  table.add("relu", {m}, [](const Inputs& x) { return relu(x[0]); });
  table.add("leaky_relu", {m}, [](const Inputs& x) { return leaky_relu(x[0], 0.1); });
  table.add("elu", {m}, [](const Inputs& x) { return elu(x[0]); });
  table.add("sigmoid", {m}, [](const Inputs& x) { return sigmoid(x[0]); });
  table.add("softplus", {m}, [](const Inputs& x) { return softplus(x[0]); });
  table.add("tanh", {m}, [](const Inputs& x) { return tanh(x[0]); });
  table.add("hook", {m}, [](const Inputs& x) { return hook(x[0], std::identity()); });
  table.add("detach", {m}, [](const Inputs& x) { return multiply(x[0], detach(x[0])); });
}

void add_dense_cases(CaseTable& table, CaseSizes sizes, Device device) {
  const Size rows = sizes.rows;
  const Size width = sizes.width;
  const Shape m{rows, width};
  table.add("sum", {m}, [](const Inputs& x) { return sum(x[0]); });
  table.add("mean", {m}, [](const Inputs& x) { return mean(x[0]); });
  table.add("row_sums", {m}, [](const Inputs& x) { return compute_row_sums(x[0]); });
  table.add("column_sums", {m}, [](const Inputs& x) { return column_sums(x[0]); });
  table.add("row_dots", {m, m}, [](const Inputs& x) { return row_dots(x[0], x[1]); });
  table.add("add_bias", {m, {width}}, [](const Inputs& x) { return add_bias(x[0], x[1]); });
  table.add("scale_rows", {m, {rows, 1}}, [](const Inputs& x) { return scale_rows(x[0], x[1]); });
  table.add("unit_rows", {m}, [](const Inputs& x) { return unit_rows(x[0]); });

  const std::vector<Index> row_indices = {2, 0, 2, Index(rows - 1)};
  table.add("reshape", {m}, [=](const Inputs& x) { return reshape(x[0], {width, rows}); });
  table.add("transpose", {m}, [](const Inputs& x) { return transpose(x[0]); });
  table.add("gather_rows", {m}, [=](const Inputs& x) { return gather_rows(x[0], row_indices); });
  table.add("slice_rows", {m}, [=](const Inputs& x) { return slice_rows(x[0], 1, rows - 2); });
  table.add("slice_columns", {{rows, width + 2}},
            [=](const Inputs& x) { return slice_columns(x[0], 1, width); });
  table.add("concat_rows", {m, {2, width}}, [](const Inputs& x) { return concat_rows(x); });
  table.add("concat_columns", {m, {rows, 2}}, [](const Inputs& x) { return concat_columns(x); });

  const auto product = [](const Inputs& x) { return matmul(x[0], x[1]); };
  table.add("matmul", {m, {width, width + 1}}, product);
  table.add("batched_matmul", {{2, rows, width + 2}, {2, width + 2, width}}, product);
  table.add("gram", {m}, [](const Inputs& x) { return gram(x[0]); });

  std::vector<Index> classes(rows);
  for (Size row = 0; row < rows; ++row) classes[row] = Index(row % width);
  const Labels labels(classes, width, device);
  table.add("softmax", {m}, [](const Inputs& x) { return softmax(x[0]); });
  table.add("cross_entropy", {m}, [=](const Inputs& x) { return cross_entropy(x[0], labels); });
  table.add("binary_cross_entropy", {m}, [](const Inputs& x) {
    return binary_cross_entropy(x[0], detach(sigmoid(add_scalar(scale(x[0], 0.5), 0.25))).value());
  });
  table.add("bernoulli", {m}, [=](const Inputs& x) {
    Noise noise(kNoiseSeed, device);
    return multiply(x[0], bernoulli(scale(add_scalar(x[0], 2), 0.25), noise));
  });
  table.add("dropout", {m}, [=](const Inputs& x) {
    Noise noise(kNoiseSeed, device);
    return dropout(x[0], 0.4, noise);
  });
}

void add_sparse_cases(CaseTable& table, const SparsePattern& pattern, Size width) {
  const Shape values{pattern.get_nonzero_count()};
  const Shape by_column{pattern.columns(), width};
  const auto sparse = [=](const Inputs& x) { return SparseVariable(pattern, x[0]); };
  table.add("sparse_matmul", {values, by_column},
            [=](const Inputs& x) { return matmul(sparse(x), x[1]); });
  table.add("sddmm", {{pattern.get_row_count(), width}, by_column},
            [=](const Inputs& x) { return sddmm(pattern, x[0], x[1]).values; });
  table.add("sparse_softmax", {values}, [=](const Inputs& x) { return softmax(sparse(x)).values; });
  table.add("sparse_dropout", {values}, [=](const Inputs& x) {
    Noise noise(kNoiseSeed, pattern.device());
    return dropout(sparse(x), 0.4, noise).values;
  });
  table.add("pair_dropout", {values}, [=](const Inputs& x) {
    Noise noise(kNoiseSeed, pattern.device());
    return pair_dropout(sparse(x), {0.4, noise}, 1).values;
  });
}

void add_attention_cases(CaseTable& table, const std::string& name, decltype(&attention) op,
                         const HopPattern& pattern, CaseSizes sizes) {
  const Shape vectors{sizes.heads, sizes.width};
  const std::vector<Shape> shapes = {{pattern.columns(), vectors.size()}, vectors, vectors};
  // Smaller vectors for wider heads keep the scores moderate, as Glorot's initialisation does.
  const double gain = 1 / std::sqrt(double(sizes.width));
  for (const double rate : {0.0, 0.4}) {
    table.add(rate > 0 ? name + "_with_dropout" : name, shapes, [=](const Inputs& x) {
      Noise noise(kNoiseSeed, pattern.device());
      return op(x[0], scale(x[1], gain), scale(x[2], gain), pattern, {rate, noise});
    });
  }
}

void add_routing_cases(CaseTable& table, const std::string& name, decltype(&route) op,
                       CaseSizes sizes) {
  const Shape children{kHops, sizes.rows, sizes.width};
  table.add(name, {children}, [=](const Inputs& x) { return op(x[0], 3, Agreement::per_node); });
  // Summed agreement saturates unless the children are small.
  const double gain = 1 / std::sqrt(double(sizes.rows));
  table.add(name + "_all_nodes", {children},
            [=](const Inputs& x) { return op(scale(x[0], gain), 3, Agreement::all_nodes); });
}

}  // namespace

std::vector<OpTestCase> op_cases(CaseSizes sizes, TensorType type, std::uint64_t seed) {
  const HopPattern pattern = make_irregular_pattern(sizes.rows, type.device);
  CaseTable table(type, seed);
  add_elementwise_cases(table, {sizes.rows, sizes.width});
  add_dense_cases(table, sizes, type.device);
  add_sparse_cases(table, pattern.mask(kHops - 1), sizes.width);
  add_attention_cases(table, "attention", attention, pattern, sizes);
  add_attention_cases(table, "composed_attention", composed_attention, pattern, sizes);
  table.add("squash", {{sizes.rows, sizes.width}}, [](const Inputs& x) { return squash(x[0]); });
  add_routing_cases(table, "route", route, sizes);
  add_routing_cases(table, "routed_sum", compute_routed_sum, sizes);
  add_routing_cases(table, "composed_route", composed_route, sizes);
  return table.take_cases();
}

OpResult evaluate(const OpTestCase& example) {
  Tape tape;
  const Variable result = example.run();
  std::vector<double> weights(result.size());
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = std::cos(double(i));
  tape.backward(sum(multiply(result, Tensor::from(weights, result.shape(), result.type()))));
  OpResult outputs = {result.value().to_vector()};
  for (const Variable& input : example.inputs) {
    outputs.push_back(input.gradient().to_vector());
    input.clear_gradient();
  }
  return outputs;
}

double snap_attention_input(std::size_t input, Size head_column, double value) {
  const bool is_odd = input == 0 || (input == 1 && head_column == 0);
  return (2 * std::floor(32 * value) + (is_odd ? 1 : 0)) / 64;
}

double distance(const std::vector<double>& actual, const std::vector<double>& expected) {
  if (actual.size() != expected.size()) return INFINITY;
  double difference = 0;
  double magnitude = 1;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i] - expected[i])) return INFINITY;
    difference = std::max(difference, std::abs(actual[i] - expected[i]));
    magnitude = std::max(magnitude, std::abs(expected[i]));
  }
  return difference / magnitude;
}

}  // namespace hopgrad
