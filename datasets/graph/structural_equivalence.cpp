#include "datasets/graph/structural_equivalence.hpp"

#include <algorithm>
#include <compare>

namespace hopgrad {

Csr find_identical_neighbourhoods(const Csr& adjacency, Size min_count) {
  // Each neighbour of such a group has all of it for neighbours.
  std::vector<Index> nodes;
  for (Index node = 0; node < adjacency.get_row_count(); ++node) {
    const auto is_hub = [&](Index other) { return std::ssize(adjacency.row(other)) >= min_count; };
    if (std::ranges::all_of(adjacency.row(node), is_hub)) nodes.push_back(node);
  }
  const auto compare = [&](Index a, Index b) {
    const auto x = adjacency.row(a);
    const auto y = adjacency.row(b);
    return std::lexicographical_compare_three_way(x.begin(), x.end(), y.begin(), y.end());
  };
  std::ranges::sort(nodes, [&](Index a, Index b) {
    const auto order = compare(a, b);
    return std::is_eq(order) ? a < b : std::is_lt(order);
  });
  Csr groups{.columns = adjacency.get_row_count()};
  for (auto first = nodes.begin(); first != nodes.end();) {
    const auto end = std::find_if(first, nodes.end(),
                                  [&](Index node) { return std::is_neq(compare(node, *first)); });
    if (end - first >= min_count) {
      groups.indices.insert(groups.indices.end(), first, end);
      groups.end_row();
    }
    first = end;
  }
  return groups;
}

}  // namespace hopgrad
