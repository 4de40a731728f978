// Row-wise softmax, cross-entropy and accuracy.
#pragma once

#include "kernels/functor.hpp"
#include "kernels/functors/rowwise.hpp"
#include "kernels/math.hpp"

namespace hopgrad::kernels {

// The rows of a dense matrix or, if `offsets` is not null, of a sparse matrix.
struct Segments {
  Size rows, width;
  const Index* offsets;

  HOPGRAD_INLINE Size get_start(Size row) const { return offsets ? offsets[row] : row * width; }
  HOPGRAD_INLINE Size get_length(Size row) const { return get_start(row + 1) - get_start(row); }
  Rows get_extent(Size cost) const { return {rows, offsets ? cost : cost * width, offsets}; }
};

// log(sum(exp(x))) = maximum + log(sum). The terms stay separate, so that a large logit does not
// absorb the small term in rounding.
template <class T>
struct Normaliser {
  T maximum, sum;
};
template <class Team, class T>
HOPGRAD_INLINE Normaliser<T> compute_row_softmax(Team team, Size length, const T* x, T* y) {
  const T maximum = team.max(length, [&](Size i) { return x[i]; });
  team.for_each(length, [&](Size i) { y[i] = exp(x[i] - maximum); });
  const T sum = team.sum(length, [&](Size i) { return y[i]; });
  const T inverse = 1 / sum;
  team.for_each(length, [&](Size i) { y[i] *= inverse; });
  return {maximum, sum};
}

template <class T>
struct Softmax {
  Segments segments;
  const T* x;
  T* y;

  Rows get_extent() const { return segments.get_extent(8); }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    const Size start = segments.get_start(row);
    compute_row_softmax(team, segments.get_length(row), x + start, y + start);
  }
};

template <class T>
struct SoftmaxBackward {
  Segments segments;
  const T* y;
  const T* dy;
  T* dx;

  Rows get_extent() const { return segments.get_extent(2); }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    const Size start = segments.get_start(row);
    const Size length = segments.get_length(row);
    const T mean = dot(team, length, y + start, dy + start);
    team.for_each(length, [&](Size i) { dx[start + i] = y[start + i] * (dy[start + i] - mean); });
  }
};

template <class T>
struct CrossEntropy {
  Size rows, width;
  const T* logits;
  const Index* labels;
  T* probabilities;
  T* losses;

  Rows get_extent() const { return {rows, 8 * width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    const T* x = logits + row * width;
    const Normaliser<T> normaliser =
        compute_row_softmax(team, width, x, probabilities + row * width);
    if (team.is_leader()) losses[row] = normaliser.maximum - x[labels[row]] + log(normaliser.sum);
  }
};

template <class T>
struct CrossEntropyBackward {
  Size rows, width;
  const T* probabilities;
  const Index* labels;
  const T* dlosses;
  T* dlogits;

  Rows get_extent() const { return {rows, width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    const T dloss = dlosses[row];
    const Size label = labels[row];
    team.for_each(width, [&](Size i) {
      dlogits[row * width + i] = dloss * (probabilities[row * width + i] - T(i == label));
    });
  }
};

// out[row] is 1 if labels[row] is the first index of the maximum logit, and NaN if any logit is.
template <class T>
struct ArgmaxEquals {
  Size count, class_count;
  const T* logits;
  const Index* labels;
  T* out;

  HOPGRAD_INLINE void operator()(Size row) const {
    const T* x = logits + row * class_count;
    Size best = 0;
    for (Size i = 1; i < class_count; ++i) best = x[i] > x[best] || std::isnan(x[i]) ? i : best;
    out[row] = std::isnan(x[best]) ? x[best] : T(best == labels[row]);
  }
};

}  // namespace hopgrad::kernels
