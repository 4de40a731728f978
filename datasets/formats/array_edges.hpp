// Edges and their attributes, from a file's arrays.
#pragma once

#include <optional>
#include <vector>

#include "datasets/formats/array_reader.hpp"

namespace hopgrad {

struct EdgeArrays {
  enum class Layout {
    adjacency,  // one square matrix for each relation
    pairs,      // one E x 2 array
    endpoints,  // a vector of sources, and one of targets
  };
  Layout layout;
  std::vector<NamedMatrix> matrices;
};

// The arrays that the options name or that have usual names, or else the file's only array.
std::optional<EdgeArrays> read_named_edge_arrays(ArrayReader& reader);

// Each unused square matrix, of `node_count` rows if that is given. Throws if there is none.
EdgeArrays read_square_matrices(ArrayReader& reader, std::optional<Size> node_count);

// Adds the edges, and the arrays that have a row for each edge. `node_names` may be null.
void add_array_edges(ArrayReader& reader, EdgeArrays arrays, const StringIndex* node_names);

}  // namespace hopgrad
