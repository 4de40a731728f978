#include "kernels/threads.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "kernels/cpu/cpu.hpp"
#include "kernels/cpu/thread_pool.hpp"

namespace hopgrad {

Size get_chunk_count(Size work_size, Size min_chunk_size) {
  return std::clamp<Size>(work_size / min_chunk_size, 1, cpu::get_thread_count());
}

void parallel_for(Size count, const std::function<void(Size)>& task) {
  std::exception_ptr failure;
  Size first_failed = count;
  std::mutex failure_mutex;
  std::atomic<Size> next_index = 0;
  const auto run_tasks = [&](Size /*begin*/, Size /*end*/) {
    for (Size i = next_index++; i < count; i = next_index++) {
      try {
        task(i);
      } catch (...) {
        const std::scoped_lock lock(failure_mutex);
        if (i > first_failed) continue;
        first_failed = i;
        failure = std::current_exception();
      }
    }
  };
  cpu::run_chunks(std::min<Size>(count, cpu::get_thread_count()), run_tasks);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace hopgrad
