#include "datasets/formats/matrix_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "datasets/formats/parsed_file.hpp"
#include "kernels/error.hpp"

namespace hopgrad {

Size get_row_count(const MatrixData& matrix) {
  const Array* array = std::get_if<Array>(&matrix);
  return array ? array->get_row_count() : std::get<SparseEntries>(matrix).rows;
}

Size get_column_count(const MatrixData& matrix) {
  const Array* array = std::get_if<Array>(&matrix);
  return array ? array->get_column_count() : std::get<SparseEntries>(matrix).columns;
}

void transpose_matrix(MatrixData& matrix) {
  if (Array* array = std::get_if<Array>(&matrix)) return array->transpose();
  auto& sparse = std::get<SparseEntries>(matrix);
  std::swap(sparse.rows, sparse.columns);
  std::swap(sparse.row_indices, sparse.column_indices);
}

std::vector<Index> expand_row_offsets(const std::vector<Index>& offsets, Size row_count,
                                      Size entry_count) {
  if (row_count < 0 || std::ssize(offsets) != row_count + 1 || offsets.front() != 0 ||
      offsets.back() != entry_count || !std::ranges::is_sorted(offsets)) {
    throw Error("a sparse matrix is corrupt");
  }
  std::vector<Index> row_indices(entry_count);
  for (Index row = 0; row < row_count; ++row) {
    std::fill(row_indices.begin() + offsets[row], row_indices.begin() + offsets[row + 1], row);
  }
  return row_indices;
}

SparseEntries list_entries(MatrixData matrix) {
  if (auto* sparse = std::get_if<SparseEntries>(&matrix)) {
    const auto are_valid = [&](const std::vector<Index>& indices, Size end) {
      return indices.size() == sparse->values.size() &&
             std::ranges::all_of(indices, [&](Index i) { return i >= 0 && i < end; });
    };
    if (!are_valid(sparse->row_indices, sparse->rows) ||
        !are_valid(sparse->column_indices, sparse->columns)) {
      throw Error("a sparse matrix is corrupt");
    }
    check_claimed_rows(std::max(sparse->rows, sparse->columns), std::ssize(sparse->values));
    return std::move(*sparse);
  }
  Csr csr = convert_to_csr(std::move(matrix));
  return {csr.get_row_count(), csr.columns,
          expand_row_offsets(csr.offsets, csr.get_row_count(), csr.get_nonzero_count()),
          std::move(csr.indices), std::move(csr.values)};
}

void sum_duplicate_entries(SparseEntries& matrix) {
  // Each entry's row-major position, and its index.
  std::vector<std::pair<Size, std::size_t>> order(matrix.values.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    order[i] = {matrix.row_indices[i] * matrix.columns + matrix.column_indices[i], i};
  }
  if (!std::ranges::is_sorted(order)) std::ranges::sort(order);
  SparseEntries result{matrix.rows, matrix.columns};
  result.is_symmetric = matrix.is_symmetric;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const auto [position, i] = order[rank];
    if (rank > 0 && position == order[rank - 1].first) {
      result.values.back() += matrix.values[i];
      continue;
    }
    result.row_indices.push_back(matrix.row_indices[i]);
    result.column_indices.push_back(matrix.column_indices[i]);
    result.values.push_back(matrix.values[i]);
    if (!matrix.lines.empty()) result.lines.push_back(matrix.lines[i]);
  }
  matrix = std::move(result);
}

Csr convert_to_csr(MatrixData matrix) {
  if (const Array* array = std::get_if<Array>(&matrix)) {
    check_claimed_rows(std::max(array->get_row_count(), array->get_column_count()), array->size());
    return from_dense(array->values(), array->get_row_count(), array->get_column_count());
  }
  SparseEntries entries = list_entries(std::move(matrix));
  entries.lines.clear();
  for (std::size_t i = entries.is_symmetric ? entries.values.size() : 0; i-- > 0;) {
    if (entries.row_indices[i] == entries.column_indices[i]) continue;
    entries.row_indices.push_back(entries.column_indices[i]);
    entries.column_indices.push_back(entries.row_indices[i]);
    entries.values.push_back(entries.values[i]);
  }
  sum_duplicate_entries(entries);
  Csr csr{.columns = entries.columns};
  csr.indices.reserve(entries.values.size());
  csr.values.reserve(entries.values.size());
  for (std::size_t i = 0; csr.get_row_count() < entries.rows; csr.end_row()) {
    for (; i < entries.values.size() && entries.row_indices[i] == csr.get_row_count(); ++i) {
      if (entries.values[i] == 0) continue;
      csr.indices.push_back(entries.column_indices[i]);
      csr.values.push_back(entries.values[i]);
    }
  }
  return csr;
}

Array convert_to_array(MatrixData matrix) {
  if (Array* array = std::get_if<Array>(&matrix)) return std::move(*array);
  const SparseEntries entries = list_entries(std::move(matrix));
  if (std::min(entries.rows, entries.columns) > 1) {
    throw Error(fmt::format("expected a dense array or a vector, found a sparse {} by {} matrix",
                            entries.rows, entries.columns));
  }
  std::vector<float> values(entries.rows * entries.columns);
  for (std::size_t i = 0; i < entries.values.size(); ++i) {
    values[entries.row_indices[i] + entries.column_indices[i]] += entries.values[i];
  }
  const char* bytes = reinterpret_cast<const char*>(values.data());
  return {
      "<f4", entries.rows, entries.columns, false, {bytes, bytes + values.size() * sizeof(float)}};
}

}  // namespace hopgrad
