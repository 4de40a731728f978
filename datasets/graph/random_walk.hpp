// The random walk on a graph that has a self-loop at every node.
#pragma once

#include "engine/random.hpp"
#include "engine/sparse.hpp"

namespace hopgrad {

struct RandomWalk {
  // `adjacency` is without self-loops, and may have weights.
  RandomWalk(const Csr& adjacency, TensorType type);

  SparseMatrix step;        // P = D^-1 (A + I)
  Tensor stationary;        // [1, nodes]: each node's fraction of the total degree
  Tensor root_stationary;   // [nodes, 1]: its square root
  Tensor neighbour_counts;  // [nodes, 1], each node itself included

 private:
  RandomWalk(TensorType type, const Csr& looped);
};

// The rows of A + I as ones, each with about as many stored zeros at random columns.
SparseMatrix build_negative_sampled_adjacency(const Csr& adjacency, Random& random,
                                              TensorType type);

}  // namespace hopgrad
