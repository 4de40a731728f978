#include "datasets/graph/edges.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <utility>

#include "datasets/io/large_vector.hpp"
#include "kernels/error.hpp"
#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

// An entry's key is twice its column, plus 1 if the edge was listed in the opposite direction. A
// weighted entry has the key in its upper half, and the weight's bits in its lower one.
std::uint32_t get_key(std::uint32_t entry) { return entry; }
std::uint32_t get_key(std::uint64_t entry) { return entry >> 32U; }
float get_weight(std::uint64_t entry) { return std::bit_cast<float>(std::uint32_t(entry)); }
std::uint64_t make_entry(std::uint32_t key, float weight) {
  return std::uint64_t{key} << 32U | std::bit_cast<std::uint32_t>(weight);
}

// Counts the smaller keys of each entry, which vectorises and has no branch to mispredict.
template <std::size_t kCapacity, class Entry>
void sort_by_rank(std::span<Entry> entries) {
  std::array<Entry, kCapacity> copies{};
  std::array<std::int32_t, kCapacity> keys{};
  for (std::size_t i = 0; i < entries.size(); ++i) {
    copies[i] = entries[i];
    keys[i] = std::int32_t(get_key(entries[i]) ^ 1U << 31U);  // SSE2 compares only signed integers
  }
  std::array<std::int32_t, kCapacity> ranks{};
  for (std::size_t i = 0; i < entries.size(); ++i) {
#pragma omp simd
    for (std::size_t j = 0; j < kCapacity; ++j) ranks[j] += std::int32_t(keys[i] < keys[j]);
  }
  std::array<std::uint8_t, kCapacity> tie_counts{};
  for (std::size_t i = 0; i < entries.size(); ++i) {
    entries[ranks[i] + tie_counts[ranks[i]]++] = copies[i];
  }
}

template <class Entry>
void sort_entries(std::span<Entry> entries) {
  if (entries.size() <= 16) return sort_by_rank<16>(entries);
  if (entries.size() <= 32) return sort_by_rank<32>(entries);
  if (entries.size() <= 64) return sort_by_rank<64>(entries);
  std::sort(entries.begin(), entries.end());
}

template <class Entry>
class EdgeMerger {
 public:
  static constexpr bool kIsWeighted = sizeof(Entry) == 8;

  EdgeMerger(Size node_count, std::span<const Edge> edges, std::span<const float> weights)
      : edges_(edges), weights_(weights), offsets_(node_count + 1) {}

  MergedEdges merge(std::optional<Direction> direction, RepeatedWeights repeats) {
    scatter_entries(direction != Direction::directed);
    const Size node_count = std::ssize(offsets_) - 1;
    // The row lengths of both results, since the direction may depend on them.
    Csr directed{node_count, std::vector<Index>(node_count + 1)};
    Csr undirected = directed;
    std::vector<Index> ends(node_count);
    for_each_row([&](Size row) {
      ends[row] = sort_row(row, repeats);
      Index forward_count = 0;
      Index neighbour_count = 0;
      for (Index i = offsets_[row]; i < ends[row]; ++i) {
        forward_count += Index(get_key(entries_[i]) % 2 == 0);
        neighbour_count +=
            Index(i == offsets_[row] || get_key(entries_[i]) / 2 != get_key(entries_[i - 1]) / 2);
      }
      directed.offsets[row + 1] = forward_count;
      undirected.offsets[row + 1] = neighbour_count;
    });
    for (Csr* matrix : {&directed, &undirected}) {
      std::partial_sum(matrix->offsets.begin(), matrix->offsets.end(), matrix->offsets.begin());
    }
    const Size arc_count = directed.offsets.back();
    const Size pair_count = undirected.offsets.back() / 2;
    const bool is_directed = direction ? direction == Direction::directed
                                       : arc_count > pair_count && arc_count < 2 * pair_count;
    Csr& adjacency = is_directed ? directed : undirected;
    gather_rows(ends, is_directed, adjacency);
    return {std::move(adjacency),
            {.distinct = is_directed ? arc_count : pair_count},
            is_directed ? Direction::directed : Direction::undirected};
  }

