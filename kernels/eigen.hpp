#pragma once

#include <vector>

#include "kernels/functor.hpp"

namespace hopgrad::kernels {

// Returns the eigenvalues of the symmetric `size` x `size` matrix in ascending order, and
// overwrites the rows of `matrix` with the eigenvectors.
std::vector<double> decompose_symmetric(std::vector<double>& matrix, Size size);

}  // namespace hopgrad::kernels
