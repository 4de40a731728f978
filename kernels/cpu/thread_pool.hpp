// The worker threads that run every parallel loop.
#pragma once

#include "kernels/cpu/parallel.hpp"

namespace hopgrad::cpu {

// Calls task(i, i + 1) for every i < chunk_count, and returns when all calls have. Chunk i is
// offered to worker i, so that a worker keeps its rows in its cache from kernel to kernel. The
// caller runs chunk 0, and then every chunk that its worker has not started. Unlike an OpenMP
// barrier, that never waits for a thread that has no core. `task` must not throw.
void run_chunks(Size chunk_count, RangeTask task) noexcept;

}  // namespace hopgrad::cpu
