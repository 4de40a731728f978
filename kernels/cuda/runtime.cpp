#include "kernels/cuda/runtime.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "kernels/cuda/cuda.hpp"
#include "kernels/error.hpp"

namespace hopgrad::cuda {
namespace {

thread_local const char* failed_in_destructor = nullptr;

cudaDeviceProp get_supported_device() {
  const auto throw_error = [](const std::string& reason) {
    throw Error(fmt::format("cannot use CUDA: {}; use the CPU instead", reason));
  };
  int driver = 0;
  HOPGRAD_CUDA(cudaDriverGetVersion, &driver);
  if (driver == 0) throw_error("no NVIDIA driver is installed");
  int gpu_count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&gpu_count); status != cudaSuccess) {
    throw_error(cudaGetErrorString(status));
  }
  cudaDeviceProp gpu{};
  HOPGRAD_CUDA(cudaGetDeviceProperties, &gpu, 0);
  if (gpu.major * 10 + gpu.minor < 75) {
    throw_error(fmt::format("the {} has compute capability {}.{}, below 7.5", gpu.name, gpu.major,
                            gpu.minor));
  }
  return gpu;
}

}  // namespace

void check_cuda(cudaError_t status, std::string_view call) {
  const char* earlier = std::exchange(failed_in_destructor, nullptr);
  if (status != cudaSuccess) {
    throw Error(fmt::format("cuda: {} failed: {}", call, cudaGetErrorString(status)));
  }
  if (earlier) throw Error(fmt::format("cuda: an earlier {} failed", earlier));
}

void defer_error(bool succeeded, const char* call) noexcept {
  if (!succeeded) failed_in_destructor = call;
}

std::string get_device_name() { return get_supported_device().name; }

cudaStream_t get_stream() {
  static cudaStream_t shared_stream = [] {
    get_supported_device();
    cudaStream_t created = nullptr;
    HOPGRAD_CUDA(cudaStreamCreateWithFlags, &created, cudaStreamNonBlocking);
    return created;
  }();
  return shared_stream;
}

void* try_allocate_buffer(std::size_t bytes) {
  throw_if_capturing("allocate");
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // clears the error, which cuBLAS would otherwise report
    return nullptr;
  }
  check_cuda(status, "cudaMalloc");
  return memory;
}

void free_buffer(void* memory) noexcept {
  defer_error(cudaFree(memory) == cudaSuccess, "cudaFree");
}

void clear_buffer(void* memory, std::size_t bytes) {
  if (bytes > 0) HOPGRAD_CUDA(cudaMemsetAsync, memory, 0, bytes, get_stream());
}

std::shared_ptr<void> allocate_buffer(std::size_t bytes) {
  void* memory = try_allocate_buffer(std::max<std::size_t>(bytes, 1));
  if (!memory) kernels::throw_out_of_memory(Device::cuda, bytes);
  return {memory, free_buffer};
}

}  // namespace hopgrad::cuda
