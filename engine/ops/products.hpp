// Matrix products.
#pragma once

#include "engine/variable.hpp"

namespace hopgrad {

// [m, k] times [k, n], or a batch of them: [b, m, k] times [b, k, n].
Variable matmul(const Variable& a, const Variable& b);

// a times the transpose of b, without a gradient.
Tensor matmul_transposed(const Tensor& a, const Tensor& b);

// The transpose of x times x: [n, k] -> [k, k].
Variable gram(const Variable& x);

// Sparse [m, k] times dense [k, n], with gradients for both.
Variable matmul(const SparseVariable& a, const Variable& b);

// a times the transpose of b, computed only where the pattern has an entry.
SparseVariable sddmm(const SparsePattern& pattern, const Variable& a, const Variable& b);

}  // namespace hopgrad
