// Released buffers are cached for reuse, so a training step allocates nothing after warm-up.
#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <utility>

#include "kernels/backend.hpp"

namespace hopgrad {

// Cached buffers of every device. There is one shared pool, and any number of private pools.
class BufferPool;
std::shared_ptr<BufferPool> make_buffer_pool();

// Makes this thread acquire buffers from `pool` for the scope's lifetime.
class PoolScope {
 public:
  explicit PoolScope(BufferPool& pool);
  ~PoolScope();
  PoolScope(const PoolScope&) = delete;
  PoolScope& operator=(const PoolScope&) = delete;

 private:
  BufferPool* outer_;
};

// The buffer returns to its pool when its last owner is destroyed. Throws if out of memory.
std::shared_ptr<void> acquire_buffer(Device device, std::size_t bytes);

// Frees the shared pool's cached buffers.
void release_cached_buffers();

// The total number of buffers that pools have allocated from a back end.
std::size_t get_system_allocation_count();

// A pool for the engine's small host objects: reference counts, gradient slots and closures.
std::pmr::memory_resource* get_metadata_resource();

template <class T, class... Args>
std::shared_ptr<T> make_pooled(Args&&... args) {
  return std::allocate_shared<T>(std::pmr::polymorphic_allocator<T>(get_metadata_resource()),
                                 std::forward<Args>(args)...);
}

}  // namespace hopgrad
