#include "tools/report/cards.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datasets/ingest/node_lookup.hpp"
#include "datasets/summary.hpp"
#include "engine/random.hpp"
#include "nn/algorithms/tsne.hpp"

namespace hopgrad::report {

std::string format_percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

std::vector<Index> select_largest_classes(const Dataset& data, std::size_t max_count) {
  std::vector<Index> classes = sort_classes_by_size(data);
  classes.resize(std::min(classes.size(), max_count));
  std::ranges::sort(classes);
  return classes;
}

std::vector<Index> sample_plotted_nodes(const Graph& graph) {
  constexpr Size kMaxPointCount = 3000;
  std::vector<Index> nodes = all_nodes(graph);
  Random(0, Stream::data).shuffle(nodes);
  nodes.resize(std::min(graph.get_node_count(), kMaxPointCount));
  std::ranges::sort(nodes);
  return nodes;
}

void add_embedding_map(Page& page, const Dataset& data, const std::vector<Index>& nodes,
                       const Tensor& vectors, const std::function<std::string(Index)>& detail) {
  constexpr std::size_t kColours = 12;
  const std::vector<Index> coloured = select_largest_classes(data, kColours);
  Strings groups;
  groups.reserve(coloured.size());
  for (const Index label : coloured) groups.push_back(data.class_names[label]);

  std::vector<ScatterPoint> points;
  for (const auto [x, y] : tsne(vectors)) {
    const Index node = nodes[points.size()];
    std::string text = fmt::format("Neighbours: {}", data.graph.adjacency.row(node).size());
    std::size_t group = 0;
    if (!coloured.empty()) {
      group = std::ranges::find_first_of(coloured, data.labels.row(node)) - coloured.begin();
      if (data.is_labelled(node)) {
        text += "\nLabel: " + (data.labels.row(node).empty() ? "(none)" : data.format_labels(node));
      }
    }
    points.push_back(
        {x, y, group, format_node_id(data, node), detail ? text + "\n" + detail(node) : text});
  }
  page.add_scatter_plot(
      {"Map of the learned vectors",
       fmt::format("A t-SNE of {}. Nodes that the model finds alike lie together; the gaps "
                   "between clusters mean little. Point at a node for its id.",
                   std::ssize(nodes) < data.graph.get_node_count()
                       ? fmt::format("{} random nodes", nodes.size())
                       : "all nodes"),
       true},
      groups.empty() ? Strings{"Nodes"} : groups,
      data.classes() > std::ssize(groups) ? "Another label, or none" : "No label", points);
}

void add_dataset_table(Page& page, const Dataset& data) {
  const Summary summary = summarise_dataset(data);
  Json properties = {{"nodes", data.graph.get_node_count()},
                     {"edges", data.edge_counts.distinct},
                     {"directed", data.schema.direction == Direction::directed},
                     {"weighted", data.schema.weighted},
                     {"merged_edges", data.edge_counts.merged},
                     {"self-loops_dropped", data.edge_counts.self_loops},
                     {"isolated_nodes", summary.isolated_nodes},
                     {"components", summary.components},
                     {"largest_degree", summary.largest_degree}};
  if (data.graph.features.columns > 0) properties["features"] = data.graph.features.columns;
  if (data.classes() > 0) {
    properties.update(
        {{"classes", data.classes()}, {"unlabelled_nodes", summary.unlabelled_nodes}});
  }
  if (!data.split.empty()) {
    properties.update({{"training_nodes", data.split.train.size()},
                       {"validation_nodes", data.split.validation.size()},
                       {"test_nodes", data.split.test.size()}});
  }
  page.add_key_value_table(
      {"Data", fmt::format("{}", fmt::join(data.diagnostics.get_messages(), ". "))}, properties);
}

Series downsample_series(Series series) {
  constexpr std::size_t kMaxPoints = 1000;
  const std::size_t count = series.x.size();
  if (count <= kMaxPoints) return series;
  for (std::vector<double>* values : {&series.x, &series.y}) {
    for (std::size_t i = 0; i < kMaxPoints; ++i) {
      (*values)[i] = (*values)[i * (count - 1) / (kMaxPoints - 1)];
    }
    values->resize(kMaxPoints);
  }
  return series;
}

}  // namespace hopgrad::report
