// Device memory: one address range, inaccessible to the host between launches.
#include <cuda_runtime.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#include "tests/emulator/emulator.hpp"

namespace emulator {
namespace {

constexpr std::size_t kCapacity = std::size_t{1} << 30U;
constexpr std::size_t kAlignment = 256;

struct Arena {
  char* start = static_cast<char*>(
      mmap(nullptr, kCapacity, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::map<std::size_t, std::size_t> sizes;  // of live allocations, by offset

  std::size_t get_offset(const void* memory) const {
    return reinterpret_cast<std::uintptr_t>(memory) - reinterpret_cast<std::uintptr_t>(start);
  }

  std::size_t find_first_gap(std::size_t bytes) const {
    std::size_t gap = 0;
    for (const auto& [offset, size] : sizes) {
      if (gap + bytes < offset) break;
      gap = (offset + size) / kAlignment * kAlignment + kAlignment;
    }
    return gap;
  }
};

Arena& get_arena() {
  static auto* const kArena = new Arena;
  return *kArena;
}

// Sizes and pairs of floats lie outside this range; the heap and the stacks lie inside.
bool is_mapped_address(std::uintptr_t word) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* page = reinterpret_cast<void*>(word - word % sysconf(_SC_PAGESIZE));
  return word >> 40U != 0 && word >> 48U == 0 && msync(page, 1, MS_ASYNC) == 0;
}

}  // namespace

Settings& get_settings() {
  static Settings current = [] {
    const char* limit = std::getenv("HOPGRAD_EMULATOR_MIB");
    return Settings{.memory_bytes = limit ? std::stoul(limit) << 20U : kCapacity};
  }();
  return current;
}

bool is_on_device(const void* memory, std::size_t bytes) {
  const std::size_t offset = get_arena().get_offset(memory);
  auto owner = get_arena().sizes.upper_bound(offset);
  if (offset >= kCapacity || owner == get_arena().sizes.begin()) return false;
  --owner;
  return offset + bytes <= owner->first + owner->second;
}

bool has_host_pointer(const void* argument, std::size_t bytes) {
  for (std::size_t at = 0; at + sizeof(void*) <= bytes; at += sizeof(void*)) {
    const void* word = nullptr;
    std::memcpy(static_cast<void*>(&word), static_cast<const char*>(argument) + at, sizeof word);
    if (!is_on_device(word, 0) && is_mapped_address(reinterpret_cast<std::uintptr_t>(word))) {
      return true;
    }
  }
  return false;
}

void with_device_memory(const std::function<void()>& work) {
  if (get_arena().sizes.empty()) return work();
  const auto [offset, size] = *get_arena().sizes.rbegin();
  mprotect(get_arena().start, offset + size, PROT_READ | PROT_WRITE);
  work();
  mprotect(get_arena().start, offset + size, PROT_NONE);
}

}  // namespace emulator

using namespace emulator;

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  if (const cudaError_t status = finish_work(); status != cudaSuccess) return status;
  const std::size_t offset = get_arena().find_first_gap(bytes);
  if (offset + bytes > std::min(get_settings().memory_bytes, kCapacity)) {
    return cudaErrorMemoryAllocation;
  }
  ++get_counts().allocations;
  get_arena().sizes[offset] = bytes;
  *memory = get_arena().start + offset;
  // Only the first MiB: the cost of mprotect grows with the pages that have been touched.
  with_device_memory([&] { std::memset(*memory, 0xff, std::min<std::size_t>(bytes, 1 << 20)); });
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  if (const cudaError_t status = finish_work(); status != cudaSuccess) return status;
  return get_arena().sizes.erase(get_arena().get_offset(memory)) == 1
             ? cudaSuccess
             : cudaErrorInvalidDevicePointer;
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
  if (!is_on_device(memory, bytes)) return cudaErrorInvalidDevicePointer;
  return enqueue(stream, [=] { return std::memset(memory, value, bytes) != nullptr; });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (is_on_device(to, bytes) != (kind != cudaMemcpyDeviceToHost) ||
      is_on_device(from, bytes) != (kind != cudaMemcpyHostToDevice)) {
    return cudaErrorInvalidDevicePointer;
  }
  get_counts().host_copies += std::size_t(kind != cudaMemcpyDeviceToDevice);
  return enqueue(stream, [=] { return std::memcpy(to, from, bytes) != nullptr; });
}
