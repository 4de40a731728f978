// Files in which each line or key has a list of any length.
#pragma once

#include <string_view>

#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

// Each line has a source node, and then its targets.
ParsedFile read_adjacency_list(std::string_view text, const GraphFiles& options);

// The ids of one class on each line. The class name is the line index, from 0.
ParsedFile read_class_lists(std::string_view text);

// A JSON object that maps each id to the indices of its nonzero features, or else to a vector.
ParsedFile read_feature_lists(std::string_view text);

}  // namespace hopgrad
