// Utilities of the back end: checked calls, the stream, and device memory.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>

namespace hopgrad::cuda {

void check_cuda(cudaError_t status, std::string_view call);

// For destructors, which cannot throw: the next check_cuda() reports the failure.
void defer_error(bool succeeded, const char* call) noexcept;

#define HOPGRAD_CUDA(function, ...) hopgrad::cuda::check_cuda(function(__VA_ARGS__), #function)

// All work runs in order on this one stream. The first call finds the GPU, or throws.
cudaStream_t get_stream();

// Throws, naming `action`, if this thread is capturing the stream.
void throw_if_capturing(std::string_view action);

void* try_allocate_buffer(std::size_t bytes);  // null if the device is out of memory
void free_buffer(void* memory) noexcept;
void clear_buffer(void* memory, std::size_t bytes);

// For the back end's own buffers. Throws if the device is out of memory.
std::shared_ptr<void> allocate_buffer(std::size_t bytes);

template <class T>
constexpr cudaDataType kDataType = std::is_same_v<T, float> ? CUDA_R_32F : CUDA_R_64F;

}  // namespace hopgrad::cuda
