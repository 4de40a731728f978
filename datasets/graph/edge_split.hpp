// Held-out edges and non-edges of an undirected graph. Each pair appears once, with source <
// target, so a reversed edge cannot leak.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "datasets/graph/edges.hpp"
#include "engine/random.hpp"

namespace hopgrad {

std::vector<Edge> list_distinct_edges(const Csr& adjacency);

struct EdgeSplit {
  Csr training_adjacency;
  std::vector<Edge> held_out;
};

// Holds out `fraction` of the edges, or as many as possible. The edges of a random spanning forest
// are never held out, which preserves the connected components.
EdgeSplit split_edges(const Csr& adjacency, double fraction, Random& random);

struct NodeRange {
  Index begin, end;

  bool contains(Index node) const { return node >= begin && node < end; }
};

// Two ranges that cover all nodes, such that every edge has one end in each.
struct Bipartition {
  NodeRange sources, targets;
};

// For a graph with two namespaces and no edge within either.
std::optional<Bipartition> find_bipartition(std::span<const Edge> edges,
                                            std::span<const Index> namespace_ends);

// A symmetric matrix of the pairs that are listed with weight 0. Without any, it has no rows.
Csr list_zero_weight_pairs(Size node_count, std::span<const Edge> edges,
                           std::span<const float> weights);

// Uniformly chosen pairs that are not edges: `count` of them, or all if there are fewer. With a
// `bipartition`, each has one end in either range.
std::vector<Edge> sample_non_edges(const Csr& adjacency, Size count, Random& random,
                                   std::optional<Bipartition> bipartition = {});

}  // namespace hopgrad
