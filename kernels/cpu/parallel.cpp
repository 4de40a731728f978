#include "kernels/cpu/parallel.hpp"

#include <omp.h>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <ranges>
#include <string>
#include <utility>

#include "kernels/cgroups.hpp"
#include "kernels/cpu/cpu.hpp"
#include "kernels/cpu/thread_pool.hpp"
#include "kernels/error.hpp"

namespace hopgrad::cpu {
namespace {

constexpr Size kRowOverhead = 4;  // the fixed cost of a sparse row, in stored entries

thread_local Size current_grain = kFineGrain;

// The quota is rounded down, since more threads would only exhaust it sooner.
int get_default_thread_count() {
  const int core_count = omp_get_max_threads();
  if (std::getenv("OMP_NUM_THREADS")) return core_count;
  return int(std::clamp(get_cpu_quota(), 1.0, double(core_count)));
}

std::atomic<int>& get_thread_setting() {
  static std::atomic<int> count = get_default_thread_count();
  return count;
}

// Weight decay drives unused weights to denormals, which are many times slower on x86. Kernels
// flush denormals to zero, and then restore the caller's mode.
class FlushDenormals {
#ifdef __SSE2__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushInputsAndResults); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  static constexpr unsigned kFlushInputsAndResults = 0x8040;
  unsigned saved_ = _mm_getcsr();
#endif
};

Size count_work_before(const kernels::Rows& rows, Size row) {
  const Size items = rows.offsets ? rows.offsets[row * rows.stride] + kRowOverhead * row : row;
  return items * std::max<Size>(rows.cost, 1);
}

Size find_first_row_of_chunk(const kernels::Rows& rows, Size chunk, Size chunk_count) {
  const Size work = count_work_before(rows, rows.count) * chunk / chunk_count;
  const auto indices = std::views::iota(Size{0}, rows.count);
  const auto is_before = [&](Size row) { return count_work_before(rows, row) < work; };
  return Size(std::ranges::partition_point(indices, is_before) - indices.begin());
}

void run_range(RangeTask task, Size begin, Size end) {
  [[maybe_unused]] const FlushDenormals flush;
  task(begin, end);
}

}  // namespace

int get_thread_count() { return get_thread_setting(); }

void set_threads(int count) {
  if (count < 1) throw Error("set_threads: count must be at least 1, got " + std::to_string(count));
  get_thread_setting() = count;
}

GrainScope::GrainScope(Size grain) : outer_(std::exchange(current_grain, grain)) {}

GrainScope::~GrainScope() { current_grain = outer_; }

void parallel_rows(const kernels::Rows& rows, RangeTask task) {
  const Size max_chunk_count =
      std::min(count_work_before(rows, rows.count) / current_grain, rows.count);
  if (max_chunk_count < 2 || get_thread_count() == 1) return run_range(task, 0, rows.count);

  const Size chunk_count = std::min<Size>(get_thread_count(), max_chunk_count);
  run_chunks(chunk_count, [&](Size begin, Size end) {
    run_range(task, find_first_row_of_chunk(rows, begin, chunk_count),
              find_first_row_of_chunk(rows, end, chunk_count));
  });
}

void parallel_elements(Size count, RangeTask task) {
  constexpr Size kBlock = 2048;
  parallel_rows({kernels::ceil_div(count, kBlock), kBlock}, [&](Size begin, Size end) {
    for (Size block = begin; block < end; ++block) {
      task(block * kBlock, std::min((block + 1) * kBlock, count));
    }
  });
}

}  // namespace hopgrad::cpu
