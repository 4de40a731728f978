// Principal components, by the eigenvectors of a small Gram matrix. No gradient passes through.
#pragma once

#include <vector>

#include "engine/variable.hpp"

namespace hopgrad {

// Subtracts from each column of x its mean.
Variable centre_columns(const Variable& x);

// The eigenvectors of x'x, in descending order of eigenvalue. x is not centred.
class Pca {
 public:
  explicit Pca(const Variable& x);

  // Returns 0 for an eigenvalue within rounding error of 0.
  double get_eigenvalue(Size axis) const { return eigenvalues_[axis]; }

  // Returns the first `count` eigenvectors as columns, each times its eigenvalue^exponent. An
  // `exponent` of -0.5 whitens x. Columns beyond the rank of x are zero.
  Tensor get_basis(Size count, double exponent) const;

 private:
  TensorType type_;
  std::vector<double> eigenvalues_, eigenvectors_;
};

// Returns x times Pca(x).get_basis(count, exponent).
Variable compute_principal_components(const Variable& x, Size count, double exponent);

}  // namespace hopgrad
