// Partitions work among threads without affecting results.
#pragma once

#include "kernels/functor.hpp"

namespace hopgrad::cpu {

// A non-owning reference to a callable that takes (begin, end). It never allocates.
class RangeTask {
 public:
  template <class F>
  RangeTask(const F& task)  // NOLINT(google-explicit-constructor): stands in for the lambda
      : task_(&task), call_([](const void* erased, Size begin, Size end) {
          (*static_cast<const F*>(erased))(begin, end);
        }) {}

  void operator()(Size begin, Size end) const { call_(task_, begin, end); }

 private:
  const void* task_;
  void (*call_)(const void*, Size, Size);
};

// The grain is the minimum work per thread, in elements.
constexpr Size kFineGrain = 1 << 14;  // less work does not amortise waking a thread

// Sets the grain of this thread's kernels for the scope's lifetime.
class GrainScope {
 public:
  explicit GrainScope(Size grain);
  ~GrainScope();
  GrainScope(const GrainScope&) = delete;
  GrainScope& operator=(const GrainScope&) = delete;

 private:
  Size outer_;
};

// Gives each thread one range of `rows` with an equal fraction of the work.
void parallel_rows(const kernels::Rows& rows, RangeTask task);

// Splits at fixed indices, so that a loop's scalar tail has the same elements in every run.
void parallel_elements(Size count, RangeTask task);

}  // namespace hopgrad::cpu
