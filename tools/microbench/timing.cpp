#include "tools/microbench/timing.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>

#include "engine/ops.hpp"
#include "engine/tape.hpp"
#include "kernels/cpu/parallel.hpp"

namespace hopgrad::microbench {
namespace {

// `work` returns a tensor to synchronise on, since GPU kernels are asynchronous.
double measure_seconds(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work().get_first_element();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class BestRun final : public benchmark::BenchmarkReporter {
 public:
  Times best{INFINITY, 0};

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      const Times times{run.counters.at("forward"), run.counters.at("backward")};
      if (times.get_total() < best.get_total()) best = times;
    }
  }
};

Times measure_best_times(const std::function<Times()>& call, double seconds) {
  constexpr int kRepetitions = 3;
  // A slow baseline is not worth repeating.
  if (const Times first = call(); first.get_total() > 5 * seconds) return call();
  const auto loop = [&](benchmark::State& state) {
    Times sum;
    while (state.KeepRunning()) {
      const Times times = call();
      state.SetIterationTime(times.get_total());
      sum = {sum.forward + times.forward, sum.backward + times.backward};
    }
    state.counters["forward"] = {sum.forward, benchmark::Counter::kAvgIterations};
    state.counters["backward"] = {sum.backward, benchmark::Counter::kAvgIterations};
  };
  benchmark::RegisterBenchmark("kernel", loop)
      ->UseManualTime()
      ->MinTime(seconds / kRepetitions)
      ->Repetitions(kRepetitions);
  BestRun reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::ClearRegisteredBenchmarks();
  return reporter.best;
}

// Uses the C library or the driver, so that the baseline is independent of hopgrad's kernels.
void copy_tensor(const Tensor& from, const Tensor& to) {
  if (from.device() != Device::cpu) return to.copy_from(from);
  cpu::parallel_rows({from.size(), 1}, [&](Size begin, Size end) {
    std::memcpy(to.data<float>() + begin, from.data<float>() + begin,
                (end - begin) * sizeof(float));
  });
}

// Faster than a copy on some machines, since no cache line is read only to be overwritten.
void update_in_place(const Tensor& x) {
  cpu::parallel_rows({x.size(), 1}, [values = x.data<float>()](Size begin, Size end) {
    for (Size i = begin; i < end; ++i) values[i] += 1;
  });
}

}  // namespace

KernelBenchmark::KernelBenchmark(const KernelCase& kernel, Device device)
    : has_backward_(kernel.backward.bytes > 0) {
  Random random(0, Stream::data);
  for (const Shape& shape : kernel.inputs) {
    Tensor input = random.uniform(shape, kernel.minimum, 1, {.device = device});
    if (kernel.adjust) {
      std::vector<double> values = input.to_vector();
      for (Size i = 0; i < input.size(); ++i) {
        values[i] = kernel.adjust(inputs_.size(), i, values[i]);
      }
      input = Tensor::from(values, shape, input.type());
    }
    inputs_.push_back(Variable::parameter(input));
  }
}

Times KernelBenchmark::time_once(const Op& op) {
  result_ = {};
  for (const Variable& input : inputs_) input.clear_gradient();
  Tape tape;
  Variable result;
  Times times{measure_seconds([&] { return (result = op(inputs_)).value(); })};
  result_ = result.value();
  if (!has_backward_) return times;
  if (!gradient_.defined()) {
    gradient_ = Random(1, Stream::data).uniform(result.shape(), -1, 1, result.type());
  }
  // A zero-cost loss that propagates a precomputed gradient.
  const Variable loss = Tape::record(
      "given", {result}, Tensor::zeros({}, result.type()),
      [this](const Tensor& /*one*/, const InputGradients& to) { to.add(0, gradient_); });
  times.backward = measure_seconds([&] {
    tape.backward(loss);
    return inputs_[0].gradient();
  });
  return times;
}

OpResult KernelBenchmark::compute_outputs(const Op& op) {
  time_once(op);
  OpResult outputs = {result_.to_vector()};
  for (const Variable& input : has_backward_ ? inputs_ : Inputs()) {
    outputs.push_back(input.gradient().to_vector());
  }
  return outputs;
}

Times KernelBenchmark::measure_times(const Op& op, double seconds) {
  return measure_best_times([&] { return time_once(op); }, seconds);
}

double KernelBenchmark::compute_footprint() const {
  Size element_count =
      result_.get_address() == inputs_.back().value().get_address() ? 0 : result_.size();
  for (const Variable& input : inputs_) element_count += input.size();
  return double(element_count * (has_backward_ ? 2 : 1)) * sizeof(float);
}

RooflineLimits::RooflineLimits(Device device, double max_bytes, double seconds) {
  const auto time_call = [&](const auto& work) {
    return measure_best_times([&] { return Times{measure_seconds(work)}; }, seconds).forward;
  };
  for (Size bytes = 1 << 17; bandwidths_.empty() || double(bytes) <= max_bytes; bytes *= 2) {
    const Tensor from = Tensor::full({bytes / 8}, 1, {.device = device});
    const Tensor to = from.clone();
    double min_seconds = time_call([&] {
      copy_tensor(from, to);
      return Tensor(to);
    });
    if (device == Device::cpu) {
      min_seconds = std::min(min_seconds, time_call([&] {
                                            update_in_place(from);
                                            update_in_place(to);
                                            return Tensor(to);
                                          }) / 2);
    }
    bandwidths_.push_back({double(bytes), double(bytes) / min_seconds});
  }
  const Size side =
      std::min<Size>(device == Device::cpu ? 1024 : 4096, Size(std::sqrt(max_bytes / 64)));
  const Tensor square = Tensor::full({side, side}, 1, {.device = device});
  flops_ =
      2 * std::pow(double(side), 3) / time_call([&] { return matmul(square, square).value(); });
}

double RooflineLimits::estimate_seconds(Work work, double footprint) const {
  const Bandwidth nearest = std::ranges::min(
      bandwidths_, {}, [&](Bandwidth b) { return std::abs(std::log(b.footprint / footprint)); });
  return std::max(work.bytes / nearest.bytes_per_second, work.flops / flops_);
}

}  // namespace hopgrad::microbench
