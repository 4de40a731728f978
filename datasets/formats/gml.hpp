#pragma once

#include <string_view>

#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

// The attributes of the nodes and edges are their columns; a repeated key is a field "[a, b, c]".
// As in NetworkX, the labels are the ids if they are distinct, unless `options.id` is set.
ParsedFile read_gml(std::string_view text, const GraphFiles& options);

}  // namespace hopgrad
