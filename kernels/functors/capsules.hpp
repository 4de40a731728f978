// Squash and routing by agreement.
//
// Routing needs only the dot products of a node's children U_k with each other. With their Gram
// matrix G and z = sum_k c_k U_k:  |z|^2 = c'Gc,  and  squash(z) . U_k = gain(|z|^2) (Gc)_k.
// So the iterations never touch the wide rows.
#pragma once

#include "kernels/functor.hpp"
#include "kernels/functors/rowwise.hpp"
#include "kernels/math.hpp"

namespace hopgrad::kernels {

constexpr double kSquashEpsilon = 1e-12;  // keeps the gradient of a zero row finite

// squash(z) = z * gain(|z|^2)
template <class T>
HOPGRAD_INLINE T compute_squash_gain(T squared) {
  return sqrt(squared + T(kSquashEpsilon)) / (1 + squared);
}

// 2 gain' / gain
template <class T>
HOPGRAD_INLINE T compute_squash_log_slope(T squared) {
  return 1 / (squared + T(kSquashEpsilon)) - 2 / (1 + squared);
}

// out = squash(sum_k c_k U_k). Null `coefficients` mean one child with c = 1. If `squared_norms` is
// null, `out` is the sum without the squash.
template <class T>
struct Squash {
  Size rows, width, children;
  const T* x;             // children x rows x width
  const T* coefficients;  // children x rows
  T* out;
  T* squared_norms;

  Rows get_extent() const { return {rows, (children + 2) * width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    T* z = out + row * width;
    const T first = coefficients ? coefficients[row] : T(1);
    team.for_each(width, [&](Size i) { z[i] = first * x[row * width + i]; });
    for (Size slot = rows + row; slot < children * rows; slot += rows) {
      const T c = coefficients[slot];
      team.for_each(width, [&](Size i) { z[i] += c * x[slot * width + i]; });
    }
    if (!squared_norms) return;
    const T squared = dot(team, width, z, z);
    const T gain = compute_squash_gain(squared);
    team.for_each(width, [&](Size i) { z[i] *= gain; });
    if (team.is_leader()) squared_norms[row] = squared;
  }
};

template <class T>
struct SquashBackward {
  Size rows, width, children;
  const T* coefficients;
  const T* out;
  const T* squared_norms;
  const T* dout;
  T* dx;

  Rows get_extent() const { return {rows, (children + 1) * width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    const T* y = out + row * width;
    const T* dy = dout + row * width;
    T gain = 1;
    T projection = 0;
    if (squared_norms) {
      // dz = gain dy + 2 gain' (dy . z) z, where z = y / gain.
      const T squared = squared_norms[row];
      gain = compute_squash_gain(squared);
      projection = dot(team, width, y, dy) * compute_squash_log_slope(squared) / gain;
    }
    for (Size slot = row; slot < children * rows; slot += rows) {
      const T c = coefficients ? coefficients[slot] : T(1);
      team.for_each(width,
                    [&](Size i) { dx[slot * width + i] = c * (gain * dy[i] + projection * y[i]); });
    }
  }
};

template <class T>
struct Gram {
  Size rows, width, children;
  const T* x;
  T* gram;  // children x children x rows

  Rows get_extent() const { return {rows, children * children * width / 2}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    for (Size a = 0; a < children; ++a) {
      for (Size b = 0; b <= a; ++b) {
        const T product =
            dot(team, width, x + (a * rows + row) * width, x + (b * rows + row) * width);
        if (!team.is_leader()) continue;
        gram[(a * children + b) * rows + row] = product;
        gram[(b * children + a) * rows + row] = product;
      }
    }
  }
};

// A routing iteration has only a few values per node, so lanes run across nodes.
struct NodeBlock {
  static constexpr Size kNodes = 64;
  Size first, count;
  HOPGRAD_INLINE NodeBlock(Size block, Size rows)
      : first(block * kNodes), count(clamp_max(rows - first, kNodes)) {}
};

// agreement_k = squash(sum_l c_l U_l) . U_k
template <class T>
struct Agreement {
  Size rows, children;
  const T* gram;
  const T* coefficients;
  T* scratch;    // rows
  T* agreement;  // children x rows

  Rows get_extent() const {
    return {ceil_div(rows, NodeBlock::kNodes), NodeBlock::kNodes * children * children};
  }
  HOPGRAD_INLINE void operator()(auto team, Size block) const {
    const NodeBlock nodes(block, rows);
    const T* c = coefficients + nodes.first;
    T* squared = scratch + nodes.first;
    team.for_each(nodes.count, [&](Size i) { squared[i] = 0; });
    for (Size k = 0; k < children; ++k) {
      T* products = agreement + k * rows + nodes.first;
      team.for_each(nodes.count, [&](Size i) { products[i] = 0; });
      for (Size l = 0; l < children; ++l) {
        const T* g = gram + (k * children + l) * rows + nodes.first;
        team.for_each(nodes.count, [&](Size i) { products[i] += g[i] * c[l * rows + i]; });
      }
      team.for_each(nodes.count, [&](Size i) { squared[i] += c[k * rows + i] * products[i]; });
    }
    for (Size k = 0; k < children; ++k) {
      T* products = agreement + k * rows + nodes.first;
      // Rounding can leave c'Gc just below zero.
      team.for_each(nodes.count, [&](Size i) {
        products[i] *= compute_squash_gain(clamp_min(squared[i], T(0)));
      });
    }
  }
};

// coefficients = softmax over k of logits, both children x rows.
template <class T>
struct RoutingSoftmax {
  Size rows, children;
  const T* logits;
  T* scratch;  // 2 x rows
  T* coefficients;

  Rows get_extent() const {
    return {ceil_div(rows, NodeBlock::kNodes), NodeBlock::kNodes * children * 4};
  }
  HOPGRAD_INLINE void operator()(auto team, Size block) const {
    const NodeBlock nodes(block, rows);
    const T* b = logits + nodes.first;
    T* c = coefficients + nodes.first;
    T* maximum = scratch + nodes.first;
    T* total = maximum + rows;
    team.for_each(nodes.count, [&](Size i) {
      maximum[i] = b[i];
      total[i] = 0;
    });
    for (Size k = rows; k < children * rows; k += rows) {
      team.for_each(nodes.count, [&](Size i) { maximum[i] = clamp_min(maximum[i], b[k + i]); });
    }
    for (Size k = 0; k < children * rows; k += rows) {
      team.for_each(nodes.count,
                    [&](Size i) { total[i] += c[k + i] = exp(b[k + i] - maximum[i]); });
    }
    for (Size k = 0; k < children * rows; k += rows) {
      team.for_each(nodes.count, [&](Size i) { c[k + i] /= total[i]; });
    }
  }
};

}  // namespace hopgrad::kernels
