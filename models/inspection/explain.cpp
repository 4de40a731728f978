#include "models/inspection/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "engine/ops.hpp"
#include "models/make_classifier.hpp"
#include "models/training/batch_plan.hpp"

namespace hopgrad {
namespace {

Activations read_activations(const Trace& trace, const Classifier& network, Size target_count) {
  const Untaped untaped;
  const Tensor routing = network.read_routing_weights(trace);
  return {slice_rows(network.read_hidden_vectors(trace), 0, target_count).value(),
          routing.defined() ? slice_rows(routing, 0, target_count).value() : Tensor()};
}

std::vector<Explanation::Neighbour> compute_neighbour_attention(const Trace& trace,
                                                                const InferenceSession& model,
                                                                Index node,
                                                                std::span<const double> routing) {
  const std::vector<Tensor> weights = model.network->read_attention_weights(trace);
  if (weights.empty()) return {};
  const ModelDimensions dimensions = get_model_dimensions(model.settings);
  const Size hop_count = dimensions.hop_count;
  const Size head_count = std::ssize(weights) / hop_count;
  // The node's own row, as the model saw it.
  ReceptiveField field(model.input, {&node, 1}, {}, {model.batch_size > 0 ? kPredictionFanout : 0});
  const SparsePattern::Arrays arrays =
      field.neighbourhoods(hop_count, dimensions.max_nodes_per_hop).get_arrays();
  const Csr hop_lists{0, arrays.offsets.to_vector<Index>(), arrays.indices.to_vector<Index>()};
  std::vector<double> hop_weights(hop_count,
                                  1e-30);  // routing may have given all to the node itself
  for (Size hop = 0; hop < hop_count && !routing.empty(); ++hop) {
    hop_weights[hop] += routing.last(hop_count)[hop];
  }
  std::vector<Explanation::Neighbour> neighbours;
  for (Size hop = 0; hop < hop_count; ++hop) {
    for (const Index other : hop_lists.row(hop)) {
      neighbours.push_back({field.nodes()[other], hop + 1, 0});
    }
    const double fraction = hop_weights[hop] / std::reduce(hop_weights.begin(), hop_weights.end());
    for (Size head = 0; head < head_count; ++head) {
      const auto head_weights = weights[hop * head_count + head].to_vector();
      for (std::size_t i = 0; i < neighbours.size(); ++i) {
        neighbours[i].weight += fraction * head_weights[i] / double(head_count);
      }
    }
  }
  std::erase_if(neighbours, [&](const auto& neighbour) { return neighbour.node == node; });
  std::ranges::sort(neighbours, {}, [](const auto& n) { return std::pair(-n.weight, n.node); });
  return neighbours;
}

// Every model starts with Z = X W. So the gradient of X is dZ W', and the sum of X times that down
// column f is W_f . dW_f.
std::vector<Explanation::Feature> compute_feature_attributions(const Trace& trace,
                                                               const Variable& weight) {
  const Untaped untaped;
  const TraceNode& z = *std::ranges::find_if(trace.nodes(), [&](const TraceNode& node) {
    return !node.is_leaf() &&
           trace.nodes()[node.inputs.back()].value.get_address() == weight.value().get_address();
  });
  const Variable summed = reshape(column_sums(z.gradient), {weight.get_column_count(), 1});
  const std::vector<double> gradients = matmul(weight, summed).value().to_vector();
  const std::vector<double> products = row_dots(weight, weight.gradient()).value().to_vector();
  std::vector<Explanation::Feature> features;
  for (Size f = 0; f < weight.get_row_count(); ++f) {
    if (products[f] != 0) features.push_back({f, gradients[f], products[f]});
  }
  std::ranges::sort(features, {}, [](const auto& feature) {
    return std::pair(-std::abs(feature.gradient_times_value), feature.feature);
  });
  return features;
}

}  // namespace

Activations extract_activations(const InferenceSession& model, std::span<const Index> nodes) {
  // A trace keeps every tensor, as training does.
  const Size batch_size =
      choose_batch_size(Pass::training, model.settings, *model.input, model.class_count);
  std::vector<Variable> vectors;
  std::vector<Variable> routing;
  for (const std::span<const Index> chunk :
       nodes | std::views::chunk(batch_size > 0 ? batch_size : kMaxIndex)) {
    const Trace trace;
    compute_logits(*model.network, model.input, chunk, batch_size);
    const Activations activations = read_activations(trace, *model.network, std::ssize(chunk));
    vectors.emplace_back(activations.vectors);
    if (activations.routing.defined()) routing.emplace_back(activations.routing);
  }
  return {concat_rows(vectors).value(), routing.empty() ? Tensor() : concat_rows(routing).value()};
}

std::string get_feature_name(const TrainedModel& model, Size feature) {
  return model.vectors.defined() ? fmt::format("DLEGR {}", feature)
                                 : model.schema.features.get_name(feature);
}

Variable compute_logit_margin(const Variable& logits) {
  const std::vector<double> values = logits.value().to_vector();
  const Size best = std::ranges::max_element(values) - values.begin();
  return subtract(sum(slice_columns(logits, best, 1)), mean(logits));
}

Explanation explain_prediction(const InferenceSession& model, Index node, std::size_t max_count) {
  const std::vector<Variable> parameters = model.network->parameters();
  for (const Variable& parameter : parameters) parameter.clear_gradient();
  Trace trace;
  trace.unfuse();  // fused attention keeps no weights
  const Variable logits = model.compute_logits({&node, 1});
  trace.backward(compute_logit_margin(logits));

  const Predictions predictions(logits.value(), *model.objective);
  const std::span<const float> p = predictions.get_probabilities(0);
  const Tensor routing_weights = read_activations(trace, *model.network, 1).routing;
  const std::vector<double> routing =
      routing_weights.defined() ? routing_weights.to_vector() : std::vector<double>();
  Explanation explanation{{p.begin(), p.end()},
                          Index(std::ranges::max_element(p) - p.begin()),
                          model.network->get_child_names(),
                          routing,
                          compute_neighbour_attention(trace, model, node, routing),
                          compute_feature_attributions(trace, parameters[0])};
  explanation.neighbours.resize(std::min(explanation.neighbours.size(), max_count));
  explanation.features.resize(std::min(explanation.features.size(), max_count));
  return explanation;
}

}  // namespace hopgrad
