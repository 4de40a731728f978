#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <functional>
#include <utility>

#include "kernels/cpu/parallel.hpp"

namespace hopgrad::cpu {

// Repeats a step at whichever of two grains was faster in its latest trial.
//
// Parallelising a small kernel is faster on cores with a shared cache, and slower on distant or
// busy cores, so the tuner times both. The grain does not affect results.
class GrainTuner {
 public:
  explicit GrainTuner(std::function<void()> step) : step_(std::move(step)) {}

  void operator()() {
    if (call_count_ >= 2 * kTrialCalls + get_calls_between_trials()) {
      call_count_ = 0;
      seconds_ = {INFINITY, INFINITY};
    }
    const bool is_trial = call_count_ < 2 * kTrialCalls;
    const bool is_coarse = is_trial ? call_count_ >= kTrialCalls : seconds_[1] < seconds_[0];
    const GrainScope grain(is_coarse ? kCoarseGrain : kFineGrain);
    const auto start = std::chrono::steady_clock::now();
    step_();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (is_trial) seconds_[is_coarse] = std::min(seconds_[is_coarse], time.count());
    ++call_count_;
  }

 private:
  static constexpr Size kCoarseGrain = 1 << 20;
  static constexpr Size kTrialCalls = 3;  // per grain; the first call only warms the caches

  // Limits the cost of trials to about 1% of the time.
  Size get_calls_between_trials() const {
    if (call_count_ < 2 * kTrialCalls) return 1;
    const auto [faster, slower] = std::minmax(seconds_[0], seconds_[1]);
    return Size(std::max(30.0, 100 * kTrialCalls * (slower - faster) / (faster + 1e-9)));
  }

  std::function<void()> step_;
  Size call_count_ = 0;                                   // since the latest trial began
  std::array<double, 2> seconds_ = {INFINITY, INFINITY};  // the minimum, for fine and coarse
};

}  // namespace hopgrad::cpu
