// A trained classifier's activations, and explanations of its predictions.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/trace.hpp"
#include "models/inference/trained_model.hpp"

namespace hopgrad {

// Each has a row for each of the nodes.
struct Activations {
  Tensor vectors;  // what the last layer reads
  Tensor routing;  // a weight for each child; undefined if nothing is routed
};
Activations extract_activations(const InferenceSession& model, std::span<const Index> nodes);

struct Explanation {
  struct Neighbour {
    Index node;
    Size distance;
    double weight;  // its fraction of all heads' attention, weighted by the routing of each hop
  };

  // Both are summed over all nodes that the prediction reads.
  struct Feature {
    Size feature;
    double gradient, gradient_times_value;
  };

  std::vector<float> probabilities;
  Index prediction;
  std::vector<std::string> child_names;  // "itself", "1 hop", "2 hops", ...; empty without routing
  std::vector<double> routing;           // for each child
  std::vector<Neighbour> neighbours;     // the most attended first
  std::vector<Feature> features;         // the largest gradient times value first
};

// Gradients are those of the predicted class's logit minus the mean logit. At most `max_count`
// neighbours and features are listed.
Explanation explain_prediction(const InferenceSession& model, Index node,
                               std::size_t max_count = 10);

// "age", "city=Oslo" or "DLEGR 7".
std::string get_feature_name(const TrainedModel& model, Size feature);

// The largest of one node's logits minus their mean.
Variable compute_logit_margin(const Variable& logits);

}  // namespace hopgrad
