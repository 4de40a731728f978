// Reads the three kinds of Python 2 pickle in a Planetoid data set. Only their few opcodes and
// classes are accepted, and nothing is executed: a "call" is recorded as data. Time and memory are
// linear in the file's size.
#pragma once

#include <string_view>
#include <vector>

#include "datasets/graph/edges.hpp"
#include "engine/csr.hpp"

namespace hopgrad::pickle {

struct Matrix {
  Size rows, columns;
  std::vector<float> values;
};

struct NeighbourLists {
  Size node_count;
  std::vector<Edge> edges;
};

Matrix read_matrix(std::string_view bytes);                   // numpy.ndarray
Csr read_sparse_matrix(std::string_view bytes);               // scipy.sparse.csr_matrix
NeighbourLists read_neighbour_lists(std::string_view bytes);  // a dictionary of lists

}  // namespace hopgrad::pickle
