#pragma once

#include <array>
#include <string_view>

#include "kernels/functor.hpp"

namespace hopgrad {

enum class ModelType { magcn, gat, gcn, mlp };
inline constexpr std::array<std::string_view, 4> kModelNames = {"magcn", "gat", "gcn", "mlp"};

// How MAGCN joins its hops.
enum class Routing {
  node,    // each node routes by its own agreement
  global,  // agreement is summed over all nodes, as the paper prints it
  add,     // the paper's ablation: a plain sum, with no capsules and no squash
};
inline constexpr std::array<std::string_view, 3> kRoutingNames = {"node", "global", "add"};

// The values here are the paper's model. They are the defaults for a model file that lacks a
// setting, so they must never change.
struct ModelSettings {
  ModelType model = ModelType::magcn;
  double dropout = 0.5;
  Size width = 8;                   // of one head; for GCN and MLP, of the hidden layer
  Size heads = 8;                   // MAGCN and GAT
  Size hops = 3;                    // MAGCN
  Routing routing = Routing::node;  // MAGCN
  int iterations = 3;               // MAGCN's routing
  Size max_nodes_per_hop = 0;       // MAGCN, beyond the first hop; 0 for all
  bool bias = false;                // GCN and MLP: each layer adds a bias

  // Additions to MAGCN.
  bool encode = false;         // Z = ReLU(X W + b + log(degree) w)
  bool self_capsule = false;   // H_0 = Z is routed too
  bool residual = false;       // each W_k is the identity plus a matrix that starts at zero
  bool squash = true;          // otherwise V is the routed sum as it is
  Size propagation_steps = 1;  // the power of S
  bool skip = false;           // V W_s is added to the logits, bypassing S
  bool input_dropout = true;
  bool attention_dropout = true;
  double node_dropout = 0;  // of whole rows of Z
  double hop_decay = 0;     // more L2 on the score vectors and on the W_k
};

}  // namespace hopgrad
