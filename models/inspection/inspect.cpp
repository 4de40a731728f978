#include "models/inspection/inspect.hpp"

#include <fmt/core.h>

#include "datasets/io/memory.hpp"
#include "datasets/text/string_index.hpp"
#include "models/dlegr.hpp"
#include "models/training/batch_plan.hpp"

namespace hopgrad {
namespace {

// With the model's class indices.
Csr map_known_labels(const TrainedModel& model, const Dataset& data) {
  const StringIndex classes(model.classes);
  Csr labels{.columns = classes.size()};
  for (Size node = 0; node < data.labels.get_row_count(); ++node) {
    for (const Index label : data.labels.row(node)) {
      if (const auto index = classes.find(data.class_names[label])) {
        labels.indices.push_back(*index);
      }
    }
    labels.end_row();
  }
  return labels;
}

Csr to_label_matrix(const Predictions& predictions) {
  Csr labels{.columns = predictions.classes()};
  for (Size node = 0; node < predictions.get_row_count(); ++node) {
    for (const Index label : predictions.get_predicted_classes(node)) {
      labels.indices.push_back(label);
    }
    labels.end_row();
  }
  return labels;
}

}  // namespace

InspectionTarget make_inspection_target(const TrainedModel& model, const Dataset& data,
                                        std::uint64_t seed, Device device) {
  const InferenceSession session(model, data, device);
  Csr labels = map_known_labels(model, data);
  std::vector<Index> nodes = data.split.train;
  std::erase_if(nodes, [&](Index node) {
    return labels.row(node).empty() && !(model.objective->is_multi_label() &&
                                         std::ranges::binary_search(data.empty_label_sets, node));
  });
  std::string description = fmt::format("the loss of {} training nodes", nodes.size());
  if (nodes.empty()) {
    labels = to_label_matrix(session.predict());
    nodes = all_nodes(data.graph);
    description = "the loss of every node against its own prediction, since there are no labels";
  }
  const Size batch_size =
      choose_batch_size(Pass::training, session.settings, *session.input, session.class_count);
  if (batch_size > 0) description = "one batch of " + description;
  const LabelledNodes training =
      batch_size > 0
          ? NeighbourLoader(*session.network, session.input, {labels, *model.objective}, nodes,
                            batch_size, false, seed)
                .get_batch(0)
          : LabelledNodes(*session.network, session.input, {labels, *model.objective}, nodes);
  return {[training, seed, network = session.network] {
            Noise noise(seed, network->type().device);
            return training.evaluate_loss(noise);
          },
          session.network->parameters(), description + ", with dropout"};
}

InspectionTarget make_inspection_target(const DlegrNetwork& network, const Dataset& data,
                                        Device device) {
  if (network.fingerprint != compute_fingerprint(data)) {
    throw Error(
        "a DLEGR network applies only to the training graph, and these nodes or edges differ");
  }
  constexpr double kRetainedTensorCount = 40;
  Size element_count = 0;
  for (const auto& [name, weight] : network.weights) element_count += weight.size();
  require_memory(kRetainedTensorCount * sizeof(float) * double(element_count), "inspecting DLEGR",
                 "try a smaller graph");
  const Dlegr dlegr = Dlegr::from_state_dict(network.weights, device);
  const RandomWalk walk(data.graph.adjacency, {.device = device});
  return {[dlegr, walk, order = network.order] { return dlegr.compute_loss(walk, order); },
          dlegr.parameters(), fmt::format("the loss of order {}", network.order)};
}

void trace_both_passes(const InspectionTarget& target, Trace& trace) {
  for (const Variable& parameter : target.parameters) parameter.clear_gradient();
  trace.backward(target.loss().named("loss"));
}

GradientStatus classify_gradient_norm(double gradient_norm) {
  if (gradient_norm < 1e-7) return GradientStatus::vanishing;
  return gradient_norm <= 1e4 ? GradientStatus::normal : GradientStatus::exploding;
}

}  // namespace hopgrad
