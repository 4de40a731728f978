#include "tools/microbench/kernel_cases.hpp"

#include <cmath>

#include "engine/launch.hpp"
#include "engine/op_cases.hpp"
#include "engine/ops.hpp"

namespace hopgrad::microbench {
namespace {

using Cases = std::vector<KernelCase>;

Work make_work(double element_count, double flops = 0) {
  return {sizeof(float) * element_count, flops};
}

KernelCase& add_case(Cases& cases, const char* name, std::vector<Shape> inputs, Work forward,
                     Work backward, Op op) {
  return cases.emplace_back(name, std::move(inputs), std::move(op), forward, backward);
}

void add_streaming_cases(Cases& cases, Shape m, Device device) {
  const auto move_tensors = [&](double count) { return make_work(count * double(m.size())); };
  const auto add_unary = [&](const char* name, double backward, double minimum,
                             Variable (*op)(const Variable&)) {
    const Op run = [=](const Inputs& x) { return op(x[0]); };
    add_case(cases, name, {m}, move_tensors(2), move_tensors(backward), run).minimum = minimum;
  };
  add_unary("relu", 3, -1, relu);
  add_unary("leaky_relu", 3, -1, [](const Variable& x) { return leaky_relu(x); });
  add_unary("elu", 3, -1, elu);
  add_unary("sigmoid", 3, -1, sigmoid);
  add_unary("softplus", 3, -1, softplus);
  add_unary("tanh", 3, -1, tanh);
  add_unary("exp", 3, -1, exp);
  add_unary("log", 3, 0.1, log);
  add_unary("sqrt", 3, 0.1, sqrt);
  const auto add_binary = [&](const char* name, double backward, decltype(&subtract) op) {
    const Op run = [=](const Inputs& x) { return op(x[0], x[1]); };
    add_case(cases, name, {m, m}, move_tensors(3), move_tensors(backward), run).minimum = 0.1;
  };
  add_binary("add", 0, add);
  add_binary("subtract", 2, subtract);
  add_binary("multiply", 6, multiply);
  add_binary("divide", 8, divide);
  add_unary("scale", 2, -1, [](const Variable& x) { return scale(x, 3); });
  add_unary("shift", 0, -1, [](const Variable& x) { return add_scalar(x, 3); });
  add_case(cases, "dropout", {m}, move_tensors(2), move_tensors(2), [=](const Inputs& x) {
    Noise noise(0, device);
    return dropout(x[0], 0.5, noise);
  });
  add_case(cases, "bernoulli", {m}, move_tensors(2), {}, [=](const Inputs& x) {
    Noise noise(0, device);
    return bernoulli(x[0], noise);
  }).minimum = 0;

  add_case(cases, "sgd", {m, m, m}, move_tensors(5), {}, [](const Inputs& x) {
    HOPGRAD_LAUNCH(SgdUpdate, x[0].type(), .count = x[0].size(), .rate = T(1e-3), .decay = T(1e-3),
                   .momentum = T(0.9), .gradient = x[0].data(), .velocity = x[1].data(),
                   .weight = x[2].data());
    return x[2].value();
  });
  add_case(cases, "adam", {m, m, m, m, {3}}, move_tensors(7), {}, [](const Inputs& x) {
    HOPGRAD_LAUNCH(AdamUpdate, x[0].type(), .count = x[0].size(), .rate = T(1e-3), .decay = T(1e-3),
                   .mean_rate = T(0.1), .square_rate = T(1e-3), .epsilon = T(1e-8),
                   .corrections = x[4].data(), .gradient = x[0].data(), .mean = x[1].data(),
                   .square = x[2].data(), .weight = x[3].data());
    return x[3].value();
  }).minimum = 0.1;
}

Variable compute_unfused_squash(const Inputs& x) {
  const Variable squared = row_dots(x[0], x[0]);
  return scale_rows(
      x[0], divide(sqrt(add_scalar(squared, kernels::kSquashEpsilon)), add_scalar(squared, 1)));
}

void add_rowwise_cases(Cases& cases, Shape m, Device device) {
  const auto n = double(m.size());
  const Size rows = m.get_row_count();
  const Size width = m.get_column_count();
  const auto add_unary = [&](const char* name, double forward, double backward,
                             Variable (*op)(const Variable&)) {
    add_case(cases, name, {m}, make_work(forward * n), make_work(backward * n),
             [=](const Inputs& x) { return op(x[0]); });
  };
  add_unary("sum", 1, 1, sum);
  add_unary("row_sums", 1, 1, compute_row_sums);
  add_unary("column_sums", 1, 1, column_sums);
  add_unary("unit_rows", 2, 3, unit_rows);
  add_unary("transpose", 2, 2, transpose);
  add_unary("softmax", 2, 3, softmax);
  add_unary("squash", 2, 3, squash);
  cases.back().unfused = compute_unfused_squash;
  add_case(cases, "row_dots", {m, m}, make_work(2 * n, 2 * n), make_work(4 * n),
           [](const Inputs& x) { return row_dots(x[0], x[1]); });
  add_case(cases, "add_bias", {m, {width}}, make_work(2 * n), make_work(n),
           [](const Inputs& x) { return add_bias(x[0], x[1]); });
  add_case(cases, "scale_rows", {m, {rows, 1}}, make_work(2 * n), make_work(4 * n),
           [](const Inputs& x) { return scale_rows(x[0], x[1]); });
  add_case(cases, "concat_columns", {m, m}, make_work(4 * n), make_work(4 * n),
           [](const Inputs& x) { return concat_columns(x); });
  const Labels labels(std::vector<Index>(rows), width, device);
  add_case(cases, "cross_entropy", {m}, make_work(2 * n), make_work(2 * n),
           [=](const Inputs& x) { return cross_entropy(x[0], labels); });
  add_case(cases, "route", {{3, rows, width}}, make_work(7 * n, 18 * n), make_work(5 * n),
           [](const Inputs& x) { return route(x[0], 3); });
  cases.back().unfused = [](const Inputs& x) { return composed_route(x[0], 3); };
  const double flops = 2 * n * double(width);
  add_case(cases, "matmul", {m, {width, width}}, make_work(2 * n, flops),
           make_work(4 * n, 2 * flops), [](const Inputs& x) { return matmul(x[0], x[1]); });
}

void add_sparse_cases(Cases& cases, const HopPattern& hops, Shape m, Size heads) {
  const SparsePattern& pattern = hops.mask(hops.get_hop_count() - 1);
  const auto n = double(m.size());
  const auto width = double(m.get_column_count());
  const auto entries = double(pattern.get_nonzero_count());
  const Shape values{pattern.get_nonzero_count()};
  const Work product = make_work(entries * width + 2 * entries + n, 2 * entries * width);
  // As in a model, the matrix is a constant.
  const SparseMatrix matrix = SparseMatrix::make_constant(
      pattern.to_host(), Random(0, Stream::data).uniform(values, 0, 1, {.device = hops.device()}));
  add_case(cases, "sparse_matmul", {m}, product, product,
           [=](const Inputs& x) { return matmul(matrix, x[0]); });
  add_case(cases, "sddmm", {m, m}, product, {2 * product.bytes, 2 * product.flops},
           [=](const Inputs& x) { return sddmm(pattern, x[0], x[1]).values; });
  add_case(cases, "sparse_softmax", {values}, make_work(2 * entries), make_work(3 * entries),
           [=](const Inputs& x) { return softmax(SparseVariable(pattern, x[0])).values; });
  const Work masking = make_work(3 * entries);
  add_case(cases, "pair_dropout", {values}, masking, masking, [=](const Inputs& x) {
    Noise noise(0, hops.device());
    return pair_dropout({pattern, x[0]}, {0.5, noise}, 0).values;
  });

  const Shape weights{heads, m.get_column_count() / heads};
  const auto bind_attention = [=](decltype(&attention) op) {
    return [=](const Inputs& x) {
      Noise noise(0, hops.device());
      return op(x[0], x[1], x[2], hops, {0.5, noise});
    };
  };
  double pairs = 0;
  for (Size hop = 0; hop < hops.get_hop_count(); ++hop) {
    pairs += double(hops.mask(hop).get_nonzero_count());
  }
  const auto estimate_work = [&](double tensor_count, double tensors_per_hop) {
    const double dense = (tensor_count + tensors_per_hop * double(hops.get_hop_count())) * n;
    return make_work(pairs * (width + 2 * double(heads) + 2) + dense, 4 * pairs * width);
  };
  add_case(cases, "attention", {m, weights, weights}, estimate_work(2, 2), estimate_work(6, 4),
           bind_attention(attention));
  cases.back().unfused = bind_attention(composed_attention);
  cases.back().adjust = [=](std::size_t input, Size element, double value) {
    return snap_attention_input(input, element % weights.get_column_count(), value);
  };
}

}  // namespace

std::vector<KernelCase> make_kernel_cases(const HopPattern& pattern, Size width, Size heads) {
  const Shape m{pattern.get_row_count(), width};
  Cases cases;
  add_streaming_cases(cases, m, pattern.device());
  add_rowwise_cases(cases, m, pattern.device());
  add_sparse_cases(cases, pattern, m, heads);
  return cases;
}

}  // namespace hopgrad::microbench
