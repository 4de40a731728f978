// Launching a grid, and passing values between the lanes of a warp.
#pragma once

#include <cuda_runtime.h>

#include <climits>
#include <cstring>
#include <string>

#include "kernels/cuda/runtime.hpp"
#include "kernels/error.hpp"
#include "kernels/functor.hpp"

namespace hopgrad::cuda {

constexpr int kWarp = 32;
constexpr int kBlock = 256;
constexpr unsigned kFullWarpMask = 0xffffffffU;

// Every CUDA kernel is launched here.
template <class... Parameters>
void launch_blocks(Size blocks, void (*kernel)(Parameters...), const Parameters&... arguments) {
  if (blocks == 0) return;
  if (blocks > INT_MAX) {
    throw Error("cuda: expected under 2^31 blocks, got " + std::to_string(blocks));
  }
  cudaLaunchConfig_t grid{};
  grid.gridDim = dim3{unsigned(blocks)};
  grid.blockDim = dim3{kBlock};
  grid.stream = get_stream();
  HOPGRAD_CUDA(cudaLaunchKernelEx, &grid, kernel, arguments...);
}

// Returns `value` from the lane whose index is this lane's index xor `distance`.
template <class Value>
__device__ __forceinline__ Value shuffle_xor(unsigned lanes, Value value, int distance) {
  unsigned words[sizeof(Value) / sizeof(unsigned)];
  memcpy(words, &value, sizeof words);
  for (unsigned& word : words) word = __shfl_xor_sync(lanes, word, distance);
  memcpy(&value, words, sizeof words);
  return value;
}

}  // namespace hopgrad::cuda