 private:
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    constexpr Size kBlockRowCount = 1024;
    const Size row_count = std::ssize(offsets_) - 1;
    parallel_for(kernels::ceil_div(row_count, kBlockRowCount), [&](Size block) {
      for (Size row = block * kBlockRowCount;
           row < std::min((block + 1) * kBlockRowCount, row_count); ++row) {
        visit(row);
      }
    });
  }

  // A counting sort into rows.
  void scatter_entries(bool adds_reversals) {
    const Size node_count = std::ssize(offsets_) - 1;
    const Size count = std::ssize(edges_);
    const Size chunk_count = get_chunk_count(count, std::max<Size>(node_count, 1 << 16));
    std::vector<std::vector<Index>> next(chunk_count, std::vector<Index>(node_count));
    // `prefetch` gets the same positions a little earlier, so that the cache misses overlap.
    const auto for_each_entry = [&](const auto& visit, const auto& prefetch) {
      constexpr Size kLookAhead = 16;
      parallel_for(chunk_count, [&](Size chunk) {
        Index* positions = next[chunk].data();
        for (Size i = count * chunk / chunk_count, end = count * (chunk + 1) / chunk_count; i < end;
             ++i) {
          const auto prefetch_side = [&](Index Edge::* side) {
            __builtin_prefetch(positions + edges_[std::min(i + 2 * kLookAhead, end - 1)].*side);
            prefetch(positions[edges_[std::min(i + kLookAhead, end - 1)].*side]);
          };
          prefetch_side(&Edge::target);
          if (adds_reversals) prefetch_side(&Edge::source);
          const auto [source, target] = edges_[i];
          if (source == target || (kIsWeighted && weights_[i] == 0)) continue;
          visit(positions[target], i, 2 * std::uint32_t(source));
          if (adds_reversals) visit(positions[source], i, 2 * std::uint32_t(target) + 1);
        }
      });
    };
    for_each_entry([](Index& length, Size, std::uint32_t) { ++length; }, [](Index) {});
    for (Index row = 0, total = 0; row < node_count; offsets_[++row] = total) {
      for (std::vector<Index>& starts : next) total += std::exchange(starts[row], total);
    }
    resize_large_vector(entries_, offsets_.back());
    for_each_entry(
        [&](Index& position, Size i, std::uint32_t key) {
          entries_[position++] = kIsWeighted ? Entry(make_entry(key, weights_[i])) : key;
        },
        [&](Index position) { __builtin_prefetch(entries_.data() + position, 1); });
  }

  // Leaves one entry for each key, and returns the new end of the row.
  Index sort_row(Size row, RepeatedWeights repeats) {
    Entry* kept = entries_.data() + offsets_[row];
    Entry* const end = entries_.data() + offsets_[row + 1];
    sort_entries(std::span(kept, end));
    if constexpr (!kIsWeighted) return Index(std::unique(kept, end) - entries_.data());
    for (const Entry* entry = kept; entry != end;) {
      const std::uint32_t key = get_key(*entry);
      double weight = 0;
      for (; entry != end && get_key(*entry) == key; ++entry) {
        weight = repeats == RepeatedWeights::sum ? weight + get_weight(*entry)
                                                 : std::max<double>(weight, get_weight(*entry));
      }
      *kept++ = Entry(make_entry(key, float(std::min<double>(weight, FLT_MAX))));
    }
    return Index(kept - entries_.data());
  }

  void gather_rows(std::span<const Index> ends, bool is_directed, Csr& adjacency) const {
    resize_large_vector(adjacency.indices, adjacency.offsets.back());
    resize_large_vector(adjacency.values, kIsWeighted ? adjacency.offsets.back() : 0);
    for_each_row([&](Size row) {
      Index position = adjacency.offsets[row] - 1;
      Index previous = -1;
      for (Index i = offsets_[row]; i < ends[row]; ++i) {
        if (is_directed && get_key(entries_[i]) % 2 == 1) continue;
        const auto column = Index(get_key(entries_[i]) / 2);
        position += Index(std::exchange(previous, column) != column);
        adjacency.indices[position] = column;
        if (kIsWeighted) {
          adjacency.values[position] =
              std::max(adjacency.values[position], get_weight(entries_[i]));
        }
      }
    });
    if (std::ranges::adjacent_find(adjacency.values, std::not_equal_to()) ==
        adjacency.values.end()) {
      adjacency.values = std::vector<float>();
    }
  }

  std::span<const Edge> edges_;
  std::span<const float> weights_;
  std::vector<Index> offsets_;
  std::vector<Entry> entries_;
};

}  // namespace

