#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "kernels/functor.hpp"

namespace hopgrad {

// Maps nodes to indices, in time and memory proportional to the number of entries. It is a hash
// table with linear probing while the entries are a small fraction of the graph, and then an array.
class NodeMap {
 public:
  static constexpr Index kAbsent = -1;

  NodeMap(Size node_count, Size expected_size)
      : node_count_(node_count),
        keys_(node_count > kMaxArraySlotsPerEntry * expected_size
                  ? std::bit_ceil(2 * std::size_t(expected_size) + 2)
                  : 0,
              kAbsent),
        values_(keys_.empty() ? std::size_t(node_count) : keys_.size(), kAbsent) {}

  // The value of a new node is kAbsent. The next call invalidates the reference.
  Index& operator[](Index node) { return keys_.empty() ? values_[node] : find_or_insert(node); }

 private:
  static constexpr Size kMaxArraySlotsPerEntry = 32;

  [[gnu::noinline]] Index& find_or_insert(Index node) {
    if (2 * size_ >= std::ssize(keys_)) {
      NodeMap larger(node_count_, 2 * size_);
      for (std::size_t slot = 0; slot < keys_.size(); ++slot) {
        if (keys_[slot] != kAbsent) larger[keys_[slot]] = values_[slot];
      }
      return (*this = std::move(larger))[node];
    }
    const std::size_t mask = keys_.size() - 1;
    std::size_t slot = (std::uint64_t(node) * 0x9E3779B97F4A7C15U >> 32U) & mask;  // Fibonacci hash
    while (keys_[slot] != node && keys_[slot] != kAbsent) slot = (slot + 1) & mask;
    size_ += Size(keys_[slot] == kAbsent);
    keys_[slot] = node;
    return values_[slot];
  }

  Size node_count_, size_ = 0;
  std::vector<Index> keys_, values_;  // keys_ is empty if values_ is indexed by node
};

}  // namespace hopgrad
