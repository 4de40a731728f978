// From the text of a table to a parsed file: its layout, and then the roles of its columns.
#pragma once

#include <string_view>

#include "datasets/ingest/edge_table.hpp"
#include "datasets/ingest/node_table.hpp"
#include "datasets/text/text.hpp"

namespace hopgrad {

// A directory of part files is one text.
Text load_table_text(const std::filesystem::path& path, const GraphFiles& options);

// `format` is the file's extension.
ParsedFile read_edge_table(const Text& text, const GraphFiles& options,
                           std::string_view format = "", const NodeIdLoader& load_node_ids = {});

ParsedFile read_node_table(const Text& text, const GraphFiles& options, const GraphIds& graph);
ParsedFile read_label_table(const Text& text, const GraphFiles& options, const GraphIds& graph);
ParsedFile read_split_table(const Text& text, const GraphFiles& options, const GraphIds& graph);

// An id, its words and its class.
ParsedFile read_linqs_content(const Text& text, const GraphFiles& options);

}  // namespace hopgrad
