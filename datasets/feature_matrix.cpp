#include "datasets/feature_matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "kernels/error.hpp"

namespace hopgrad {
namespace {

std::vector<Index> make_index_range(Size count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

}  // namespace

FeatureMatrix FeatureMatrix::make_sparse(Csr matrix) {
  return {.columns = matrix.columns, .sparse = std::move(matrix)};
}

FeatureMatrix FeatureMatrix::make_dense(std::vector<float> values, Size row_count,
                                        Size column_count) {
  return {column_count,
          make_index_range(column_count),
          std::move(values),
          {column_count, std::vector<Index>(row_count + 1)}};
}

Size FeatureMatrix::get_nonzero_count() const {
  return sparse.get_nonzero_count() + std::ssize(dense) - std::ranges::count(dense, 0.0F);
}

bool FeatureMatrix::is_row_empty(Size row) const {
  return sparse.row(row).empty() &&
         std::ranges::all_of(get_dense_row(row), [](float value) { return value == 0; });
}

Csr FeatureMatrix::select_rows(std::span<const Index> rows) const {
  if (dense_columns.empty()) return hopgrad::select_rows(sparse, rows);
  Csr selected{.columns = columns};
  const auto add_entry = [&](Index column, float value) {
    selected.indices.push_back(column);
    selected.values.push_back(value);
  };
  for (const Index row : rows) {
    Index entry = sparse.offsets.at(row);
    const auto add_sparse_entries_before = [&, end = sparse.offsets.at(row + 1)](Size column) {
      for (; entry < end && sparse.indices[entry] < column; ++entry) {
        add_entry(sparse.indices[entry], sparse.value(entry));
      }
    };
    const std::span<const float> values = get_dense_row(row);
    for (std::size_t i = 0; i < values.size(); ++i) {
      add_sparse_entries_before(dense_columns[i]);
      if (values[i] != 0) add_entry(dense_columns[i], values[i]);
    }
    add_sparse_entries_before(columns);
    selected.end_row();
  }
  return selected;
}

Csr FeatureMatrix::to_csr() const { return select_rows(make_index_range(get_row_count())); }

void FeatureMatrix::check() const {
  sparse.check();
  if (sparse.columns != columns) {
    throw Error(fmt::format("features: sparse.columns must equal columns, {}, got {}", columns,
                            sparse.columns));
  }
  if (std::ssize(dense) != get_row_count() * std::ssize(dense_columns)) {
    throw Error(fmt::format("features: dense must have {} x {} elements, got {}", get_row_count(),
                            dense_columns.size(), dense.size()));
  }
  if (dense_columns.empty()) return;
  std::vector<bool> is_dense_column(columns);
  Index previous = -1;
  for (const Index column : dense_columns) {
    if (column <= previous || column >= columns) {
      throw Error(fmt::format("features: dense_columns must ascend within [0, {}), got {} after {}",
                              columns, column, previous));
    }
    is_dense_column[previous = column] = true;
  }
  for (const Index column : sparse.indices) {
    if (is_dense_column[column]) {
      throw Error(fmt::format("features: column {} is both dense and sparse", column));
    }
  }
}

}  // namespace hopgrad
