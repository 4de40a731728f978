// The GPU's runners for a shared functor: over elements, and over rows.
#pragma once

#include "kernels/cuda/grid.cuh"
#include "kernels/math.hpp"

namespace hopgrad::cuda {

// Allows 64 registers per thread. By default, the assembler spills to save a few.
constexpr int kMinResidentBlocks = 4;

// Memory runs at full speed only with several loads in flight for each thread.
template <class Functor>
constexpr int kElementsPerThread = kernels::MapKernel<Functor> ? 4 : 1;

template <class Functor>
__global__ void __launch_bounds__(kBlock, kMinResidentBlocks) element_kernel(Functor functor) {
  constexpr int kCount = kElementsPerThread<Functor>;
  const Size first = Size(blockIdx.x) * kBlock * kCount + threadIdx.x;
  if constexpr (kernels::MapKernel<Functor>) {
    if (first + Size{kCount - 1} * kBlock < functor.count) {
      decltype(functor.compute_value(0)) values[kCount];
      for (Size k = 0; k < kCount; ++k) values[k] = functor.compute_value(first + k * kBlock);
      for (Size k = 0; k < kCount; ++k) functor.out[first + k * kBlock] = values[k];
      return;
    }
  }
  for (Size k = 0; k < kCount && first + k * kBlock < functor.count; ++k) {
    kernels::run_element(functor, first + k * kBlock);
  }
}

template <class Functor>
void run_elements(const Functor& functor) {
  launch_blocks(kernels::ceil_div(functor.count, kBlock * kElementsPerThread<Functor>),
                element_kernel<Functor>, functor);
}

// A warp, or an aligned part of one, as the team of a row kernel.
template <int kLanes>
class LaneTeam {
 public:
  __device__ bool is_leader() const { return get_lane() == 0; }

  __device__ void for_each(Size count, auto f) const {
    for (Size i = get_lane(); i < count; i += kLanes) f(i);
  }

  __device__ auto sum(Size count, auto f) const {
    using T = decltype(f(0));
    return reduce(count, f, T(0), [](T a, T b) { return a + b; });
  }

  __device__ auto max(Size count, auto f) const {
    using T = decltype(f(0));
    return reduce(count, f, T(-INFINITY), [](T a, T b) { return kernels::clamp_min(a, b); });
  }

 private:
  __device__ static unsigned get_lane() { return threadIdx.x % kLanes; }

  template <class F, class T, class Combine>
  __device__ T reduce(Size count, F f, T result, Combine combine) const {
    for_each(count, [&](Size i) { result = combine(result, f(i)); });
    const unsigned team = kFullWarpMask >> (kWarp - kLanes) << (threadIdx.x % kWarp - get_lane());
    for (int distance = kLanes / 2; distance > 0; distance /= 2) {
      result = combine(result, shuffle_xor(team, result, distance));
    }
    return result;
  }
};

template <int kLanes, class Functor>
__global__ void __launch_bounds__(kBlock, kMinResidentBlocks)
    row_kernel(Functor functor, Size rows) {
  const Size row = (Size(blockIdx.x) * kBlock + threadIdx.x) / kLanes;
  if (row < rows) functor(LaneTeam<kLanes>{}, row);
}

template <int kLanes = kWarp, class Functor>
void run_rows(const Functor& functor) {
  if constexpr (kLanes == kWarp && requires { Functor::kHasNarrowRows; }) {
    if (functor.width <= 4) return run_rows<4>(functor);
    if (functor.width <= 8) return run_rows<8>(functor);
  }
  const Size rows = functor.get_extent().count;
  launch_blocks(kernels::ceil_div(rows, kBlock / kLanes), row_kernel<kLanes, Functor>, functor,
                rows);
}

}  // namespace hopgrad::cuda
