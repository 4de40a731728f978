// Kernel timings. Each kernel is replayed as a graph, which excludes the host's overhead.
#include <fmt/core.h>

#include <chrono>

#include "engine/captured_step.hpp"
#include "engine/launch.hpp"
#include "engine/ops.hpp"
#include "engine/tape.hpp"
#include "tools/gpu_check/parts.hpp"

namespace hopgrad::gpu_check {
namespace {

double measure_milliseconds(const Options& options, const std::function<void()>& work) {
  const Tensor marker = Tensor::zeros({}, kOnGpu);
  CapturedStep replay(Device::cuda, work);
  const auto time_calls = [&](int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) replay();
    marker.item();  // waits for the device
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
               .count() /
           calls;
  };
  time_calls(options.small ? 3 : 10);
  return time_calls(options.small ? 1 : 30);
}

// Times f and its gradient for `inputs`.
double time_forward_and_backward(const Options& options, const std::vector<Variable>& inputs,
                                 const std::function<Variable()>& f) {
  return measure_milliseconds(options, [&] {
    Tape tape;
    tape.backward(sum(f()));
    for (const Variable& input : inputs) input.clear_gradient();
  });
}

Variable make_random_parameter(Shape shape) {
  return Variable::parameter(Random(0, Stream::data).uniform(shape, -1, 1, kOnGpu));
}

void time_streaming(const Options& options, Json& rows) {
  const Size count = options.small ? 2000 : 1 << 26;  // 256 MiB per tensor, far above any cache
  Noise noise(0, Device::cuda);
  const Tensor x = add_scalar(dropout(Tensor::full({count}, 1, kOnGpu), 0.5, noise), -1).value();
  const Tensor y = x.clone();
  double copy_rate = 0;
  const auto add_row = [&](const char* name, double tensors, const std::function<void()>& work) {
    const double rate =
        tensors * double(count) * sizeof(float) / measure_milliseconds(options, work) / 1e6;
    if (copy_rate == 0) copy_rate = rate;
    rows.push_back({{"name", name}, {"gb_per_second", rate}, {"share_of_copy", rate / copy_rate}});
  };
  add_row("copy", 2, [&] { y.copy_from(x); });
  add_row("leaky_relu", 2, [&] { leaky_relu(x); });
  add_row("elu", 2, [&] { elu(x); });
  add_row("dropout", 2, [&] { dropout(x, 0.5, noise); });
  add_row("add", 3, [&] { add(x, y); });

  const Tensor corrections = Tensor::full({3}, 1, kOnGpu);
  const Tensor mean = x.clone();
  const Tensor square = Tensor::full({count}, 1, kOnGpu);
  add_row("adam", 7, [&] {
    HOPGRAD_LAUNCH(AdamUpdate, kOnGpu, .count = count, .rate = T(1e-3), .decay = T(1e-3),
                   .mean_rate = T(0.1), .square_rate = T(1e-3), .epsilon = T(1e-8),
                   .corrections = corrections.data(), .gradient = x.data(), .mean = mean.data(),
                   .square = square.data(), .weight = y.data());
  });
}

void time_sparse(const Options& options, const SparsePattern& pattern, Size width, Json& rows) {
  const SparseMatrix matrix{pattern, Tensor::full({pattern.get_nonzero_count()}, 1, kOnGpu)};
  const Variable x = make_random_parameter({pattern.columns(), width});
  const auto add_row = [&](const char* name, const std::function<double()>& time) {
    Json row = {{"name", name}, {"entries", pattern.get_nonzero_count()}, {"width", width}};
    with_each_sparse_kernel(
        [&](const char* kernels) { row[fmt::format("{}_ms", kernels)] = time(); });
    rows.push_back(row);
  };
  add_row("sparse_matmul, both ways", [&] {
    return time_forward_and_backward(options, {x}, [&] { return matmul(matrix, x); });
  });
  add_row("sddmm", [&] { return measure_milliseconds(options, [&] { sddmm(pattern, x, x); }); });
}

void time_attention(const Options& options, const HopPattern& pattern, Size heads, Json& rows) {
  const std::vector x = {make_random_parameter({pattern.columns(), heads * heads}),
                         make_random_parameter({heads, heads}),
                         make_random_parameter({heads, heads})};
  Noise noise(0, Device::cuda);
  const auto time = [&](decltype(&attention) op) {
    return time_forward_and_backward(options, x,
                                     [&] { return op(x[0], x[1], x[2], pattern, {0.5, noise}); });
  };
  const double fused = time(attention);
  const double composed = time(composed_attention);
  rows.push_back({{"name", fmt::format("attention, {0} heads of {0}, both ways", heads)},
                  {"pairs", pattern.get_pair_count()},
                  {"fused_ms", fused},
                  {"composed_ms", composed},
                  {"speed_up", composed / fused}});
}

}  // namespace

Json time_kernels(const Options& options) {
  Json rows;
  time_streaming(options, rows);
  // About the sizes of Cora's and Pubmed's three-hop neighbourhoods.
  for (const Size nodes : options.small ? std::vector<Size>{8} : std::vector<Size>{2700, 20'000}) {
    const HopPattern pattern(generate_skewed_hop_lists(nodes, nodes > 10'000 ? 1500 : 500), kHops,
                             Device::cuda);
    for (const Size width : {7, 16, 64}) time_sparse(options, pattern.mask(kHops - 1), width, rows);
    for (const Size heads : {4, 8}) time_attention(options, pattern, heads, rows);
  }
  return rows;
}

}  // namespace hopgrad::gpu_check
