#include "datasets/text/string_index.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "datasets/io/large_vector.hpp"
#include "datasets/text/swar.hpp"
#include "engine/csr.hpp"
#include "kernels/error.hpp"
#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

// Most ids have 8 to 16 bytes, which two overlapping words cover without a loop or a call.
bool has_two_words(std::string_view id) { return id.size() - 8 <= 8; }
std::uint64_t load_last_word(std::string_view id) { return swar::load_word(&id.back() - 7); }

std::uint32_t compute_hash(std::string_view id) {
  if (!has_two_words(id)) return std::hash<std::string_view>()(id);
  std::uint64_t hash = (swar::load_word(&id.front()) + id.size()) * 0x9E3779B97F4A7C15U;
  hash = (hash ^ hash >> 32U ^ load_last_word(id)) * 0xD6E8FEB86659FD93U;
  return (hash ^ hash >> 32U) * 0xD6E8FEB86659FD93U >> 32U;
}

bool are_equal(std::string_view a, std::string_view b) {
  if (!has_two_words(a) || a.size() != b.size()) return a == b;
  return swar::load_word(&a.front()) == swar::load_word(&b.front()) &&
         load_last_word(a) == load_last_word(b);
}

}  // namespace

StringIndex::StringIndex(const std::vector<std::string>& ids) {
  add_all(std::vector<std::string_view>(ids.begin(), ids.end()));
}

std::size_t StringIndex::find_slot(std::string_view id, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t i = hash & mask;
  while (slots_[i].start != 0 &&
         (slots_[i].hash != hash || !are_equal(get_string(slots_[i].start), id))) {
    i = (i + 1) & mask;
  }
  return i;
}

std::optional<Index> StringIndex::find(std::string_view id) const {
  const Slot slot = slots_[find_slot(id, compute_hash(id))];
  return slot.start == 0 ? std::nullopt : std::optional(Index(records_[slot.start]));
}

Index StringIndex::add(std::string_view id) { return add(id, compute_hash(id)); }

Index StringIndex::add(std::string_view id, std::uint32_t hash) {
  Slot& slot = slots_[find_slot(id, hash)];
  if (slot.start != 0) return Index(records_[slot.start]);
  const std::size_t start = records_.size();
  const std::size_t end = start + 2 + (id.size() + 3) / 4;
  if (end > UINT32_MAX) throw Error("the ids take more than the limit of 16 GiB");
  if (end > records_.capacity()) reserve_large_vector(records_, 2 * end);
  records_.resize(end);
  records_[start] = size();
  records_[start + 1] = id.size();
  std::copy(id.begin(), id.end(), reinterpret_cast<char*>(records_.data() + start + 2));
  slot = {hash, std::uint32_t(start)};
  starts_.push_back(start);
  if (2 * starts_.size() > slots_.size()) reserve(size());
  return Index(size() - 1);
}

void StringIndex::reserve(Size count) {
  if (2 * count <= std::ssize(slots_)) return;
  const std::vector<Slot> old = std::exchange(slots_, {});
  resize_large_vector(slots_, std::bit_ceil(std::size_t(2 * count)));
  const std::size_t mask = slots_.size() - 1;
  for (const Slot slot : old) {
    if (slot.start == 0) continue;
    std::size_t i = slot.hash & mask;
    while (slots_[i].start != 0) i = (i + 1) & mask;
    slots_[i] = slot;
  }
}

std::vector<Index> StringIndex::add_all(std::span<const std::string_view> ids) {
  return add_batch(ids, false);
}

std::vector<Index> StringIndex::add_all_but_blanks(std::span<const std::string_view> ids) {
  return add_batch(ids, true);
}

[[gnu::flatten]] std::vector<Index> StringIndex::add_batch(std::span<const std::string_view> ids,
                                                           bool skips_blanks) {
  constexpr std::size_t kBatch = 128;
  std::vector<Index> numbers(ids.size());
  std::array<std::uint32_t, kBatch> hashes{};
  for (std::size_t first = 0; first < ids.size(); first += kBatch) {
    const std::size_t count = std::min(kBatch, ids.size() - first);
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t i = 0; i < count; ++i) {
      hashes[i] = compute_hash(ids[first + i]);
      __builtin_prefetch(&slots_[hashes[i] & mask]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      std::size_t at = hashes[i] & mask;
      while (slots_[at].hash != hashes[i] && slots_[at].start != 0) at = (at + 1) & mask;
      const char* record = reinterpret_cast<const char*>(&records_[slots_[at].start]);
      __builtin_prefetch(record);
      __builtin_prefetch(record + 7 + ids[first + i].size());
    }
    for (std::size_t i = 0; i < count; ++i) {
      numbers[first + i] =
          skips_blanks && ids[first + i].empty() ? -1 : add(ids[first + i], hashes[i]);
    }
  }
  return numbers;
}

std::vector<Index> StringIndex::add_all(const StringIndex& others) {
  reserve(others.size());
  std::vector<std::string_view> ids(others.size());
  for (Index i = 0; i < others.size(); ++i) ids[i] = others[i];
  return add_all(ids);
}

std::vector<Index> StringIndex::compute_sort_ranks() const {
  // The eight bytes after what all ids share settle most comparisons without a look at the text.
  std::string_view shared = size() > 0 ? (*this)[0] : "";
  for (Index i = 1; i < size(); ++i) {
    const std::string_view id = (*this)[i];
    shared =
        shared.substr(0, std::mismatch(shared.begin(), shared.end(), id.begin(), id.end()).first -
                             shared.begin());
  }
  struct Key {
    std::uint64_t bytes;
    std::uint32_t length;
    Index number;
  };
  std::vector<Key> keys(size());
  for (Index i = 0; i < size(); ++i) {
    const std::string_view rest = (*this)[i].substr(shared.size());
    keys[i] = {0, std::uint32_t(rest.size()), i};
    for (const unsigned char c : rest.substr(0, 8)) keys[i].bytes = keys[i].bytes << 8U | c;
  }
  const auto precedes = [&](const Key& a, const Key& b) {
    if (a.length != b.length) return a.length < b.length;
    return a.bytes != b.bytes ? a.bytes < b.bytes : (*this)[a.number] < (*this)[b.number];
  };
  // Integer ids arrive as a long sorted run and a few more.
  const auto unsorted = std::ranges::is_sorted_until(keys, precedes);
  const auto middle = unsorted + (keys.end() - unsorted) / 2;
  parallel_for(2, [&](Size half) {
    std::sort(half == 0 ? unsorted : middle, half == 0 ? middle : keys.end(), precedes);
  });
  std::inplace_merge(unsorted, middle, keys.end(), precedes);
  std::inplace_merge(keys.begin(), unsorted, keys.end(), precedes);
  std::vector<Index> positions(size());
  for (Index position = 0; position < size(); ++position) {
    positions[keys[position].number] = position;
  }
  return positions;
}

std::vector<std::string> make_sequential_ids(Size count) {
  std::vector<std::string> ids(count);
  for (Size row = 0; row < count; ++row) ids[row] = std::to_string(row);
  return ids;
}

}  // namespace hopgrad
