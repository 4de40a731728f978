#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "datasets/graph/edges.hpp"

namespace hopgrad {

// The connected components of a graph, as its edges are added.
class UnionFind {
 public:
  explicit UnionFind(Size node_count) : parents_(node_count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  // Returns whether the edge merged two components.
  bool merge_components(Edge edge) {
    const Index a = find_root(edge.source);
    const Index b = find_root(edge.target);
    parents_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

  // The same node for all of a component.
  Index find_root(Index node) {
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }

 private:
  std::vector<Index> parents_;
};

}  // namespace hopgrad
