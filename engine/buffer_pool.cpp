#include "engine/buffer_pool.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <mutex>
#include <vector>

namespace hopgrad {

struct Bin {
  Device device;
  std::size_t bytes;
  auto operator<=>(const Bin&) const = default;
};

namespace {

// Four size classes per power of two, so that similar requests share buffers and waste at most 20%.
Bin choose_bin(Device device, std::size_t bytes) {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / 4, 256);
  return {device, (bytes + step - 1) / step * step};
}

// Tells AddressSanitizer that only the first `bytes` bytes of `buffer` are in use.
void mark_usable([[maybe_unused]] void* buffer, [[maybe_unused]] Bin bin,
                 [[maybe_unused]] std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  if (bin.device != Device::cpu) return;
  ASAN_POISON_MEMORY_REGION(buffer, bin.bytes);
  ASAN_UNPOISON_MEMORY_REGION(buffer, bytes);
#endif
}

std::atomic<std::size_t> allocation_count = 0;
thread_local BufferPool* scoped_pool = nullptr;

// Never destroyed, since a static tensor may outlive it.
BufferPool& get_shared_pool() {
  static auto* const kPool = new std::shared_ptr(make_buffer_pool());
  return **kPool;
}

}  // namespace

class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  ~BufferPool() { release_cached(); }

  void* acquire_buffer(Bin bin) {
    const std::scoped_lock lock(mutex_);
    FreeList& free_list = free_lists_[bin];
    if (!free_list.cached.empty()) {
      void* buffer = free_list.cached.back();  // the most recent is the most likely to be in cache
      free_list.cached.pop_back();
      return buffer;
    }
    free_list.cached.reserve(free_list.buffer_count + 1);  // so that release_buffer cannot throw
    free_list.backend = &kernels::get_backend(bin.device);
    void* buffer = free_list.backend->allocate_memory(bin.bytes);
    if (!buffer) {
      release_cached();
      get_shared_pool().release_cached();
      buffer = free_list.backend->allocate_memory(bin.bytes);
    }
    if (!buffer) kernels::throw_out_of_memory(bin.device, bin.bytes);
    ++free_list.buffer_count;
    ++allocation_count;
    return buffer;
  }

  void release_buffer(Bin bin, void* buffer) {
    const std::scoped_lock lock(mutex_);
    free_lists_[bin].cached.push_back(buffer);
  }

  void release_cached() {
    const std::scoped_lock lock(mutex_);
    for (auto& [bin, free_list] : free_lists_) {
      for (void* buffer : free_list.cached) free_list.backend->release_memory(buffer);
      free_list.buffer_count -= free_list.cached.size();
      free_list.cached.clear();
    }
  }

 private:
  struct FreeList {
    kernels::Backend* backend = nullptr;
    std::vector<void*> cached;
    std::size_t buffer_count = 0;
  };

  std::recursive_mutex mutex_;
  std::map<Bin, FreeList> free_lists_;
};

std::shared_ptr<BufferPool> make_buffer_pool() { return std::make_shared<BufferPool>(); }

PoolScope::PoolScope(BufferPool& pool) : outer_(std::exchange(scoped_pool, &pool)) {}

PoolScope::~PoolScope() { scoped_pool = outer_; }

std::pmr::memory_resource* get_metadata_resource() {
  static auto* const kMemory = new std::pmr::synchronized_pool_resource;  // never destroyed either
  return kMemory;
}

std::shared_ptr<void> acquire_buffer(Device device, std::size_t bytes) {
  const Bin bin = choose_bin(device, bytes + kernels::kReadPadding);
  BufferPool& pool = scoped_pool ? *scoped_pool : get_shared_pool();
  void* buffer = pool.acquire_buffer(bin);
  mark_usable(buffer, bin, bytes + kernels::kReadPadding);
  const auto release_buffer = [bin, owner = pool.shared_from_this()](void* used) {
    mark_usable(used, bin, 0);
    owner->release_buffer(bin, used);
  };
  return {buffer, release_buffer,
          std::pmr::polymorphic_allocator<std::byte>(get_metadata_resource())};
}

void release_cached_buffers() { get_shared_pool().release_cached(); }

std::size_t get_system_allocation_count() { return allocation_count; }

}  // namespace hopgrad
