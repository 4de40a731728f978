// The nodes' features: a dense block beside a sparse block. Each column is in one of the two.
#pragma once

#include <span>
#include <vector>

#include "engine/csr.hpp"

namespace hopgrad {

struct FeatureMatrix {
  Size columns = 0;
  std::vector<Index> dense_columns = {};  // ascending indices among all columns
  std::vector<float> dense = {};          // row-major: [row count, dense_columns.size()]
  Csr sparse = {};  // always a row for each node; its indices are among all columns too

  static FeatureMatrix make_sparse(Csr matrix);
  static FeatureMatrix make_dense(std::vector<float> values, Size row_count, Size column_count);

  Size get_row_count() const { return sparse.get_row_count(); }
  std::span<const float> get_dense_row(Size row) const {
    return std::span(dense).subspan(row * dense_columns.size(), dense_columns.size());
  }

  // Zeros of the dense block are not stored entries. Counting reads the whole block.
  Size get_nonzero_count() const;
  bool is_row_empty(Size row) const;

  // The stored entries of both blocks, merged by column.
  Csr select_rows(std::span<const Index> rows) const;
  Csr to_csr() const;

  // Throws unless the blocks have consistent shapes and disjoint columns.
  void check() const;
};

}  // namespace hopgrad