MergedEdges merge_edges(Size node_count, std::span<const Edge> edges,
                        std::optional<Direction> direction, std::span<const float> weights,
                        RepeatedWeights repeats) {
  if (2 * std::ssize(edges) > kMaxIndex) {
    throw Error(fmt::format("there are more edges than the limit of {}", kMaxIndex / 2));
  }
  const auto is_weight = [](float weight) { return std::isfinite(weight) && weight >= 0; };
  if ((!weights.empty() && weights.size() != edges.size()) ||
      !std::all_of(weights.begin(), weights.end(), is_weight)) {
    throw Error("every edge needs a weight that is finite and not negative, or none may have one");
  }
  Size loop_count = 0;
  Size zero_count = 0;
  for (Size i = 0; i < std::ssize(edges); ++i) {
    const auto [source, target] = edges[i];
    if (std::min(source, target) < 0 || std::max(source, target) >= node_count) {
      throw Error(fmt::format("the edge from {} to {} leaves the graph's {} nodes", source, target,
                              node_count));
    }
    loop_count += Size(source == target);
    zero_count += Size(source != target && !weights.empty() && weights[i] == 0);
  }
  MergedEdges merged =
      weights.empty()
          ? EdgeMerger<std::uint32_t>(node_count, edges, weights).merge(direction, repeats)
          : EdgeMerger<std::uint64_t>(node_count, edges, weights).merge(direction, repeats);
  merged.counts.self_loops = loop_count;
  merged.counts.zero_weights = zero_count;
  merged.counts.merged = std::ssize(edges) - loop_count - zero_count - merged.counts.distinct;
  return merged;
}

Csr symmetrise_adjacency(const Csr& adjacency) {
  std::vector<Edge> edges;
  edges.reserve(adjacency.get_nonzero_count());
  for (Index node = 0; node < adjacency.get_row_count(); ++node) {
    for (const Index source : adjacency.row(node)) edges.push_back({source, node});
  }
  return merge_edges(adjacency.get_row_count(), edges, Direction::undirected, adjacency.values)
      .adjacency;
}

std::vector<float> compute_loop_weights(const Csr& adjacency) {
  std::vector<double> sums(adjacency.values.empty() ? 0 : adjacency.get_row_count());
  std::vector<Index> counts(sums.size());
  for (Index node = 0; node < std::ssize(sums); ++node) {
    for (Index entry = adjacency.offsets[node]; entry < adjacency.offsets[node + 1]; ++entry) {
      for (const Index end : {node, adjacency.indices[entry]}) {
        sums[end] += adjacency.values[entry];
        ++counts[end];
      }
    }
  }
  std::vector<float> weights(adjacency.get_row_count(), 1);
  for (std::size_t node = 0; node < sums.size(); ++node) {
    if (counts[node] > 0) weights[node] = float(sums[node] / counts[node]);
  }
  return weights;
}

Csr add_self_loops(const Csr& adjacency) {
  const std::vector<float> loops = compute_loop_weights(adjacency);
  Csr looped{.columns = adjacency.columns};
  looped.indices.reserve(adjacency.get_nonzero_count() + adjacency.get_row_count());
  for (Index node = 0; node < adjacency.get_row_count(); ++node) {
    looped.indices.push_back(node);
    if (!adjacency.values.empty()) looped.values.push_back(loops[node]);
    looped.append_row_entries(adjacency, node);
    looped.end_row();
  }
  return looped;
}

}  // namespace hopgrad
