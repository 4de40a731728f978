#include "datasets/dataset.hpp"

#include <algorithm>
#include <numeric>

#include "datasets/text/string_index.hpp"

namespace hopgrad {

std::string_view Dataset::get_namespace(Index node) const {
  if (namespace_ends.empty()) return {};
  return schema.namespaces[std::ranges::upper_bound(namespace_ends, node) - namespace_ends.begin()];
}

bool Dataset::is_labelled(Index node) const {
  return !labels.row(node).empty() || std::ranges::binary_search(empty_label_sets, node);
}

std::string Dataset::format_labels(Index node) const {
  std::string text;
  if (labels.get_nonzero_count() == 0) return text;
  for (const Index label : labels.row(node)) {
    (text += text.empty() ? "" : ";") += class_names[label];
  }
  return text;
}

std::vector<Index> all_nodes(const Graph& graph) {
  std::vector<Index> nodes(graph.get_node_count());
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

bool is_multi_label(const Csr& labels) {
  return std::ranges::adjacent_find(labels.offsets, [](Index a, Index b) { return b - a > 1; }) !=
         labels.offsets.end();
}

void Dataset::set_edges(Size nodes, std::span<const Edge> edges, std::optional<Direction> direction,
                        std::span<const float> weights, RepeatedWeights repeats) {
  MergedEdges merged = merge_edges(nodes, edges, direction, weights, repeats);
  graph = {std::move(merged.adjacency), FeatureMatrix::make_dense({}, nodes, 0)};
  edge_counts = merged.counts;
  schema.direction = merged.direction;
  schema.weighted = !graph.adjacency.values.empty();
  if (ids.empty()) ids = make_sequential_ids(nodes);
}

void Dataset::set_classes(Size count, std::span<const NodeLabel> members) {
  std::vector<std::pair<Index, Index>> by_node;
  by_node.reserve(members.size());
  for (const auto [label, node] : members) by_node.emplace_back(node, label);
  if (!std::ranges::is_sorted(by_node)) std::ranges::sort(by_node);
  by_node.erase(std::unique(by_node.begin(), by_node.end()), by_node.end());
  labels = {.columns = count};
  if (class_names.empty()) class_names = make_sequential_ids(count);
  auto next = by_node.begin();
  for (Index node = 0; node < graph.get_node_count(); ++node) {
    for (; next != by_node.end() && next->first == node; ++next) {
      labels.indices.push_back(next->second);
    }
    labels.end_row();
  }
}

}  // namespace hopgrad
