#pragma once

#include <vector>

#include "engine/tensor.hpp"

namespace hopgrad {

struct Point {
  float x, y;
};

// t-SNE (van der Maaten and Hinton 2008): a 2-D point for each row of `vectors`. The repulsion is
// exact, so time and memory are quadratic: pass at most a few thousand rows. The initialisation
// uses the principal components, so no seed is needed.
std::vector<Point> tsne(const Tensor& vectors);

}  // namespace hopgrad
