#include "models/tasks/predict.hpp"

#include <fmt/core.h>

#include "datasets/text/string_index.hpp"

namespace hopgrad {

PredictionResult run_prediction(const TrainedModel& model, const Dataset& data,
                                const PredictionRequest& request,
                                const DiagnosticCallback& on_diagnostic) {
  const auto emit_warning = [&](const std::string& message) {
    if (on_diagnostic) on_diagnostic({Severity::warning, message});
  };
  const InferenceSession bound(model, data, request.device, request.batch_size);
  if (bound.diagnostic && on_diagnostic) on_diagnostic(*bound.diagnostic);
  if (bound.batch_size > 0) {
    emit_warning(fmt::format("Predicting in batches of {} nodes, with sampled neighbours",
                             bound.batch_size));
  }
  PredictionResult result{bound.predict(), ConfusionCounts(std::ssize(model.classes)), {}};

  StringIndex classes(model.classes);
  const std::vector<Index> class_indices = classes.add_all(StringIndex(data.class_names));
  if (data.labels.get_nonzero_count() > 0) result.labelled_nodes.emplace(classes.size());
  for (Index node = 0; node < data.graph.get_node_count(); ++node) {
    const std::vector<Index> predicted = result.predictions.get_predicted_classes(node);
    result.all_nodes.add({}, predicted);
    if (!result.labelled_nodes || !data.is_labelled(node)) continue;
    std::vector<Index> actual;
    for (const Index label : data.labels.row(node)) actual.push_back(class_indices[label]);
    result.labelled_nodes->add(actual, predicted);
  }
  if (const auto only = result.all_nodes.find_only_prediction();
      only && data.graph.get_node_count() > 1) {
    emit_warning(
        fmt::format("The model predicts one class, {:?}, for every node", model.classes[*only]));
  }
  return result;
}

}  // namespace hopgrad
