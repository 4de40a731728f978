// From tables about nodes to parsed files: the id column, its namespace, labels and splits.
#pragma once

#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

// The ids of the files that were read so far. The first file has the edges.
struct GraphIds {
  std::span<const ParsedFile> files;

  bool contains(std::string_view id) const;  // in any namespace
};

// An id may be listed again only with the same values. A table without ids has a row for each of
// the nodes 0, 1, ...
ParsedFile convert_node_table(Table table, const GraphFiles& options, const GraphIds& graph);

// An id and a label, with the id repeated for several; or an id and a 0 or 1 for each class.
ParsedFile convert_label_table(Table table, const GraphFiles& options, const GraphIds& graph);

ParsedFile convert_split_table(Table table, const GraphFiles& options, const GraphIds& graph);

// Takes a split from the file's columns: "split", or a mask for each subset. Returns whether there
// was one.
bool take_split_columns(ParsedFile& file);

// Puts ids that have no namespace into one of the graph's, if the graph has any. `column_name` is
// that of the ids, or empty.
void assign_namespace(ParsedFile& file, std::string_view column_name, const GraphFiles& options,
                      const GraphIds& graph);

}  // namespace hopgrad
