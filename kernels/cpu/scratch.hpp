#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "kernels/backend.hpp"
#include "kernels/functor.hpp"

namespace hopgrad::cpu {

// One buffer for each element type.
using ScratchBuffers = std::vector<std::pair<const void*, std::vector<std::byte>>>;

// The buffers of the chunk that the calling thread is running. They follow the chunk and not the
// thread, since either a worker or its caller may run a chunk.
ScratchBuffers& get_scratch_buffers();

// Returns `count` elements of temporary memory, aligned to a cache line. The next call with the
// same T reuses the memory, so a step allocates nothing after warm-up.
template <class T>
T* get_scratch(Size count) {
  constexpr std::size_t kCacheLine = 64;
  static constexpr char kTypeKey = 0;
  ScratchBuffers& buffers = get_scratch_buffers();
  auto buffer = buffers.begin();
  while (buffer != buffers.end() && buffer->first != &kTypeKey) ++buffer;
  if (buffer == buffers.end()) buffer = buffers.insert(buffer, {&kTypeKey, {}});
  const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
  std::size_t space = bytes + kCacheLine + kernels::kReadPadding;
  if (buffer->second.size() < space) buffer->second.resize(space);
  void* start = buffer->second.data();
  return static_cast<T*>(std::align(kCacheLine, bytes, start, space));
}

}  // namespace hopgrad::cpu
