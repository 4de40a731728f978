#include "datasets/graph/hops.hpp"

#include <atomic>
#include <utility>

#include "datasets/graph/node_map.hpp"
#include "kernels/random.hpp"
#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

// Breadth-first searches, one after the other. The hop lists found so far are also the queue.
class HopSearch {
 public:
  HopSearch(const Csr& adjacency, Size hop_count, Size max_nodes_per_hop, Size root_count)
      : adjacency_(adjacency),
        hop_count_(hop_count),
        max_nodes_per_hop_(max_nodes_per_hop),
        last_roots_(adjacency.get_row_count(), root_count) {}

  void add_hop_lists(Index node, Csr& hop_lists, Fanout fanout = {}) {
    root_ = node;
    key_ = fanout.key;
    draw_count_ = 0;
    std::vector<Index>& visited = hop_lists.indices;
    std::size_t start = visited.size();
    visit_node(node, visited);
    for (Size hop = 0; hop < hop_count_; ++hop) {
      const std::size_t end = visited.size();
      Size edge_count = 0;
      for (std::size_t i = start; i < end; ++i) {
        edge_count += std::ssize(adjacency_.row(visited[i]));
      }
      key_ = kernels::mix(key_ + edge_count);
      if (hop == 0) {
        const NeighbourSample sample(adjacency_, node, fanout);
        for (Size i = 0; i < sample.size(); ++i) {
          visit_node(adjacency_.indices[sample.get_entry(i)], visited);
        }
        step_count_ += edge_count;
      } else if (max_nodes_per_hop_ > 0 && edge_count > kAttemptsPerNode * max_nodes_per_hop_) {
        visit_sampled_neighbours(start, end, visited);
      } else {
        visit_all_neighbours(start, end, visited);
        step_count_ += edge_count;
        if (max_nodes_per_hop_ > 0) subsample_nodes(end, visited);
      }
      start = end;
      hop_lists.end_row();
    }
  }

  Size get_step_count() const { return step_count_; }

 private:
  static constexpr Size kAttemptsPerNode = 4;

  std::size_t draw_index(std::size_t bound) {
    return std::uint64_t(kernels::hash_index(key_, 1, draw_count_++)) * bound >> 32U;
  }

  void visit_node(Index other, std::vector<Index>& visited) {
    if (std::exchange(last_roots_[other], root_) != root_) visited.push_back(other);
  }

  void visit_all_neighbours(std::size_t start, std::size_t end, std::vector<Index>& visited) {
    for (std::size_t i = start; i < end; ++i) {
      for (const Index other : adjacency_.row(visited[i])) visit_node(other, visited);
    }
  }

  void visit_sampled_neighbours(std::size_t start, std::size_t end, std::vector<Index>& visited) {
    for (Size i = 0;
         i < kAttemptsPerNode * max_nodes_per_hop_ && visited.size() < end + max_nodes_per_hop_;
         ++i) {
      const auto others = adjacency_.row(visited[start + draw_index(end - start)]);
      if (!others.empty()) visit_node(others[draw_index(others.size())], visited);
    }
  }

  void subsample_nodes(std::size_t start, std::vector<Index>& visited) {
    if (visited.size() <= start + max_nodes_per_hop_) return;
    for (std::size_t i = start; i < start + max_nodes_per_hop_; ++i) {
      std::swap(visited[i], visited[i + draw_index(visited.size() - i)]);
    }
    visited.resize(start + max_nodes_per_hop_);
  }

  const Csr& adjacency_;
  Size hop_count_, max_nodes_per_hop_;
  NodeMap last_roots_;
  Index root_ = 0;
  kernels::Word key_ = 0, draw_count_ = 0;
  Size step_count_ = 0;
};

}  // namespace

Csr build_hop_lists(const Csr& adjacency, std::span<const Index> nodes, Size hop_count,
                    Size max_nodes_per_hop, const std::function<Fanout(Size)>& get_fanout) {
  const Size node_count = std::ssize(nodes);
  // Unsampled hop lists are cheap to find but large, and concatenating chunks would store them
  // twice.
  std::vector<Csr> chunks(max_nodes_per_hop > 0 ? get_chunk_count(node_count, 1024) : 1);
  const Size chunk_count = std::ssize(chunks);
  parallel_for(chunk_count, [&](Size chunk) {
    HopSearch search(adjacency, hop_count, max_nodes_per_hop, node_count / chunk_count);
    Csr hop_lists{.columns = adjacency.columns};
    for (Size i = node_count * chunk / chunk_count; i < node_count * (chunk + 1) / chunk_count;
         ++i) {
      search.add_hop_lists(nodes[i], hop_lists, get_fanout ? get_fanout(i) : Fanout());
    }
    chunks[chunk] = std::move(hop_lists);
  });
  Csr hop_lists = std::move(chunks[0]);
  for (const Csr& chunk_lists : std::span(chunks).subspan(1)) {
    for (Size row = 0; row < chunk_lists.get_row_count(); ++row) {
      hop_lists.append_row_entries(chunk_lists, row);
      hop_lists.end_row();
    }
  }
  return hop_lists;
}

bool is_within_pair_limit(const Csr& adjacency, Size hop_count) {
  // In a dense graph, finding the pairs takes far more steps than there are pairs.
  constexpr Size kMaxSteps = 32 * kMaxPairCount;
  std::atomic<Size> pair_count = 0;
  std::atomic<Size> step_count = 0;
  const auto is_within_limits = [&] {
    return pair_count <= kMaxPairCount && step_count <= kMaxSteps;
  };
  const Size chunk_count = get_chunk_count(adjacency.get_row_count(), 1024);
  parallel_for(hop_count > 1 ? chunk_count : 0, [&](Size chunk) {
    HopSearch search(adjacency, hop_count, 0, adjacency.get_row_count());
    Csr hop_lists;
    for (Size node = chunk; node < adjacency.get_row_count() && is_within_limits();
         node += chunk_count) {
      hop_lists.offsets.resize(1);
      hop_lists.indices.clear();
      const Size before = search.get_step_count();
      search.add_hop_lists(Index(node), hop_lists);
      pair_count += hop_lists.get_nonzero_count() - hop_lists.offsets[1];
      step_count += search.get_step_count() - before;
    }
  });
  return is_within_limits();
}

}  // namespace hopgrad
