#include "kernels/cpu/scratch.hpp"

#include <atomic>
#include <set>
#include <thread>

#include "kernels/cpu/thread_pool.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {

TEST_CASE("a chunk has the same scratch memory on the worker and on the caller") {
  std::set<const float*> addresses;
  std::set<std::thread::id> threads;
  for (int round = 0; round < 1000 || (threads.size() < 2 && round < 1000000); ++round) {
    std::atomic<bool> has_run = false;
    cpu::run_chunks(2, [&](Size chunk, Size /*end*/) {
      if (chunk == 0) {
        // The caller takes over chunk 1 only after it returns from chunk 0.
        if (round == 0) has_run.wait(false);
        return;
      }
      addresses.insert(cpu::get_scratch<float>(100));
      threads.insert(std::this_thread::get_id());
      has_run = true;
      has_run.notify_one();
    });
  }
  CHECK(threads.size() == 2);
  CHECK(addresses.size() == 1);
}

}  // namespace hopgrad::test
