#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "datasets/diagnostics.hpp"
#include "datasets/feature_matrix.hpp"
#include "datasets/graph/edges.hpp"
#include "datasets/schema.hpp"
#include "datasets/table.hpp"
#include "engine/csr.hpp"

namespace hopgrad {

struct Graph {
  Csr adjacency;           // row i lists the nodes that i gathers from, in order, without i itself
  FeatureMatrix features;  // one row for each node; it may have no columns

  Size get_node_count() const { return adjacency.get_row_count(); }
};

std::vector<Index> all_nodes(const Graph& graph);  // 0, 1, 2, ...

struct Split {
  std::vector<Index> train, validation, test;

  bool empty() const { return train.empty() && validation.empty() && test.empty(); }
};

struct NodeLabel {
  Index label, node;
};

struct ColumnRole {
  std::string name;
  std::string_view use;                        // such as "source", "category" or "ignored"
  std::string_view type = {};                  // one of kValueTypeNames, if it is a table's column
  Size position = 0;                           // in the file
  std::vector<std::string> first_values = {};  // as they were understood
};

// The edges as they were listed, with repeats, self-loops and weights of 0.
struct EdgeTable {
  std::vector<Edge> rows;
  std::vector<float> weights;  // for each row, or none
  std::vector<Column> columns;
  std::optional<Size> type_column = {}, time_column = {};
};

struct SourceFile {
  std::filesystem::path path;
  std::vector<ColumnRole> columns;
};

struct Dataset {
  std::string name;
  std::vector<std::string> ids;       // of each node, as read; distinct within a namespace
  std::vector<Index> namespace_ends;  // schema.namespaces[i] has the nodes before namespace_ends[i]
  EdgeTable edge_table;               // empty if the data set was built by hand
  Graph graph;
  EdgeCounts edge_counts;
  std::vector<std::string> class_names;
  Csr labels;  // row i lists the classes of node i: none, one or several
  // In a multi-label data set, the nodes that are known to have no class, in rising order. Any
  // other node without a class is unlabelled.
  std::vector<Index> empty_label_sets;
  Split split;  // of labelled nodes; it may be empty
  Schema schema;
  std::vector<SourceFile> files;
  Diagnostics diagnostics;  // what its reader inferred, left out or could not match

  Size classes() const { return labels.columns; }
  std::string_view get_namespace(Index node) const;  // empty if there are none
  bool is_labelled(Index node) const;
  std::string format_labels(Index node) const;  // its classes' names, separated by ";"

  // To build one by hand, call these in this order. The nodes start without features. Unless ids
  // and class names are set, they are the row numbers.
  void set_edges(Size nodes, std::span<const Edge> edges,
                 std::optional<Direction> direction = Direction::undirected,
                 std::span<const float> weights = {},
                 RepeatedWeights repeats = RepeatedWeights::sum);
  void set_classes(Size count, std::span<const NodeLabel> members);
};

bool is_multi_label(const Csr& labels);

}  // namespace hopgrad
