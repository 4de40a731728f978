#pragma once

#include <vector>

#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

// Joins files by id into one data set. The first has the edges. Columns add up; of several
// matrices, label lists or splits, the last one counts.
Dataset join(std::vector<ParsedFile> files, const GraphFiles& options);

}  // namespace hopgrad
