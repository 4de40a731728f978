#include "nn/algorithms/pca.hpp"

#include <algorithm>
#include <cmath>

#include "engine/ops.hpp"
#include "kernels/eigen.hpp"

namespace hopgrad {

Variable centre_columns(const Variable& x) {
  return add_bias(x, scale(column_sums(x), -1 / double(x.get_row_count())));
}

Pca::Pca(const Variable& x) : type_(x.type()), eigenvectors_(gram(x.value()).value().to_vector()) {
  if (eigenvectors_.empty() ||
      !std::ranges::all_of(eigenvectors_, [](double v) { return std::isfinite(v); })) {
    throw Error("pca: x must be a non-empty matrix of finite values");
  }
  eigenvalues_ = kernels::decompose_symmetric(eigenvectors_, x.get_column_count());
  std::ranges::reverse(eigenvalues_);
  const double tolerance = eigenvalues_[0] * (type_.dtype == DType::float32 ? 1e-6 : 1e-14);
  std::ranges::replace_if(eigenvalues_, [&](double value) { return value <= tolerance; }, 0.0);
}

Tensor Pca::get_basis(Size count, double exponent) const {
  const Size size = std::ssize(eigenvalues_);
  std::vector<double> columns(size * count);
  for (Size axis = 0; axis < std::min(count, size) && eigenvalues_[axis] > 0; ++axis) {
    const double* direction = &eigenvectors_[(size - 1 - axis) * size];
    const double factor = std::pow(eigenvalues_[axis], exponent);
    for (Size i = 0; i < size; ++i) columns[i * count + axis] = factor * direction[i];
  }
  return Tensor::from(columns, {size, count}, type_);
}

Variable compute_principal_components(const Variable& x, Size count, double exponent) {
  return matmul(x.value(), Pca(x).get_basis(count, exponent));
}

}  // namespace hopgrad
