// A CUDA device made of fibers, for tests. It is stricter than a GPU where that finds mistakes:
//
// - Nothing runs until the host waits for it, and new memory holds NaN.
// - The host faults if it touches device memory, and a launch with a host pointer is rejected.
// - Each warp runs as far as it can before the next starts, so a missing barrier shows.
//
// It cannot show speed, races between blocks, or how NVIDIA's own libraries behave.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>

namespace emulator {

struct Settings {
  bool reversed = false;     // blocks, warps and lanes run from the last to the first
  std::size_t memory_bytes;  // $HOPGRAD_EMULATOR_MIB, or the arena's capacity
};
Settings& get_settings();

struct Counts {
  std::size_t allocations, host_copies, synchronisations, kernel_launches, graph_launches;
  bool operator==(const Counts&) const = default;
};
Counts& get_counts();

// The rest is for the emulator's own files.

// Returns false if the work failed.
using Task = std::function<bool()>;
cudaError_t enqueue(cudaStream_t stream, Task task);

// Runs the pending tasks. Fails during a capture, as does every call that synchronises.
cudaError_t finish_work();

// Whether the `bytes` bytes at `memory` lie in one live allocation.
bool is_on_device(const void* memory, std::size_t bytes);

// Device memory is accessible only while `work` runs.
void with_device_memory(const std::function<void()>& work);

}  // namespace emulator
