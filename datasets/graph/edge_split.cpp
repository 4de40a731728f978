#include "datasets/graph/edge_split.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "datasets/graph/union_find.hpp"

namespace hopgrad {
namespace {

bool has_edge(const Csr& adjacency, Index a, Index b) {
  return std::binary_search(adjacency.row(a).begin(), adjacency.row(a).end(), b);
}

}  // namespace

std::vector<Edge> list_distinct_edges(const Csr& adjacency) {
  std::vector<Edge> edges;
  for (Index node = 0; node < adjacency.get_row_count(); ++node) {
    for (const Index other : adjacency.row(node)) {
      if (node < other) edges.push_back({node, other});
    }
  }
  return edges;
}

EdgeSplit split_edges(const Csr& adjacency, double fraction, Random& random) {
  std::vector<Edge> edges = list_distinct_edges(adjacency);
  random.shuffle(edges);
  UnionFind components(adjacency.get_row_count());
  std::vector<Edge> training_edges;
  std::vector<Edge> removable;
  for (const Edge edge : edges) {
    (components.merge_components(edge) ? training_edges : removable).push_back(edge);
  }
  random.shuffle(removable);  // the first removable edges close the shortest cycles
  const Size held_out_count =
      std::min(Size(std::ceil(fraction * double(edges.size()))), std::ssize(removable));
  training_edges.insert(training_edges.end(), removable.begin() + held_out_count, removable.end());
  removable.resize(held_out_count);
  std::vector<float> weights;
  for (const auto [source, target] :
       adjacency.values.empty() ? std::span<Edge>() : training_edges) {
    const auto row = adjacency.row(source);
    weights.push_back(
        adjacency.get_row_values(source)[std::ranges::lower_bound(row, target) - row.begin()]);
  }
  return {merge_edges(adjacency.get_row_count(), training_edges, Direction::undirected, weights)
              .adjacency,
          removable};
}

std::optional<Bipartition> find_bipartition(std::span<const Edge> edges,
                                            std::span<const Index> namespace_ends) {
  if (namespace_ends.size() != 2 || edges.empty()) return {};
  const NodeRange first{0, namespace_ends[0]};
  const NodeRange second{first.end, namespace_ends[1]};
  const auto is_crossing = [&](Edge edge) {
    return first.contains(edge.source) != first.contains(edge.target);
  };
  if (!std::ranges::all_of(edges, is_crossing)) return {};
  return first.contains(edges[0].source) ? Bipartition{first, second} : Bipartition{second, first};
}

Csr list_zero_weight_pairs(Size node_count, std::span<const Edge> edges,
                           std::span<const float> weights) {
  std::vector<Edge> pairs;
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] == 0) pairs.push_back(edges[row]);
  }
  if (pairs.empty()) return {};
  return merge_edges(node_count, pairs, Direction::undirected).adjacency;
}

std::vector<Edge> sample_non_edges(const Csr& adjacency, Size count, Random& random,
                                   std::optional<Bipartition> bipartition) {
  const Size node_count = adjacency.get_row_count();
  // One end is below `low_end`, and the other is at least `high_begin`.
  const Size high_begin =
      bipartition ? std::max(bipartition->sources.begin, bipartition->targets.begin) : 0;
  const Size low_end = bipartition ? high_begin : node_count;
  const Size pair_count =
      bipartition ? low_end * (node_count - high_begin) : node_count * (node_count - 1) / 2;
  std::vector<Edge> pairs;
  // If rejection sampling would often fail, there are few enough pairs to enumerate.
  if (2 * (adjacency.get_nonzero_count() / 2 + count) > pair_count) {
    for (Index a = 0; a < low_end; ++a) {
      for (Index b = std::max(a + 1, Index(high_begin)); b < node_count; ++b) {
        if (!has_edge(adjacency, a, b)) pairs.push_back({a, b});
      }
    }
    random.shuffle(pairs);
    pairs.resize(std::min(count, std::ssize(pairs)));
    return pairs;
  }
  std::unordered_set<Size> seen;
  while (std::ssize(pairs) < count) {
    const auto [a, b] =
        std::minmax({Index(random.draw_integer(low_end)),
                     Index(high_begin + random.draw_integer(node_count - high_begin))});
    if (a != b && !has_edge(adjacency, a, b) && seen.insert(a * node_count + b).second) {
      pairs.push_back({a, b});
    }
  }
  return pairs;
}

}  // namespace hopgrad
