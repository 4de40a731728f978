// Sums, and the broadcasts that are their gradients.
#pragma once

#include "engine/variable.hpp"

namespace hopgrad {

Variable sum(const Variable& x);   // a scalar
Variable mean(const Variable& x);  // a scalar

Variable compute_row_sums(const Variable& x);             // [rows, w] -> [rows, 1]
Variable column_sums(const Variable& x);                  // [rows, w] -> [w]
Variable row_dots(const Variable& a, const Variable& b);  // [rows, w] twice -> [rows, 1]

// Adds `bias`, of shape [w], to every row.
Variable add_bias(const Variable& x, const Variable& bias);

// Multiplies row i of x by factors[i]. `factors` is [rows, 1].
Variable scale_rows(const Variable& x, const Variable& factors);

// Scales each row to length 1. A row of zeros stays zero.
Variable unit_rows(const Variable& x);

}  // namespace hopgrad
