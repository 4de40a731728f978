// Graph attention over one hop or several.
#pragma once

#include "engine/ops/dropout.hpp"
#include "engine/variable.hpp"

namespace hopgrad {

// The name of the weights in the unfused reference implementation. Each head has one weight for
// each entry of a hop's mask.
constexpr std::string_view kAttentionWeights = "weights";

// For each hop k, node i and head h, over the nodes j within k hops of i:
//
//   weight_ij = dropout(softmax over j of LeakyReLU(u_h . x_ih + v_h . x_jh, slope 0.2))
//   out_kih   = sum over j of weight_ij x_jh
//
// x is [columns, heads * width], with the heads concatenated. The target weights u and
// the source weights v are [heads, width]. The result is [hops, rows, heads * width]. Neither pass
// stores anything per pair.
Variable attention(const Variable& x, const Variable& u, const Variable& v,
                   const HopPattern& pattern, const DropoutMask& mask = {});

// The unfused reference implementation of attention(), one hop and head at a time.
Variable composed_attention(const Variable& x, const Variable& u, const Variable& v,
                            const HopPattern& pattern, const DropoutMask& mask = {});

}  // namespace hopgrad
