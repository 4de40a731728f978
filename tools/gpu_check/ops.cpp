// The table of ops and models on the GPU, against the CPU.
#include <fmt/core.h>

#include "engine/ops.hpp"
#include "models/inspection/model_cases.hpp"
#include "tools/gpu_check/parts.hpp"

namespace hopgrad::gpu_check {
namespace {

// The op table's rows are all of about one length. Here short rows share their blocks with hubs.
std::vector<OpTestCase> make_hub_cases(Size nodes, Size heads, Size width, TensorType type) {
  const HopPattern pattern(generate_skewed_hop_lists(nodes, nodes), kHops, type.device);
  const SparseMatrix matrix{pattern.mask(kHops - 1),
                            Tensor::full({pattern.get_pair_count()}, 0.5, type)};
  Random random(0, Stream::data);
  std::vector<Variable> x;
  for (const Shape& shape :
       {Shape{nodes, heads * width}, Shape{heads, width}, Shape{heads, width}}) {
    std::vector<double> values = random.uniform(shape, -1, 1).to_vector();
    for (Size i = 0; i < shape.size(); ++i) {
      values[i] = snap_attention_input(x.size(), i % width, values[i]);
    }
    x.push_back(Variable::parameter(Tensor::from(values, shape, type)));
  }
  const auto attend = [=] {
    Noise noise(0, type.device);
    return attention(x[0], x[1], x[2], pattern, {0.5, noise});
  };
  return {{"attention", x, attend},
          {"sparse_matmul", {x[0]}, [=] { return matmul(matrix, x[0]); }}};
}

// An exception is reported as a failed row, so that one run shows every failure.
Json compare_devices(const OpTestCase& on_gpu, const OpTestCase& on_cpu, double tolerance) {
  try {
    const OpResult actual = evaluate(on_gpu);
    const OpResult expected = evaluate(on_cpu);
    double max_error = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
      max_error = std::max(max_error, distance(actual[i], expected[i]));
    }
    const bool is_repeatable = evaluate(on_gpu) == actual;
    return {{"distance", max_error},
            {"repeatable", is_repeatable},
            {"passed", max_error <= tolerance && is_repeatable}};
  } catch (const Error& error) {
    return {{"error", error.what()}, {"passed", false}};
  }
}

}  // namespace

Json check_ops(const Options& options) {
  Json rows;
  const auto check = [&](const std::string& group, const auto& make_cases) {
    for (const DType dtype : {DType::float32, DType::float64}) {
      const std::vector<OpTestCase> on_gpu = make_cases(TensorType{dtype, Device::cuda});
      const std::vector<OpTestCase> on_cpu = make_cases(TensorType{dtype, Device::cpu});
      for (std::size_t i = 0; i < on_gpu.size(); ++i) {
        const auto add_row = [&](const char* sparse_kernels) {
          Json row = {{"name", on_gpu[i].name},
                      {"group", group},
                      {"dtype", get_name(dtype)},
                      {"sparse_kernels", sparse_kernels}};
          row.update(compare_devices(on_gpu[i], on_cpu[i], dtype == DType::float32 ? 1e-4 : 1e-10));
          rows.push_back(row);
        };
        if (on_gpu[i].name == "sparse_matmul" || on_gpu[i].name == "sddmm") {
          with_each_sparse_kernel(add_row);
        } else {
          add_row("fastest");
        }
      }
    }
  };

  std::vector<CaseSizes> all_sizes = {{6, 3, 2}, {11, 8, 3}};
  if (!options.small) {
    all_sizes.insert(
        all_sizes.end(),
        {{3, 1, 1}, {70, 4, 4}, {300, 8, 8}, {130, 33, 5}, {1100, 64, 1}, {40, 300, 2}});
  }
  for (const CaseSizes sizes : all_sizes) {
    check(fmt::format("{} rows, {} heads of {}", sizes.rows, sizes.heads, sizes.width),
          [&](TensorType type) { return op_cases(sizes, type); });
  }
  for (const Size width : {1, 8, 11, 44}) {
    check(fmt::format("hubs, 3 heads of {}", width), [&](TensorType type) {
      return make_hub_cases(options.small ? 70 : 3000, 3, width, type);
    });
  }
  check("models", [](TensorType type) { return make_model_cases(type); });
  return rows;
}

}  // namespace hopgrad::gpu_check
