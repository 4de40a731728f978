// Kernel timing with Google Benchmark.
#pragma once

#include "engine/op_cases.hpp"
#include "tools/microbench/kernel_cases.hpp"

namespace hopgrad::microbench {

struct Times {
  double forward = 0, backward = 0;  // in seconds

  double get_total() const { return forward + backward; }
};

// A kernel with its inputs, which are the same on every device.
class KernelBenchmark {
 public:
  KernelBenchmark(const KernelCase& kernel, Device device);

  // Returns the result and gradients of `op`. Call this first, since optimisers modify inputs.
  OpResult compute_outputs(const Op& op);

  // Returns the minimum of three mean times, measured over about `seconds` in total.
  Times measure_times(const Op& op, double seconds);

  // The bytes of the inputs, the result and their gradients.
  double compute_footprint() const;

 private:
  Times time_once(const Op& op);

  Inputs inputs_;
  Tensor result_, gradient_;
  bool has_backward_;
};

// The peak bandwidth and FLOP rate of a device.
class RooflineLimits {
 public:
  struct Bandwidth {
    double footprint, bytes_per_second;
  };

  // Times copies and in-place updates of up to `max_bytes`, and the vendor's square GEMM.
  RooflineLimits(Device device, double max_bytes, double seconds);

  const std::vector<Bandwidth>& get_bandwidths() const { return bandwidths_; }
  double get_flops() const { return flops_; }

  // The lower bound on the time for `work` on `footprint` bytes of data.
  double estimate_seconds(Work work, double footprint) const;

 private:
  std::vector<Bandwidth> bandwidths_;
  double flops_;
};

}  // namespace hopgrad::microbench
