// The nodes at each distance from a node.
#pragma once

#include <functional>
#include <span>

#include "datasets/graph/fanout.hpp"

namespace hopgrad {

// Row (i * hops + k) lists the nodes at distance k + 1 from nodes[i]; the first hop list also has
// that node itself.
//
// With `max_nodes_per_hop`, each later hop list is a sample of at most that size, drawn from the
// neighbours of the previous list, so the cost does not depend on how many there are. The sample
// depends only on a node's neighbourhood: not on the rest of `nodes`, on a seed, or on far parts of
// the graph. With `get_fanout`, which gets i, the first hop list is a sample too.
Csr build_hop_lists(const Csr& adjacency, std::span<const Index> nodes, Size hop_count,
                    Size max_nodes_per_hop = 0, const std::function<Fanout(Size)>& get_fanout = {});

// The maximum number of pairs beyond the first hop that are ever listed in full.
constexpr Size kMaxPairCount = 1 << 24;

// Whether the whole graph's hop lists stay within kMaxPairCount. Stops counting as soon as they do
// not.
bool is_within_pair_limit(const Csr& adjacency, Size hop_count);

}  // namespace hopgrad
