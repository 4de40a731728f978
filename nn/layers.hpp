// Layers. Each takes its input x as a Variable or a SparseVariable, with one row for each node.
#pragma once

#include "engine/ops.hpp"
#include "nn/initialiser.hpp"
#include "nn/module.hpp"

namespace hopgrad {

// x W
class Linear : public Module {
 public:
  Linear(Size inputs, Size outputs, Initialiser& init)
      : weight_(add_parameter("weight", init.glorot({inputs, outputs}))) {}

  Variable operator()(const auto& x) const {
    const Scope scope = make_scope();
    return matmul(x, weight_);
  }

 private:
  Variable weight_;
};

// x + b, or x if `is_enabled` is false
class Bias : public Module {
 public:
  Bias(Size width, Initialiser& init, bool is_enabled = true)
      : bias_(is_enabled ? add_parameter("bias", init.zeros({width})) : Variable()) {}

  Variable operator()(const Variable& x) const {
    if (!bias_.value().defined()) return x;
    const Scope scope = make_scope();
    return add_bias(x, bias_);
  }

 private:
  Variable bias_;
};

// S x W, where S is a normalised adjacency matrix.
class GraphConvolution : public Module {
 public:
  GraphConvolution(Size inputs, Size outputs, Initialiser& init)
      : weight_(add_parameter("weight", init.glorot({inputs, outputs}))) {}

  Variable operator()(const auto& x, const SparseVariable& adjacency) const {
    const Scope scope = make_scope();
    return matmul(adjacency, matmul(x, weight_));
  }

 private:
  Variable weight_;
};

// attention(x W): [nodes, inputs] -> [hops, rows, heads * width]
class GraphAttention : public Module {
 public:
  GraphAttention(Size inputs, Size heads, Size width, Initialiser& init)
      : weight_(add_parameter("weight", init.glorot({inputs, heads * width}))),
        target_weights_(add_parameter("own", init.glorot({heads, width}))),
        source_weights_(add_parameter("other", init.glorot({heads, width}))) {}

  Variable operator()(const auto& x, const HopPattern& pattern,
                      const DropoutMask& mask = {}) const {
    const Scope scope = make_scope();
    return attention(matmul(x, weight_), target_weights_, source_weights_, pattern, mask);
  }

 private:
  Variable weight_, target_weights_, source_weights_;
};

}  // namespace hopgrad
