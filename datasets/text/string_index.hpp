#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/functor.hpp"

namespace hopgrad {

// Gives distinct strings the indices 0, 1, ... in order of insertion. An id is opaque: "007" is not
// "7".
class StringIndex {
 public:
  StringIndex() = default;
  explicit StringIndex(const std::vector<std::string>& ids);

  Size size() const { return std::ssize(starts_); }

  // Valid until the next add().
  std::string_view operator[](Index number) const { return get_string(starts_[number]); }

  void reserve(Size count);

  std::optional<Index> find(std::string_view id) const;
  Index add(std::string_view id);

  // Several times faster than one by one, since the waits for memory overlap.
  std::vector<Index> add_all(std::span<const std::string_view> ids);
  std::vector<Index> add_all(const StringIndex& others);
  std::vector<Index> add_all_but_blanks(std::span<const std::string_view> ids);  // -1 for a blank

  // The position of each id in the order by length, and then by bytes.
  std::vector<Index> compute_sort_ranks() const;

 private:
  struct Slot {
    std::uint32_t hash, start;  // a start of 0 marks a free slot
  };

  std::string_view get_string(std::uint32_t start) const {
    return {reinterpret_cast<const char*>(records_.data() + start + 2), records_[start + 1]};
  }
  std::size_t find_slot(std::string_view id, std::uint32_t hash) const;
  Index add(std::string_view id, std::uint32_t hash);
  std::vector<Index> add_batch(std::span<const std::string_view> ids, bool skips_blanks);

  // A record is an id's number, its length and its bytes, so a lookup reads one slot and one
  // record.
  std::vector<std::uint32_t> records_ = {0};
  std::vector<std::uint32_t> starts_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
};

// "0", "1", ... for data whose nodes are only rows.
std::vector<std::string> make_sequential_ids(Size count);

}  // namespace hopgrad
