// A sparse matrix on the host, for readers and graph algorithms.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "kernels/functor.hpp"

namespace hopgrad {

// The maximum row, column or entry count of a sparse matrix.
constexpr Size kMaxIndex = std::numeric_limits<Index>::max();

struct Csr {
  Size columns = 0;
  std::vector<Index> offsets = {0};  // row r holds the entries offsets[r] to offsets[r + 1]
  std::vector<Index> indices = {};   // the column of each entry
  std::vector<float> values = {};    // one for each entry, or empty for a pattern

  Size get_row_count() const { return std::ssize(offsets) - 1; }
  Size get_nonzero_count() const { return std::ssize(indices); }

  std::span<const Index> row(Size r) const {
    return {indices.data() + offsets[r], indices.data() + offsets[r + 1]};
  }
  std::span<const float> get_row_values(Size r) const {
    return {values.data() + offsets[r], values.data() + offsets[r + 1]};
  }
  float value(Size entry) const { return values.empty() ? 1 : values[entry]; }

  // Appends row `r` of `other`, with its values if it has any, to the open row.
  void append_row_entries(const Csr& other, Size r);

  // Ends the row of the entries appended since the last call. Throws above kMaxIndex entries.
  void end_row();

  // Throws unless `offsets` is sorted from 0 to the entry count and `indices` are in range.
  void check() const;
};

Csr select_rows(const Csr& matrix, std::span<const Index> rows);

std::vector<double> compute_row_sums(const Csr& matrix);

// Stores the non-zero elements of the row-major `values`.
Csr from_dense(std::span<const float> values, Size rows, Size columns);
Csr from_dense(std::vector<float>&& values, Size rows, Size columns);  // reuses `values`

}  // namespace hopgrad
