// The classic link scores, from a graph alone.
#pragma once

#include <array>
#include <string_view>

#include "datasets/graph/edges.hpp"

namespace hopgrad {

enum Heuristic { kCommonNeighbours, kJaccard, kAdamicAdar, kResourceAllocation, kDegreeProduct };
inline constexpr std::array<std::string_view, 5> kHeuristicNames = {
    "common_neighbours", "jaccard", "adamic_adar", "resource_allocation", "degree_product"};

// Its time follows the smaller of the two degrees, so a hub costs little.
std::array<float, kHeuristicNames.size()> compute_link_heuristics(const Csr& adjacency, Edge pair);

}  // namespace hopgrad
