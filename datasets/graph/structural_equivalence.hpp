#pragma once

#include "engine/csr.hpp"

namespace hopgrad {

// A row for each group of at least `min_count` nodes that all have the same neighbours.
Csr find_identical_neighbourhoods(const Csr& adjacency, Size min_count);

}  // namespace hopgrad
