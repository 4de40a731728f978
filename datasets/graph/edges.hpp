// From edges as they were listed to a clean adjacency matrix.
#pragma once

#include <optional>
#include <span>

#include "engine/csr.hpp"

namespace hopgrad {

struct Edge {
  Index source, target;
};

enum class Direction { undirected, directed };

struct EdgeCounts {
  Size distinct = 0;
  Size merged = 0;        // listed again or, in an undirected graph, reversed
  Size self_loops = 0;    // dropped: every model adds exactly one to each node
  Size zero_weights = 0;  // dropped
};

struct MergedEdges {
  Csr adjacency;  // row i lists the sources of the edges into i, in order
  EdgeCounts counts;
  Direction direction;
};

enum class RepeatedWeights { sum, max };

// There is a finite, non-negative weight for each edge, or none. Weights that are all equal are
// left out. An undirected edge that is listed in both directions gets the larger of its two
// weights. Without a `direction`, the graph is directed if some but not all pairs occur in both
// directions.
MergedEdges merge_edges(Size node_count, std::span<const Edge> edges,
                        std::optional<Direction> direction, std::span<const float> weights = {},
                        RepeatedWeights repeats = RepeatedWeights::sum);

// The same graph with every edge both ways.
Csr symmetrise_adjacency(const Csr& adjacency);

// In a weighted graph a loop has the mean weight of its node's edges, so that the unit of the
// weights does not matter.
std::vector<float> compute_loop_weights(const Csr& adjacency);

// A + I, with each node's loop first in its row.
Csr add_self_loops(const Csr& adjacency);

}  // namespace hopgrad
