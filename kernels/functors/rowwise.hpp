// Dense matrices, one row at a time: copies, broadcasts and dot products.
#pragma once

#include "kernels/functor.hpp"
#include "kernels/math.hpp"

namespace hopgrad::kernels {

template <class Team, class T>
HOPGRAD_INLINE T dot(Team team, Size width, const T* a, const T* b) {
  return team.sum(width, [&](Size i) { return a[i] * b[i]; });
}

// Copies a rows x width block between two matrices, for slicing and concatenation.
template <class T>
struct CopyBlock {
  Size rows, width;
  const T* from;
  Size from_start, from_stride;
  T* to;
  Size to_start, to_stride;

  Rows get_extent() const { return {rows, width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    const T* source = from + from_start + row * from_stride;
    T* target = to + to_start + row * to_stride;
    team.for_each(width, [&](Size i) { target[i] = source[i]; });
  }
};

template <class T>
struct Transpose {
  Size rows, width;  // of the result
  const T* x;
  T* out;

  Rows get_extent() const { return {rows, width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    team.for_each(width, [&](Size i) { out[row * width + i] = x[i * rows + row]; });
  }
};

// Every element of row r becomes values[r].
template <class T>
struct BroadcastRows {
  Size rows, width;
  const T* values;
  T* out;

  Rows get_extent() const { return {rows, width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    const T value = values[row];
    team.for_each(width, [&](Size i) { out[row * width + i] = value; });
  }
};

template <class T>
struct AddBias {
  Size rows, width;
  const T* x;
  const T* bias;
  T* out;

  Rows get_extent() const { return {rows, width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    team.for_each(width, [&](Size i) { out[row * width + i] = x[row * width + i] + bias[i]; });
  }
};

template <class T>
struct ScaleRows {
  Size rows, width;
  const T* x;
  const T* factors;
  T* out;

  Rows get_extent() const { return {rows, width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    const T factor = factors[row];
    team.for_each(width, [&](Size i) { out[row * width + i] = factor * x[row * width + i]; });
  }
};

template <class T>
struct RowDots {
  static constexpr bool kHasNarrowRows = true;
  Size rows, width;
  const T* a;
  const T* b;
  T* out;

  Rows get_extent() const { return {rows, width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    const T product = dot(team, width, a + row * width, b + row * width);
    if (team.is_leader()) out[row] = product;
  }
};

// out = x / |x|. A row of zeros stays zero.
template <class T>
struct UnitRows {
  Size rows, width;
  const T* x;
  T* out;
  T* inverse_lengths;

  Rows get_extent() const { return {rows, 2 * width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    const T* source = x + row * width;
    const T inverse = 1 / clamp_min(sqrt(dot(team, width, source, source)), T(1e-12));
    team.for_each(width, [&](Size i) { out[row * width + i] = inverse * source[i]; });
    if (team.is_leader()) inverse_lengths[row] = inverse;
  }
};

template <class T>
struct UnitRowsBackward {
  Size rows, width;
  const T* out;
  const T* inverse_lengths;
  const T* dout;
  T* dx;

  Rows get_extent() const { return {rows, 2 * width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    const T* y = out + row * width;
    const T* dy = dout + row * width;
    const T projection = dot(team, width, y, dy);
    const T inverse = inverse_lengths[row];
    team.for_each(width,
                  [&](Size i) { dx[row * width + i] = inverse * (dy[i] - projection * y[i]); });
  }
};

}  // namespace hopgrad::kernels
