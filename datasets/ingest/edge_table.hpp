// From a table to edges: id namespaces, and the roles of the other columns.
#pragma once

#include "datasets/formats/parsed_file.hpp"
#include "datasets/ingest/endpoints.hpp"

namespace hopgrad {

// The table has a row for each edge, or is an adjacency matrix.
ParsedFile convert_edge_table(Table table, const GraphFiles& options,
                              const NodeIdLoader& load_node_ids = {});

// Moves the sources and the targets of the file's edges into separate namespaces.
void separate_namespaces(ParsedFile& file, const std::string& source_namespace,
                         const std::string& target_namespace);

// Moves the file's edges and edge columns into a table, and finds its weights, times and types.
EdgeTable take_edge_table(ParsedFile& file, const GraphFiles& options);

}  // namespace hopgrad
