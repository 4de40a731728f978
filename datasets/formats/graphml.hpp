#pragma once

#include <string>

#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

// The nodes' and edges' attributes are their columns. No entity is expanded and nothing is fetched.
ParsedFile read_graphml(std::string bytes, const GraphFiles& options);

}  // namespace hopgrad
