#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "datasets/receptive_field.hpp"
#include "engine/ops/attention.hpp"
#include "engine/random.hpp"
#include "engine/trace.hpp"
#include "nn/module.hpp"
#include "nn/optimisers.hpp"

namespace hopgrad {

// Computes the logits of a fixed list of nodes from the model's current weights: [nodes, classes].
using Forward = std::function<Variable(Noise&)>;

// The name of the variable that a classifier's last layer reads.
constexpr std::string_view kHidden = "hidden";

// The sizes that determine a model's memory use. They are known before its weights are allocated.
struct ModelDimensions {
  Size hidden_width;
  Size graph_layer_count = 0;    // the layers that read a node's neighbours
  Size hop_count = 1;            // the largest distance that a layer reads
  Size max_nodes_per_hop = 0;    // beyond the first hop; 0 for all
  Size child_count = 1;          // hidden vectors for each node
  Size hidden_matrix_count = 0;  // weights of shape [hidden_width, hidden_width]
};

// A model that classifies nodes. For explanations, its first parameter multiplies the features.
class Classifier : public Module {
 public:
  virtual ~Classifier() = default;

  // Extracts, once, the subgraph that the field's targets depend on. The model must outlive the
  // result.
  virtual Forward bind(ReceptiveField field) const = 0;

  // By default every parameter decays.
  virtual std::vector<ParameterGroup> get_parameter_groups(double learning_rate,
                                                           double weight_decay) const {
    return {{parameters(), learning_rate, weight_decay}};
  }

  TensorType type() const { return get_named_parameters().at(0).variable.type(); }

  // These read the Trace of one forward pass. The first rows of a tensor are the targets'.
  virtual Tensor read_hidden_vectors(const Trace& trace) const { return trace.at(kHidden).value; }
  // [nodes, children], or undefined without routing. The last children are the hops.
  virtual Tensor read_routing_weights(const Trace& /*trace*/) const { return {}; }
  virtual std::vector<std::string> get_child_names() const { return {}; }
  // The last layer's, from an unfused trace: for each hop, one tensor for each head.
  virtual std::vector<Tensor> read_attention_weights(const Trace& /*trace*/) const { return {}; }

 protected:
  static std::vector<Tensor> find_last_attention_weights(const Trace& trace, Size count) {
    std::vector<Tensor> weights;
    for (const TraceNode& node : trace.nodes()) {
      if (node.name == kAttentionWeights) weights.push_back(node.value);
    }
    return {weights.end() - std::min(count, std::ssize(weights)), weights.end()};
  }
};

}  // namespace hopgrad
