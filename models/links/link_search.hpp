// The best new links of every node.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "datasets/graph/edge_split.hpp"
#include "models/links/link_scorer.hpp"

namespace hopgrad {

struct ApproximateSearchOptions {
  // Scoring every pair is quadratic. With more nodes than this, the search is approximate.
  Size max_exact_nodes = 30'000;

  // The search budget grows until it finds this fraction of the exact links of a sample of nodes.
  double target_recall = 0.97;
};

// Which non-edges can be links. A node without edges is never part of one.
struct LinkConstraints {
  std::optional<Bipartition> bipartition = {};  // links lead from its sources to its targets
  Csr excluded_pairs = {};                      // symmetric, or without rows
};

struct LinkSearch {
  Size count = 10;  // for each node, the best first
  ApproximateSearchOptions approximation = {};
  std::function<void(std::span<const Link>)> on_links = {};  // by source node
  std::function<void(double done)> progress = {};
  LinkConstraints constraints = {};
};

// Returns the fraction of the exact links that it found for a second sample: 1 if the search is
// exact.
double search_links(const LinkScorer& scorer, const EmbeddedGraph& graph, const LinkSearch& search);

}  // namespace hopgrad
