// Threads for work on the host that is not a kernel, such as reading files.
#pragma once

#include <functional>

#include "kernels/functor.hpp"

namespace hopgrad {

// Returns work_size / min_chunk_size, clamped to [1, thread count].
Size get_chunk_count(Size work_size, Size min_chunk_size);

// Calls task(i) for every i < count, and rethrows the exception of the smallest i that threw.
void parallel_for(Size count, const std::function<void(Size)>& task);

// Calls task(begin, end) for ranges that cover [0, count), as many as get_chunk_count() returns.
inline void parallel_ranges(Size count, Size min_range_size,
                            const std::function<void(Size, Size)>& task) {
  const Size range_count = get_chunk_count(count, min_range_size);
  parallel_for(range_count,
               [&](Size i) { task(count * i / range_count, count * (i + 1) / range_count); });
}

}  // namespace hopgrad
