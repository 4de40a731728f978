// What one file holds, whatever its format. Readers fill it in, and join() does the rest.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/formats/read_options.hpp"
#include "datasets/table.hpp"

namespace hopgrad {

struct LabelList {
  StringIndex names;
  std::vector<NodeLabel> members;
  std::vector<Index> empty_label_sets = {};  // the nodes whose rows hold only zeros
  bool is_array = false;                     // in which -1 is the convention for an unknown label
  std::string column = {};                   // where they came from, if from a table

  static LabelList from_column(Column column);  // row i has the labels of node i

  void add(Index node, std::string_view name) {
    if (!name.empty()) members.push_back({names.add(name), node});
  }
};

enum class MatrixKind {
  any,
  words,
  word_lists,  // which do not say how many words there are
};

// Row i of the columns or the matrix is the node ids[i].
struct ParsedFile {
  SourceFile file;
  StringIndex ids;                      // see qualify_id(), if the graph has namespaces
  std::vector<std::string> namespaces;  // of the graph, in the file of its edges
  std::vector<Size> lines;              // of each id, unless the columns know theirs

  std::vector<Edge> edges;
  std::vector<float> weights;  // for each edge, or none
  std::vector<Column> edge_columns;
  bool has_optional_weights = false;  // a blank weight is 1
  std::optional<Direction> declared_direction;
  bool has_role_names = false;  // the endpoint columns are named like "sender" and "receiver"

  std::vector<Column> columns;
  std::optional<char> decimal_separator;
  std::optional<Csr> matrix;
  MatrixKind matrix_kind = MatrixKind::any;

  std::optional<LabelList> labels;
  std::optional<Split> split;
  Diagnostics diagnostics;

  void use(std::string name, std::string_view role) {
    file.columns.push_back({std::move(name), role});
  }

  // Records the column's role, type and first values, for reports.
  void record_role(const Column& column, std::string_view role);

  void drop_ignored_columns(std::vector<Column>& candidates, const GraphFiles& options);

  // For formats in which any edge may have any attributes.
  void set_edge_columns(std::vector<Column> attributes, const std::vector<Size>& edge_lines);

  // Takes the ids from a column instead, if it has a different one for every node.
  bool rename_nodes(std::string_view column);

  // The same with the column that the options name, if there is one. Throws if it is unusable.
  bool take_ids_from(const GraphFiles& options);
};

// Gives string columns that were built row by row the same rows, with these lines.
void complete_columns(std::span<Column> columns, Size row_count, std::span<const Size> lines);

// An id that is distinct from the same id in another namespace. No id contains a NUL.
inline std::string qualify_id(std::string_view id_namespace, std::string_view id) {
  return std::string(id_namespace).append(1, '\0').append(id);
}
inline std::string_view strip_namespace(std::string_view id) {
  return id.substr(id.find('\0') + 1);
}

// Rejects a matrix that claims far more rows than its entries could mention.
void check_claimed_rows(Size rows, Size entries);

}  // namespace hopgrad
