// Capsule ops: squash, and routing by agreement.
#pragma once

#include "engine/variable.hpp"

namespace hopgrad {

// Each row z becomes z |z| / (1 + |z|^2): the same direction, with a length below 1.
Variable squash(const Variable& x);

// Whether a node's routing coefficients use its own agreement, or the sum over all nodes.
enum class Agreement { per_node, all_nodes };

// Joins child capsules U, [children, rows, width], into parents V, [rows, width]. From b = 0:
//
//   repeat:  c = softmax over k of b;  V = squash(sum_k c_k U_k);  b_k += V . U_k
//
// The gradient treats the last c as a constant.
Variable route(const Variable& children, int iterations, Agreement agreement = Agreement::per_node);

// The last sum_k c_k U_k, before it is squashed.
Variable compute_routed_sum(const Variable& children, int iterations,
                            Agreement agreement = Agreement::per_node);

// The last c, as [children, rows].
Tensor compute_routing_coefficients(const Tensor& x, int iterations,
                                    Agreement scope = Agreement::per_node);

// The unfused reference implementation of route().
Variable composed_route(const Variable& children, int iterations,
                        Agreement agreement = Agreement::per_node);

}  // namespace hopgrad
