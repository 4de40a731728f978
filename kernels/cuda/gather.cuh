// One kernel for every sum over a sparse row: attention in both directions, and the custom SpMM.
//
// A thread computes a few adjacent columns of the result. The remaining lanes of a warp interleave
// the row's entries, and a hub row is split across all warps of its block. Partial sums are added
// in a fixed order, without atomics, so results are bitwise reproducible.
//
// Each thread constructs a Gather from (functor, row, column). A Gather has `length`,
// `compute_term(n)` and `store_sums(sums)`. Its `Sums` have `make_zero()` and `add(other)`.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/cuda/grid.cuh"
#include "kernels/math.hpp"

namespace hopgrad::cuda {

// Adjacent elements that are loaded and stored as one vector.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount) Chunk {
  T elements[kCount];

  __device__ static Chunk load(const T* from) { return *reinterpret_cast<const Chunk*>(from); }
  __device__ void store(T* to) const { *reinterpret_cast<Chunk*>(to) = *this; }

  __device__ friend Chunk operator*(T factor, Chunk x) {
    for (T& element : x.elements) element *= factor;
    return x;
  }
  __device__ friend Chunk operator+(Chunk a, const Chunk& b) {
    for (int i = 0; i < kCount; ++i) a.elements[i] += b.elements[i];
    return a;
  }
};

struct GatherPlan {
  Size rows, columns;
  int chunk;           // columns for each thread
  int lanes;           // threads across the columns: a power of two, at most a warp
  unsigned tiles;      // blocks across the columns
  int rows_per_block;  // one per warp, or one per block if most rows are hubs
  int hub_length;      // a longer row is split across warps
};

constexpr int kWarpsPerBlock = kBlock / kWarp;

// Sums the entries first, first + step, ..., and then reduces the lanes that share a column.
template <class Gather>
__device__ __forceinline__ auto gather_in_warp(const Gather& gather, int first, int step,
                                               int lanes) {
  auto sums = Gather::Sums::make_zero();
  for (Size n = first; n < gather.length; n += step) sums.add(gather.compute_term(n));
  for (int distance = kWarp / 2; distance >= lanes; distance /= 2) {
    sums.add(shuffle_xor(kFullWarpMask, sums, distance));
  }
  return sums;
}

template <class Gather, class Functor>
__global__ void __launch_bounds__(kBlock, 2) gather_kernel(Functor functor, GatherPlan plan) {
  __shared__ typename Gather::Sums warp_sums[kWarpsPerBlock][kWarp];
  const int warp = int(threadIdx.x) / kWarp;
  const int lane = int(threadIdx.x) % kWarp;
  const int group_count = kWarp / plan.lanes;
  const int group_index = lane / plan.lanes;
  const Size lane_column =
      (Size(blockIdx.x % plan.tiles) * plan.lanes + lane % plan.lanes) * plan.chunk;
  // A lane past the last column must still join shuffles and barriers, so it repeats column 0.
  const Size column = lane_column < plan.columns ? lane_column : 0;
  const bool should_store = group_index == 0 && lane_column < plan.columns;
  const Size first_row = Size(blockIdx.x / plan.tiles) * plan.rows_per_block;
  const Size end_row = kernels::clamp_max(first_row + plan.rows_per_block, plan.rows);

  if (first_row + warp < end_row) {
    const Gather gather(functor, first_row + warp, column);
    if (gather.length <= plan.hub_length) {
      const auto sums = gather_in_warp(gather, group_index, group_count, plan.lanes);
      if (should_store) gather.store_sums(sums);
    }
  }
  for (Size row = first_row; row < end_row; ++row) {
    const Gather gather(functor, row, column);
    if (gather.length <= plan.hub_length) continue;
    auto sums = gather_in_warp(gather, warp * group_count + group_index,
                               kWarpsPerBlock * group_count, plan.lanes);
    warp_sums[warp][lane] = sums;
    __syncthreads();
    if (warp == 0 && should_store) {
      for (int other = 1; other < kWarpsPerBlock; ++other) sums.add(warp_sums[other][lane]);
      gather.store_sums(sums);
    }
    __syncthreads();
  }
}

struct GatherSizes {
  Size rows, columns;
  Size group;  // a chunk must not straddle two groups of this many columns
  Size mean_row_length;
};

template <template <class, int> class Gather, template <class> class Functor, class T>
void run_gather(const Functor<T>& functor, GatherSizes sizes) {
  if (sizes.rows == 0 || sizes.columns == 0) return;
  constexpr int kWideChunk = 16 / sizeof(T);
  constexpr int kMaxEntriesPerLane = 8;
  GatherPlan plan{};
  plan.rows = sizes.rows;
  plan.columns = sizes.columns;
  plan.chunk = sizes.group % kWideChunk == 0 ? kWideChunk : 1;
  const Size chunks = sizes.columns / plan.chunk;
  plan.lanes = int(std::bit_ceil(unsigned(std::min<Size>(chunks, kWarp))));
  plan.tiles = unsigned(kernels::ceil_div(chunks, plan.lanes));
  plan.hub_length = kMaxEntriesPerLane * kWarp / plan.lanes;
  plan.rows_per_block = sizes.mean_row_length > plan.hub_length ? 1 : kWarpsPerBlock;
  launch_blocks(kernels::ceil_div(plan.rows, plan.rows_per_block) * plan.tiles,
                plan.chunk == 1 ? gather_kernel<Gather<T, 1>, Functor<T>>
                                : gather_kernel<Gather<T, kWideChunk>, Functor<T>>,
                functor, plan);
}

}  // namespace hopgrad::cuda
