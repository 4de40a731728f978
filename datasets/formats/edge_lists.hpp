// Edge lists whose lines are not rows of a table.
#pragma once

#include <string_view>

#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

// Whether the first edge is written as NetworkX's write_edgelist() does: "a b {'weight': 2}".
bool has_attribute_dictionaries(std::string_view text);
ParsedFile read_networkx_edges(std::string_view text);

// Cytoscape's format: a source, a relation and any number of targets, or a node alone.
ParsedFile read_sif(std::string_view text);

}  // namespace hopgrad
