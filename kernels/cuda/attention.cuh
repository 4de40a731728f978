// Fused attention as two gathers. kernels/functors/attention.hpp has the equations.
#pragma once

#include <cfloat>

#include "kernels/cuda/gather.cuh"
#include "kernels/functors/attention.hpp"

namespace hopgrad::cuda {

// A "row" is one hop of one node. The softmax is online: sums are relative to the running maximum
// score, and are rescaled when the maximum increases.
template <class T, int kChunk>
struct AttentionGather {
  using Features = Chunk<T, kChunk>;

  struct Sums {
    Features weighted, sloped;
    T maximum, total, sloped_total;

    __device__ static Sums make_zero() { return {{}, {}, T(-FLT_MAX), 0, 0}; }

    __device__ void add(const Sums& other) {
      const bool is_larger = maximum >= other.maximum;
      const T ratio = kernels::exp(is_larger ? other.maximum - maximum : maximum - other.maximum);
      const T factor = is_larger ? T(1) : ratio;
      const T other_factor = is_larger ? ratio : T(1);
      *this = {factor * weighted + other_factor * other.weighted,
               factor * sloped + other_factor * other.sloped, is_larger ? maximum : other.maximum,
               factor * total + other_factor * other.total,
               factor * sloped_total + other_factor * other.sloped_total};
    }
  };

  const kernels::AttentionForward<T>& p;
  Size hop, row, column, head, length;

  // The farthest hop has the most work, so its blocks start first.
  __device__ AttentionGather(const kernels::AttentionForward<T>& functor, Size item,
                             Size first_column)
      : p(functor),
        hop(p.hop_lists.hops - 1 - item / p.rows),
        row(item % p.rows),
        column(first_column),
        head(column / p.width),
        length(p.hop_lists.end(row, hop) - p.hop_lists.begin(row)) {}

  __device__ Sums compute_term(Size n) const {
    const auto leaky = kernels::make_attention_activation<T>();
    const Size node = p.hop_lists.begin(row)[n];
    const T score = p.target_scores[row * p.heads + head] + p.source_scores[node * p.heads + head];
    const Features masked = p.mask.template get_pair_factor<T>(row, node, hop * p.heads + head) *
                            Features::load(p.x + node * p.heads * p.width + column);
    return {masked, leaky.compute_derivative(score) * masked, leaky.compute_value(score), 1,
            leaky.compute_derivative(score)};
  }

  __device__ void store_sums(const Sums& sums) const {
    const Size slot = hop * p.rows + row;
    const Size position = slot * p.heads * p.width + column;
    const T inverse = length > 0 ? 1 / sums.total : T(0);
    const Features out = inverse * sums.weighted;
    out.store(p.out + position);
    if (!p.out_derivative) return;
    (inverse * (sums.sloped + -sums.sloped_total * out)).store(p.out_derivative + position);
    if (column == head * p.width) {
      p.log_normaliser[slot * p.heads + head] = sums.maximum + kernels::log(sums.total);
    }
  }
};

// A "row" is a source node. Each target counts once for every hop that contains the pair.
template <class T, int kChunk>
struct AttentionBackwardGather {
  using Features = Chunk<T, kChunk>;

  struct Sums {
    Features weighted, sloped;
    T sloped_delta;

    __device__ static Sums make_zero() { return {}; }
    __device__ void add(const Sums& other) {
      *this = {weighted + other.weighted, sloped + other.sloped, sloped_delta + other.sloped_delta};
    }
  };

  const kernels::AttentionGradient<T>& p;
  Size node, column, head, length;

  __device__ AttentionBackwardGather(const kernels::AttentionGradient<T>& functor, Size item,
                                     Size first_column)
      : p(functor),
        node(item),
        column(first_column),
        head(column / p.width),
        length(p.hop_lists.end(node, p.hop_lists.hops - 1) - p.hop_lists.begin(node)) {}

  __device__ Sums compute_term(Size n) const {
    const auto leaky = kernels::make_attention_activation<T>();
    const Index* entry = p.hop_lists.begin(node) + n;
    const Size row = *entry;
    const T score = p.target_scores[row * p.heads + head] + p.source_scores[node * p.heads + head];
    Features weighted{};
    T delta = 0;
    for (Size hop = p.hop_lists.hops - 1; hop >= 0 && entry < p.hop_lists.end(node, hop); --hop) {
      const Size slot = (hop * p.rows + row) * p.heads;
      const T weight = kernels::exp(leaky.compute_value(score) - p.log_normaliser[slot + head]);
      const T masked = weight * p.mask.template get_pair_factor<T>(row, node, hop * p.heads + head);
      weighted = weighted + masked * Features::load(p.dout + slot * p.width + column);
      delta += weight * p.delta[slot + head];
    }
    return {weighted, leaky.compute_derivative(score) * weighted,
            leaky.compute_derivative(score) * delta};
  }

  __device__ void store_sums(const Sums& sums) const {
    const Size position = node * p.heads * p.width + column;
    sums.weighted.store(p.dx + position);
    sums.sloped.store(p.sloped_dx + position);
    if (column == head * p.width) p.sloped_delta[node * p.heads + head] = sums.sloped_delta;
  }
};

template <class T>
void run_attention(const kernels::AttentionForward<T>& p) {
  run_gather<AttentionGather>(p, {p.hop_lists.hops * p.rows, p.heads * p.width, p.width,
                                  p.hop_lists.pairs / std::max<Size>(p.rows, 1)});
}

template <class T>
void run_attention_backward(const kernels::AttentionGradient<T>& p) {
  run_gather<AttentionBackwardGather>(
      p, {p.columns, p.heads * p.width, p.width, p.hop_lists.pairs / std::max<Size>(p.columns, 1)});
}

}  // namespace hopgrad::cuda
