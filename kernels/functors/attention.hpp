// Fused multi-hop attention. For one hop and head, with the target scores s = u . x and the source
// scores t = v . x:
//
//   a_ij  = softmax over j of LeakyReLU(s_i + t_j)
//   out_i = sum_j a_ij m_ij x_j                        m is the dropout factor
//
// Nothing is stored for a pair. With l_ij the slope of LeakyReLU, g the gradient of out and
// delta_i = g_i . out_i:
//
//   dx_j = sum_i a_ij m_ij g_i
//   dt_j = x_j . (sum_i a_ij l_ij m_ij g_i)  -  sum_i a_ij l_ij delta_i
//   ds_i = g_i . (sum_j a_ij l_ij m_ij x_j   -  out_i sum_j a_ij l_ij)
//
// The bracket in ds is the derivative of out_i with respect to s_i. The forward pass accumulates
// that derivative too, so the backward pass is a single gather over columns.
#pragma once

#include "kernels/functor.hpp"
#include "kernels/functors/dropout.hpp"
#include "kernels/functors/elementwise.hpp"
#include "kernels/functors/rowwise.hpp"
#include "kernels/math.hpp"

namespace hopgrad::kernels {

constexpr double kAttentionSlope = 0.2;

template <class T>
HOPGRAD_INLINE LeakyRelu<T> make_attention_activation() {
  return {{T(kAttentionSlope)}};
}

// Neighbour lists sorted by distance: those within hop k of a node are a prefix of its list.
struct HopNeighbourLists {
  Size hops, pairs;
  const Index* offsets;  // `hops` lists for each node
  const Index* nodes;

  HOPGRAD_INLINE const Index* begin(Size node) const { return nodes + offsets[node * hops]; }
  HOPGRAD_INLINE const Index* end(Size node, Size hop) const {
    return nodes + offsets[node * hops + hop + 1];
  }
};

// out[node, head] = weights[head] . x[node, head]
template <class T>
struct HeadScores {
  static constexpr bool kHasNarrowRows = true;
  Size rows, heads, width;
  const T* x;
  const T* weights;
  T* out;

  Rows get_extent() const { return {rows, heads * width}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    for (Size head = 0; head < heads; ++head) {
      const T score = dot(team, width, x + (row * heads + head) * width, weights + head * width);
      if (team.is_leader()) out[row * heads + head] = score;
    }
  }
};

template <class T>
struct AttentionForward {
  Size rows, columns, heads, width;  // width of one head
  HopNeighbourLists hop_lists;
  Mask mask;
  const T* target_scores;  // s: rows x heads
  const T* source_scores;  // t: columns x heads
  const T* x;              // columns x heads x width
  T* out;                  // hops x rows x heads x width
  // Both are null if no gradient is required.
  T* out_derivative;  // like out
  T* log_normaliser;  // hops x rows x heads

  Rows get_extent() const { return {rows, heads * width, hop_lists.offsets, hop_lists.hops}; }
  HOPGRAD_INLINE void operator()(auto team, Size row) const {
    for (Size hop = 0; hop < hop_lists.hops; ++hop) {
      for (Size head = 0; head < heads; ++head) attend_head(team, row, hop, head);
    }
  }

  HOPGRAD_INLINE void attend_head(auto team, Size row, Size hop, Size head) const {
    const LeakyRelu<T> leaky = make_attention_activation<T>();
    const Index* nodes = hop_lists.begin(row);
    const Size count = hop_lists.end(row, hop) - nodes;
    const auto score = [&](Size n) {
      return target_scores[row * heads + head] + source_scores[nodes[n] * heads + head];
    };
    const T maximum = team.max(count, [&](Size n) { return leaky.compute_value(score(n)); });
    const T total =
        team.sum(count, [&](Size n) { return exp(leaky.compute_value(score(n)) - maximum); });

    const Size slot = (hop * rows + row) * heads + head;
    T* sum = out + slot * width;
    T* sloped = out_derivative ? out_derivative + slot * width : nullptr;
    T sloped_total = 0;
    team.for_each(width, [&](Size i) { sum[i] = 0; });
    if (sloped) team.for_each(width, [&](Size i) { sloped[i] = 0; });
    for (Size n = 0; n < count; ++n) {
      const T weight = exp(leaky.compute_value(score(n)) - maximum) / total;
      const T masked = weight * mask.get_pair_factor<T>(row, nodes[n], hop * heads + head);
      const T slope = leaky.compute_derivative(score(n));
      const T* source = x + (nodes[n] * heads + head) * width;
      team.for_each(width, [&](Size i) { sum[i] += masked * source[i]; });
      if (sloped) team.for_each(width, [&](Size i) { sloped[i] += slope * masked * source[i]; });
      sloped_total += slope * weight;
    }
    if (!sloped) return;
    team.for_each(width, [&](Size i) { sloped[i] -= sloped_total * sum[i]; });
    if (team.is_leader()) log_normaliser[slot] = maximum + log(total);
  }
};

// The three sums over i in dx_j and dt_j.
template <class T>
struct AttentionGradient {
  Size rows, columns, heads, width;
  HopNeighbourLists hop_lists;  // transposed: the rows that attend to each column
  Mask mask;
  const T* target_scores;
  const T* source_scores;
  const T* log_normaliser;
  const T* delta;  // hops x rows x heads
  const T* dout;
  T* dx;            // columns x heads x width
  T* sloped_dx;     // like dx
  T* sloped_delta;  // columns x heads

