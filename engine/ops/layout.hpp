// Ops that move elements without changing them.
#pragma once

#include <span>
#include <vector>

#include "engine/variable.hpp"

namespace hopgrad {

Variable reshape(const Variable& x, Shape shape);
Variable transpose(const Variable& matrix);

// Row i of the result is row rows[i] of `matrix`; `rows` may have duplicates. In a loop, call
// SparseMatrix::make_row_selector once and multiply by its result.
Variable gather_rows(const Variable& matrix, std::span<const Index> rows);

Variable slice_rows(const Variable& matrix, Size first, Size count);
Variable slice_columns(const Variable& matrix, Size first, Size count);

Variable concat_rows(const std::vector<Variable>& matrices);     // along axis 0
Variable concat_rows(std::initializer_list<Variable> matrices);  // without allocating
Variable concat_columns(const std::vector<Variable>& matrices);  // along axis 1

}  // namespace hopgrad
