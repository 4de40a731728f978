// Reference definitions of the matrix products. Back ends replace most with tuned code.
#pragma once

#include "kernels/functor.hpp"
#include "kernels/functors/rowwise.hpp"

namespace hopgrad::kernels {

// For each batch, out (rows x width) = a (rows x depth) times b (depth x width). With
// `a_transposed` or `b_transposed`, that operand is stored as its transpose.
template <class T>
struct Gemm {
  Size batches, rows, depth, width;
  const T* a;
  bool a_transposed;
  const T* b;
  bool b_transposed;
  T* out;

  Rows get_extent() const { return {batches * rows, depth * width}; }
  HOPGRAD_INLINE void operator()(auto team, Size item) const {
    const Size row = item % rows;
    const T* left = a + item / rows * rows * depth;
    const T* right = b + item / rows * depth * width;
    team.for_each(width, [&](Size column) {
      T sum = 0;
      for (Size k = 0; k < depth; ++k) {
        sum += left[a_transposed ? k * rows + row : row * depth + k] *
               right[b_transposed ? column * depth + k : k * width + column];
      }
      out[item * width + column] = sum;
    });
  }
};

struct PatternCache;

// The CSR structure of a sparse matrix.
struct Pattern {
  Size rows, columns, entries;
  const Index* offsets;
  const Index* indices;
  PatternCache* cache;  // in host memory
};

// out = sparse times dense. With `order`, entry e has the value values[order[e]]: a transposed
// pattern reads the original's values in place.
template <class T>
struct Spmm {
  Pattern pattern;
  Size width;
  const Index* order;
  const T* values;
  const T* dense;
  T* out;

  HOPGRAD_INLINE T get_value(Size entry) const { return values[order ? order[entry] : entry]; }

  Rows get_extent() const { return {pattern.rows, width, pattern.offsets}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    team.for_each(width, [&](Size i) {
      T sum = 0;
      for (Size e = pattern.offsets[row]; e < pattern.offsets[row + 1]; ++e) {
        sum += get_value(e) * dense[pattern.indices[e] * width + i];
      }
      out[row * width + i] = sum;
    });
  }
};

// A sparse matrix's values in the order of its transpose.
template <class T>
struct Reorder {
  Size count;
  const Index* order;
  const T* values;
  T* out;

  HOPGRAD_INLINE T compute_value(Size i) const { return values[order[i]]; }
};

// For each stored entry (i, j), the dot product of row i of a and row j of b.
template <class T>
struct Sddmm {
  Pattern pattern;
  Size width;
  const T* a;
  const T* b;
  T* values;

  Rows get_extent() const { return {pattern.rows, width, pattern.offsets}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    for (Size e = pattern.offsets[row]; e < pattern.offsets[row + 1]; ++e) {
      const T product = dot(team, width, a + row * width, b + pattern.indices[e] * width);
      if (team.is_leader()) values[e] = product;
    }
  }
};

}  // namespace hopgrad::kernels
