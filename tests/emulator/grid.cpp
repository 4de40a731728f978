// Runs a kernel: blocks sequentially, one fiber per thread, synchronising at barriers and shuffles.
#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <span>

#include "tests/emulator/emulator.hpp"

dim3 threadIdx, blockIdx;

namespace emulator {
namespace {

using boost::context::fiber;

constexpr unsigned kWarp = 32;
constexpr unsigned kMaxBlockSize = 1024;

enum class State { ready, at_shuffle, at_barrier, done };

// Its fiber is started once, and runs one kernel after another.
struct Thread {
  fiber context;
  State state = State::done;
  unsigned lanes = 0, value = 0, partner = 0;  // of the pending shuffle
};

struct Block {
  std::array<Thread, kMaxBlockSize> threads;
  fiber scheduler;
  const std::function<void()>* kernel = nullptr;
  bool has_diverged = false;  // if set, no thread blocks, so that every thread terminates
};

Block& block = *new Block;  // never destroyed, which would unwind the fibers

unsigned get_ordered_index(unsigned i, unsigned count) {
  return get_settings().reversed ? count - 1 - i : i;
}

void pause_at(State state) {
  block.threads[threadIdx.x].state = state;
  block.scheduler = std::move(block.scheduler).resume();
}

void resume(unsigned number) {
  fiber& context = block.threads[number].context;
  if (!context) {
    context = fiber([](fiber&& scheduler) -> fiber {
      block.scheduler = std::move(scheduler);
      for (;; pause_at(State::done)) (*block.kernel)();
    });
  }
  threadIdx.x = number;
  context = std::move(context).resume();
}

// Completes each shuffle that all its lanes have reached. Returns whether there was one.
bool complete_shuffles(std::span<Thread> warp) {
  bool any = false;
  for (const Thread& first : warp) {
    if (first.state != State::at_shuffle) continue;
    std::array<unsigned, kWarp> values{};
    unsigned arrived = 0;
    for (unsigned lane = 0; lane < warp.size(); ++lane) {
      if (warp[lane].state == State::at_shuffle && warp[lane].lanes == first.lanes) {
        arrived |= 1U << lane;
      }
      values[lane] = warp[lane].value;
    }
    if (arrived != first.lanes) continue;
    for (unsigned lane = 0; lane < warp.size(); ++lane) {
      if ((arrived >> lane & 1U) == 0) continue;
      block.has_diverged |= (arrived >> warp[lane].partner & 1U) == 0;
      warp[lane].value = values[warp[lane].partner];
      warp[lane].state = State::ready;
    }
    any = true;
  }
  return any;
}

void run_warp(unsigned first, unsigned count) {
  const std::span warp(&block.threads[first], count);
  do {
    for (unsigned i = 0; i < count; ++i) {
      const unsigned lane = get_ordered_index(i, count);
      if (warp[lane].state == State::ready) resume(first + lane);
    }
  } while (complete_shuffles(warp));
}

void run_block(unsigned size) {
  const std::span threads(block.threads.data(), size);
  const auto are_all_in_state = [&](State state) {
    return std::all_of(threads.begin(), threads.end(),
                       [&](const Thread& thread) { return thread.state == state; });
  };
  for (Thread& thread : threads) thread.state = State::ready;
  for (;;) {
    const unsigned warps = (size + kWarp - 1) / kWarp;
    for (unsigned i = 0; i < warps; ++i) {
      const unsigned first = get_ordered_index(i, warps) * kWarp;
      run_warp(first, std::min(kWarp, size - first));
    }
    if (are_all_in_state(State::done)) return;
    block.has_diverged |= !are_all_in_state(State::at_barrier);
    for (Thread& thread : threads) {
      if (thread.state != State::done) thread.state = State::ready;
    }
  }
}

}  // namespace

cudaError_t launch(const cudaLaunchConfig_t& grid, std::function<void()> thread) {
  if (grid.gridDim.x == 0 || grid.blockDim.x == 0 || grid.blockDim.x > kMaxBlockSize) {
    return cudaErrorInvalidConfiguration;
  }
  ++get_counts().kernel_launches;
  return enqueue(grid.stream, [grid, kernel = std::move(thread)] {
    block.kernel = &kernel;
    block.has_diverged = false;
    for (unsigned i = 0; i < grid.gridDim.x && !block.has_diverged; ++i) {
      blockIdx.x = get_ordered_index(i, grid.gridDim.x);
      run_block(grid.blockDim.x);
    }
    return !block.has_diverged;
  });
}

}  // namespace emulator

using namespace emulator;

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's names
void __syncthreads() {
  if (!block.has_diverged) pause_at(State::at_barrier);
}

unsigned __shfl_xor_sync(unsigned lanes, unsigned value, int distance) {
  Thread& thread = block.threads[threadIdx.x];
  thread.lanes = lanes;
  thread.value = value;
  thread.partner = (threadIdx.x ^ unsigned(distance)) % kWarp;
  if (!block.has_diverged) pause_at(State::at_shuffle);
  return thread.value;
}
// NOLINTEND(bugprone-reserved-identifier)