  Rows get_extent() const { return {columns, heads * width, hop_lists.offsets, hop_lists.hops}; }
  HOPGRAD_INLINE void operator()(auto team, Size column) const {
    for (Size head = 0; head < heads; ++head) gather_head(team, column, head);
  }

  HOPGRAD_INLINE void gather_head(auto team, Size column, Size head) const {
    const LeakyRelu<T> leaky = make_attention_activation<T>();
    const Size target = column * heads + head;
    T* sum = dx + target * width;
    T* sloped = sloped_dx + target * width;
    T sloped_total = 0;
    team.for_each(width, [&](Size i) { sum[i] = sloped[i] = 0; });
    for (Size hop = 0; hop < hop_lists.hops; ++hop) {
      for (const Index* row = hop_lists.begin(column); row != hop_lists.end(column, hop); ++row) {
        const Size slot = (hop * rows + *row) * heads + head;
        const T score = target_scores[*row * heads + head] + source_scores[target];
        const T weight = exp(leaky.compute_value(score) - log_normaliser[slot]);
        const T masked = weight * mask.get_pair_factor<T>(*row, column, hop * heads + head);
        const T slope = leaky.compute_derivative(score);
        team.for_each(width, [&](Size i) {
          sum[i] += masked * dout[slot * width + i];
          sloped[i] += slope * masked * dout[slot * width + i];
        });
        sloped_total += slope * weight * delta[slot];
      }
    }
    if (team.is_leader()) sloped_delta[target] = sloped_total;
  }
};

// Completes ds and dt, and propagates them to x and to the two weight vectors. The weights'
// gradients are one partial sum for each block of nodes.
template <class T>
struct HeadScoresBackward {
  static constexpr bool kHasNarrowRows = true;
  static constexpr Size kBlock = 16;
  Size rows, columns, heads, width;
  const T* x;
  const T* target_weights;
  const T* source_weights;
  const T* ds;  // rows x heads
  const T* sloped_dx;
  const T* sloped_delta;
  T* dx;               // accumulated
  T* dtarget_weights;  // blocks x heads x width
  T* dsource_weights;  // blocks x heads x width

  Rows get_extent() const { return {ceil_div(columns, kBlock) * heads, 4 * kBlock * width}; }
  HOPGRAD_INLINE void operator()(auto team, Size item) const {
    const Size head = item % heads;
    const Size first = item / heads * kBlock;
    const T* u = target_weights + head * width;
    const T* v = source_weights + head * width;
    T* du = dtarget_weights + item * width;
    T* dv = dsource_weights + item * width;
    team.for_each(width, [&](Size i) { du[i] = dv[i] = 0; });
    for (Size node = first; node < clamp_max(first + kBlock, columns); ++node) {
      const Size slot = node * heads + head;
      const T* source = x + slot * width;
      const T ds_value = node < rows ? ds[slot] : T(0);
      const T dt_value = dot(team, width, source, sloped_dx + slot * width) - sloped_delta[slot];
      team.for_each(width, [&](Size i) {
        dx[slot * width + i] += ds_value * u[i] + dt_value * v[i];
        du[i] += ds_value * source[i];
        dv[i] += dt_value * source[i];
      });
    }
  }
};

}  // namespace hopgrad::kernels
