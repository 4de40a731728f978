#include "kernels/cpu/thread_pool.hpp"

#include <omp.h>
#include <sched.h>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#include <atomic>
#include <chrono>
#include <deque>
#include <system_error>
#include <thread>
#include <vector>

#include "kernels/cpu/scratch.hpp"

namespace hopgrad::cpu {
namespace {

enum class WorkerState { idle, offered, running };

thread_local ScratchBuffers* chunk_buffers = nullptr;

// Waking a blocked thread takes longer than a small kernel, so poll first. Each yield gives the
// core to any other thread that is ready to run.
void wait_while(const std::atomic<WorkerState>& state, WorkerState value) {
  constexpr int kPollsPerYield = 64;
  constexpr std::chrono::milliseconds kPollDuration{1};
  const auto deadline = std::chrono::steady_clock::now() + kPollDuration;
  do {
    for (int poll = 0; poll < kPollsPerYield; ++poll) {
      if (state != value) return;
#ifdef __SSE2__
      _mm_pause();
#endif
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  state.wait(value);
}

// Under OMP_PROC_BIND, a new thread would inherit the one core that its creator is bound to.
void bind_to_openmp_place(Size worker_index) {
  if (omp_get_num_places() == 0) return;
  const auto place_index = int(worker_index % omp_get_num_places());
  std::vector<int> cores(omp_get_place_num_procs(place_index));
  omp_get_place_proc_ids(place_index, cores.data());
  cpu_set_t mask{};
  for (const int core : cores) CPU_SET(core, &mask);
  sched_setaffinity(0, sizeof mask, &mask);
}

class alignas(64) Worker {
 public:
  explicit Worker(Size index) : index_(index) {
    try {
      std::thread(&Worker::serve_offers, this).detach();
    } catch (const std::system_error&) {
      return;  // the caller then runs this worker's chunks
    }
  }

  void offer_chunk(const RangeTask& task) {
    task_ = &task;
    set_state(WorkerState::offered);
  }

  void run_unless_started() {
    if (claim_chunk(WorkerState::idle)) run_chunk();
  }

  void wait_until_idle() const {
    while (state_ == WorkerState::running) wait_while(state_, WorkerState::running);
  }

 private:
  [[noreturn]] void serve_offers() {
    bind_to_openmp_place(index_);
    while (true) {
      wait_while(state_, WorkerState::idle);
      if (!claim_chunk(WorkerState::running)) continue;
      run_chunk();
      set_state(WorkerState::idle);
    }
  }

  void run_chunk() {
    chunk_buffers = &buffers_;
    (*task_)(index_, index_ + 1);
    chunk_buffers = nullptr;
  }

  bool claim_chunk(WorkerState next) {
    WorkerState expected = WorkerState::offered;
    return state_ == expected && state_.compare_exchange_strong(expected, next);
  }

  void set_state(WorkerState state) {
    state_ = state;
    state_.notify_all();
  }

  std::atomic<WorkerState> state_ = WorkerState::idle;
  const RangeTask* task_ = nullptr;
  Size index_;
  ScratchBuffers buffers_;
};

std::deque<Worker>& get_workers() {
  static auto* const kWorkers = new std::deque<Worker>;  // never destroyed: their threads never end
  return *kWorkers;
}

}  // namespace

ScratchBuffers& get_scratch_buffers() {
  thread_local ScratchBuffers thread_buffers;
  return chunk_buffers ? *chunk_buffers : thread_buffers;
}

void run_chunks(Size chunk_count, RangeTask task) noexcept {
  static std::atomic_flag is_in_use;
  // A nested loop, or one from a second thread, finds the cores occupied.
  if (chunk_count < 2 || is_in_use.test_and_set()) {
    for (Size chunk = 0; chunk < chunk_count; ++chunk) task(chunk, chunk + 1);
    return;
  }
  std::deque<Worker>& workers = get_workers();
  const Size worker_count = chunk_count - 1;
  while (std::ssize(workers) < worker_count) workers.emplace_back(std::ssize(workers) + 1);
  for (Size i = 0; i < worker_count; ++i) workers[i].offer_chunk(task);
  task(0, 1);
  for (Size i = 0; i < worker_count; ++i) workers[i].run_unless_started();
  for (Size i = 0; i < worker_count; ++i) workers[i].wait_until_idle();
  is_in_use.clear();
}

}  // namespace hopgrad::cpu
