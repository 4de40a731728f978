#pragma once

#include <string_view>

#include "datasets/formats/matrix_data.hpp"

namespace hopgrad {

// A real, integer or pattern matrix, as coordinates or as an array. The file counts rows from 1.
SparseEntries read_matrix_market(std::string_view text);

}  // namespace hopgrad
