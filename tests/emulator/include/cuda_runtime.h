// What lets an ordinary compiler build and launch a kernel. Grids and blocks have one dimension.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static  // blocks run one at a time

struct dim3 {
  unsigned x = 0;
};

extern dim3 threadIdx, blockIdx;

void __syncthreads();
unsigned __shfl_xor_sync(unsigned lanes, unsigned value, int distance);

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  cudaStream_t stream;
};

namespace emulator {

cudaError_t launch(const cudaLaunchConfig_t& grid, std::function<void()> thread);
bool has_host_pointer(const void* argument, std::size_t bytes);

// Padding may hold anything, so without a way to clear it only plain pointers are checked.
template <class T>
bool has_host_pointer(T argument) {
#if __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(&argument);
#else
  if (!std::is_pointer_v<T>) return false;
#endif
  return has_host_pointer(static_cast<const void*>(&argument), sizeof(T));
}

}  // namespace emulator

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* grid, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  if ((emulator::has_host_pointer(arguments) || ...)) return cudaErrorInvalidDevicePointer;
  return emulator::launch(*grid, [=] { kernel(arguments...); });
}
