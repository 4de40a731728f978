#pragma once

#include <functional>
#include <memory>

#include "engine/buffer_pool.hpp"

namespace hopgrad {

// Runs `step` repeatedly. On a GPU, the third call captures the kernels of `step` as a graph. Each
// later call only launches that graph, and the host code of `step` no longer runs.
//
// `step` must therefore launch the same ops on the same tensors each time, and copy nothing to or
// from the host. A tensor that outlives `step` holds the latest call's values.
class CapturedStep {
 public:
  CapturedStep(Device device, std::function<void()> step)
      : device_(device), step_(std::move(step)) {}
  CapturedStep(const CapturedStep&) = delete;
  CapturedStep& operator=(const CapturedStep&) = delete;

  void operator()() {
    const PoolScope scope(*pool_);
    if (warmup_call_count_ < kWarmupCallCount) {
      ++warmup_call_count_;
      return step_();
    }
    if (!replay_) replay_ = kernels::get_backend(device_).capture_graph(std::ref(step_));
    replay_();
  }

 private:
  // The first call builds cached data, such as transposes. The second allocates every buffer that
  // the capture will need.
  static constexpr int kWarmupCallCount = 2;

  // A graph writes to its buffers on every launch, so no other tensor may reuse them.
  std::shared_ptr<BufferPool> pool_ = make_buffer_pool();
  Device device_;
  std::function<void()> step_, replay_;
  int warmup_call_count_ = 0;
};

}  // namespace hopgrad
