// Small graphs from text, and back.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "datasets/ingest/graph_files.hpp"
#include "tests/support/files.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {

using Strings = std::vector<std::string>;

inline Dataset read_edges(const std::string& bytes, GraphFiles files = {},
                          const std::string& name = "edges") {
  const TemporaryDirectory directory;
  files.edges = directory.file(name, bytes);
  return read_graph_files(files);
}

// With the edge a-b.
inline Dataset read_nodes(const std::string& table, GraphFiles files = {}) {
  const TemporaryDirectory directory;
  files.nodes = directory.file("nodes", table);
  return read_edges("source,target\na,b\n", files);
}

// "a-b a-c:2" or, in a directed graph, "a>b".
inline std::string format_edges(const Dataset& data) {
  const Csr& adjacency = data.graph.adjacency;
  const bool directed = data.schema.direction == Direction::directed;
  Strings edges;
  for (Index node = 0; node < adjacency.get_row_count(); ++node) {
    for (Index entry = adjacency.offsets[node]; entry < adjacency.offsets[node + 1]; ++entry) {
      const Index other = adjacency.indices[entry];
      if (!directed && other < node) continue;
      edges.push_back(directed ? data.ids[other] + ">" + data.ids[node]
                               : data.ids[node] + "-" + data.ids[other]);
      if (data.schema.weighted) edges.back() += fmt::format(":{}", adjacency.values[entry]);
    }
  }
  return fmt::format("{}", fmt::join(edges, " "));
}

// "a:x b: c:x+y"
inline std::string format_labels(const Dataset& data) {
  Strings nodes;
  for (Index node = 0; node < data.graph.get_node_count(); ++node) {
    Strings names;
    for (const Index label : data.labels.row(node)) names.push_back(data.class_names[label]);
    nodes.push_back(fmt::format("{}:{}", data.ids[node], fmt::join(names, "+")));
  }
  return fmt::format("{}", fmt::join(nodes, " "));
}

// Row by row.
inline Numbers get_dense_features(const Dataset& data) {
  const Csr features = data.graph.features.to_csr();
  Numbers dense(features.get_row_count() * features.columns);
  for (Size row = 0; row < features.get_row_count(); ++row) {
    for (Index entry = features.offsets[row]; entry < features.offsets[row + 1]; ++entry) {
      dense[row * features.columns + features.indices[entry]] = features.value(entry);
    }
  }
  return dense;
}

inline std::string format_diagnostics(const Dataset& data) {
  return fmt::format("{}", fmt::join(data.diagnostics.get_messages(), "\n"));
}

inline std::string_view use_of(const Dataset& data, std::string_view name) {
  for (const SourceFile& file : data.files) {
    for (const ColumnRole& column : file.columns) {
      if (column.name == name) return column.use;
    }
  }
  return "none";
}

}  // namespace hopgrad::test
