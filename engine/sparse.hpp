// Sparse matrices on a device.
#pragma once

#include <memory>
#include <span>

#include "engine/csr.hpp"
#include "engine/tensor.hpp"

namespace hopgrad {

// The structure of a sparse matrix. Immutable, cheap to copy, and possibly rectangular.
//
// A pattern owns its transpose, built on first use, so every backward pass is a gather without
// atomics, with the same order of additions in every run.
class SparsePattern {
 public:
  struct Arrays {
    Size columns = 0;
    Tensor offsets, indices;
    Tensor order = {};  // in a transpose: each entry's index in the original
    mutable kernels::PatternCache cache = {};
  };

  explicit SparsePattern(const Csr& matrix, Device device = Device::cpu);

  // A pattern with every entry, in row-major order. Its products are dense, and need no arrays.
  static SparsePattern make_dense(Size rows, Size columns, Device device = Device::cpu);
  bool is_dense() const;

  Size get_row_count() const;
  Size columns() const;
  Size get_nonzero_count() const;
  Device device() const;

  const Arrays& get_arrays() const;
  const Arrays& get_transpose() const;
  Csr to_host() const;

  // Returns `values` in the order of get_transpose() if they were passed to make_constant(), and
  // otherwise an undefined tensor.
  Tensor get_transposed_values(const Tensor& values) const;

 private:
  friend class HopPattern;
  friend struct SparseMatrix;
  struct State;
  SparsePattern() = default;
  SparsePattern(const Csr& matrix, Size hop_count, Device device);

  std::shared_ptr<State> state_;
};

struct SparseMatrix {
  SparsePattern pattern;
  Tensor values;  // one for each entry

  // The values are 1 if `matrix` has none.
  static SparseMatrix from(const Csr& matrix, TensorType type = {});

  // `values` must never change. The first backward pass caches a transposed copy, which saves later
  // passes a scattered read per entry.
  static SparseMatrix make_constant(const Csr& pattern, const Tensor& values);

  // Returns the matrix whose product with x, of `source_row_count` rows, is the `rows` of x.
  static SparseMatrix make_row_selector(std::span<const Index> rows, Size source_row_count,
                                        TensorType type = {});
};

// The nodes within 1, 2, ... hops of each row. Each pair is stored once, in the hop list of its
// distance. Row i is the same node as column i, and there may be fewer rows than columns.
class HopPattern {
 public:
  // Row (i * hops + k) of `hop_lists` lists the nodes that hop k + 1 adds for node i.
  HopPattern(const Csr& hop_lists, Size hops, Device device = Device::cpu);

  Size get_hop_count() const;
  Size get_row_count() const { return hop_lists_.get_row_count() / get_hop_count(); }
  Size columns() const { return hop_lists_.columns(); }
  Size get_pair_count() const { return hop_lists_.get_nonzero_count(); }
  Device device() const { return hop_lists_.device(); }

  const SparsePattern::Arrays& get_arrays() const { return hop_lists_.get_arrays(); }
  // For each column, the hop lists of the rows that reach the column.
  const SparsePattern::Arrays& get_transpose() const { return hop_lists_.get_transpose(); }

  // The pattern of all pairs within `hop` + 1 hops, built on first use.
  const SparsePattern& mask(Size hop) const;

 private:
  SparsePattern hop_lists_;
};

}  // namespace hopgrad
