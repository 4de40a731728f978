#include "datasets/summary.hpp"

#include <algorithm>
#include <numeric>

#include "datasets/graph/union_find.hpp"

namespace hopgrad {

Summary summarise_dataset(const Dataset& data) {
  const Graph& graph = data.graph;
  Summary summary{.class_sizes = std::vector<Size>(data.classes())};
  const bool directed = data.schema.direction == Direction::directed;
  const Csr time_forward_and_backward = directed ? symmetrise_adjacency(graph.adjacency) : Csr();
  const Csr& adjacency = directed ? time_forward_and_backward : graph.adjacency;
  UnionFind components(graph.get_node_count());
  for (Index node = 0; node < graph.get_node_count(); ++node) {
    const Size degree = std::ssize(adjacency.row(node));
    summary.largest_degree = std::max(summary.largest_degree, degree);
    summary.isolated_nodes += Size(degree == 0);
    summary.nodes_without_features += Size(graph.features.is_row_empty(node));
    summary.unlabelled_nodes += Size(!data.is_labelled(node));
    for (const Index label : data.labels.row(node)) ++summary.class_sizes[label];
    for (const Index other : adjacency.row(node)) {
      if (other > node) break;
      components.merge_components({other, node});
    }
  }
  std::vector<Size> sizes(graph.get_node_count());
  for (Index node = 0; node < graph.get_node_count(); ++node) {
    const Size size = ++sizes[components.find_root(node)];
    summary.components += Size(size == 1);
    summary.largest_component = std::max(summary.largest_component, size);
  }
  return summary;
}

std::vector<Index> sort_classes_by_size(const Dataset& data) {
  std::vector<Size> sizes(data.classes());
  for (const Index label : data.labels.indices) ++sizes[label];
  std::vector<Index> classes(data.classes());
  std::iota(classes.begin(), classes.end(), 0);
  std::ranges::sort(classes, {}, [&](Index label) { return std::pair(-sizes[label], label); });
  return classes;
}

}  // namespace hopgrad
