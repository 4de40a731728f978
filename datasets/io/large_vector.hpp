// Vectors on huge pages. Faulting in small pages takes longer than filling them.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace hopgrad {

template <class T>
void reserve_large_vector(std::vector<T>& values, std::size_t capacity) {
  constexpr std::size_t kHugePageBytes = 1 << 21;
  const std::size_t bytes = capacity * sizeof(T);
  if (bytes < 2 * kHugePageBytes || capacity <= values.capacity()) return values.reserve(capacity);
  std::vector<T> larger;
  larger.reserve(capacity);
  const std::size_t offset = -reinterpret_cast<std::uintptr_t>(larger.data()) % kHugePageBytes;
  madvise(reinterpret_cast<char*>(larger.data()) + offset, bytes - offset, MADV_HUGEPAGE);
  larger.assign(values.begin(), values.end());
  values.swap(larger);
}

template <class T>
void resize_large_vector(std::vector<T>& values, std::size_t size) {
  reserve_large_vector(values, size);
  values.resize(size);
}

}  // namespace hopgrad
