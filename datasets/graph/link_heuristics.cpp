#include "datasets/graph/link_heuristics.hpp"

#include <algorithm>
#include <cmath>

namespace hopgrad {

std::array<float, kHeuristicNames.size()> compute_link_heuristics(const Csr& adjacency, Edge pair) {
  auto shorter = adjacency.row(pair.source);
  auto longer = adjacency.row(pair.target);
  if (shorter.size() > longer.size()) std::swap(shorter, longer);
  std::array<float, kHeuristicNames.size()> scores{};
  auto next = longer.begin();
  for (const Index neighbour : shorter) {
    next = std::lower_bound(next, longer.end(), neighbour);
    if (next == longer.end() || *next != neighbour) continue;
    const auto degree = float(adjacency.row(neighbour).size());
    scores[kCommonNeighbours] += 1;
    scores[kAdamicAdar] += 1 / std::log(std::max(degree, 2.0F));
    scores[kResourceAllocation] += 1 / degree;
  }
  scores[kJaccard] =
      scores[kCommonNeighbours] /
      std::max(float(shorter.size() + longer.size()) - scores[kCommonNeighbours], 1.0F);
  scores[kDegreeProduct] = float(shorter.size()) * float(longer.size());
  return scores;
}

}  // namespace hopgrad
