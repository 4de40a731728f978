#pragma once

#include <vector>

#include "datasets/graph/random_walk.hpp"
#include "models/embedding/embed.hpp"
#include "nn/initialiser.hpp"

namespace hopgrad {

// The leading left singular vectors of M = D^-1/2 (A + I), as rows of length 1. Nodes that gather
// from the same neighbours get the same row, whether or not they are linked to each other.
Variable compute_neighbour_profile(const RandomWalk& walk, Size width, Initialiser& init);

// Fuses the encodings of orders 1, 2, ... into rows of length 1. Each is first averaged over a
// node's neighbours, centred and weighted.
Tensor fuse_embeddings(std::vector<Tensor> encodings, const RandomWalk& walk,
                       const EmbedSettings& settings, Initialiser& init);

}  // namespace hopgrad
