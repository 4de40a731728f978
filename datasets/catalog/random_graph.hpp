#pragma once

#include <cstdint>

#include "engine/csr.hpp"

namespace hopgrad {

enum class Degrees {
  uniform,
  power_law,  // with the exponent 2.5, and the hubs anywhere among the nodes
};

// An undirected graph of about that many edges, for benchmarks.
Csr generate_random_graph(Size nodes, Size edges, Degrees degrees, std::uint64_t seed = 0);

}  // namespace hopgrad
