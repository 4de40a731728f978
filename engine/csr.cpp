#include "engine/csr.hpp"

#include <algorithm>
#include <functional>

#include "engine/ops/checks.hpp"

namespace hopgrad {

void Csr::append_row_entries(const Csr& other, Size r) {
  indices.append_range(other.row(r));
  if (!other.values.empty()) values.append_range(other.get_row_values(r));
}

void Csr::end_row() {
  if (get_nonzero_count() > kMaxIndex) {
    throw Error(fmt::format("sparse matrix: expected at most {} entries, got {}", kMaxIndex,
                            indices.size()));
  }
  offsets.push_back(Index(get_nonzero_count()));
}

void Csr::check() const {
  require(!offsets.empty() && offsets.front() == 0 && offsets.back() == get_nonzero_count() &&
              std::ranges::is_sorted(offsets),
          "sparse matrix", "offsets must be sorted and run from 0 to the entry count, {}",
          get_nonzero_count());
  require(columns >= 0 && columns <= kMaxIndex, "sparse matrix",
          "columns must be in [0, {}], got {}", kMaxIndex, columns);
  for (const Index column : indices) {
    if (column < 0 || column >= columns) {
      throw Error(
          fmt::format("sparse matrix: indices must be in [0, {}), got {}", columns, column));
    }
  }
  require(values.empty() || values.size() == indices.size(), "sparse matrix",
          "values must have size 0 or {}, got {}", indices.size(), values.size());
}

Csr select_rows(const Csr& matrix, std::span<const Index> rows) {
  Size entries = 0;
  for (const Index row : rows) {
    require_index("select_rows", "rows", row, matrix.get_row_count());
    entries += std::ssize(matrix.row(row));
  }
  Csr selected{.columns = matrix.columns};
  selected.indices.reserve(entries);
  selected.values.reserve(matrix.values.empty() ? 0 : entries);
  for (const Index row : rows) {
    selected.append_row_entries(matrix, row);
    selected.end_row();
  }
  return selected;
}

std::vector<double> compute_row_sums(const Csr& matrix) {
  std::vector<double> sums(matrix.get_row_count());
  for (Size row = 0; row < matrix.get_row_count(); ++row) {
    sums[row] = matrix.values.empty()
                    ? double(matrix.row(row).size())
                    : std::ranges::fold_left(matrix.get_row_values(row), 0.0, std::plus());
  }
  return sums;
}

Csr from_dense(std::span<const float> values, Size rows, Size columns) {
  return from_dense(std::vector(values.begin(), values.end()), rows, columns);
}

Csr from_dense(std::vector<float>&& values, Size rows, Size columns) {
  Csr matrix{.columns = columns, .values = std::move(values)};
  matrix.indices.reserve(matrix.values.size() - std::ranges::count(matrix.values, 0.0F));
  for (Size row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column) {
      const float value = matrix.values[row * columns + column];
      if (value == 0) continue;
      matrix.values[matrix.get_nonzero_count()] = value;
      matrix.indices.push_back(column);
    }
    matrix.end_row();
  }
  matrix.values.resize(matrix.get_nonzero_count());
  if (2 * matrix.get_nonzero_count() < rows * columns) matrix.values.shrink_to_fit();
  return matrix;
}

}  // namespace hopgrad
