#include "models/inference/prediction_table.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "datasets/split.hpp"
#include "datasets/text/numbers.hpp"
#include "datasets/text/text.hpp"

namespace hopgrad {
namespace {

struct NodePrediction {
  std::vector<std::string> classes;
  float confidence = 1;

  NodePrediction(const Predictions& predictions, Size node, const std::vector<std::string>& names) {
    for (const Index label : predictions.get_predicted_classes(node)) {
      classes.push_back(names[label]);
      confidence = std::min(confidence, predictions.get_probabilities(node)[label]);
    }
    if (classes.empty()) confidence = 1 - std::ranges::max(predictions.get_probabilities(node));
  }
};

std::string format_id_header(const Dataset& data) {
  return data.namespace_ends.empty() ? "id," : "id,namespace,";
}

void append_id_fields(std::string& text, const Dataset& data, Size node) {
  (text += escape_csv_field(data.ids[node])) += ',';
  if (!data.namespace_ends.empty()) {
    (text += escape_csv_field(data.get_namespace(Index(node)))) += ',';
  }
}

}  // namespace

void write_predictions_csv(AtomicFileWriter& file, const Dataset& data,
                           const std::vector<std::string>& classes,
                           const Predictions& predictions) {
  file.write(format_id_header(data) + "prediction,confidence,split");
  for (const std::string& name : classes) file.write(',' + escape_csv_field("p_" + name));
  file.write(",label\n");
  const std::vector<std::string_view> subsets =
      get_subset_names(data.split, predictions.get_row_count());
  file.write_rows(predictions.get_row_count(), [&](Size node, std::string& text) {
    const NodePrediction predicted(predictions, node, classes);
    std::string joined;
    for (const std::string& name : predicted.classes) joined += (joined.empty() ? "" : ";") + name;
    append_id_fields(text, data, node);
    text += escape_csv_field(joined) + ',';
    append_number(text, predicted.confidence);
    (text += ',') += subsets[node];
    for (const float probability : predictions.get_probabilities(node)) {
      append_number(text += ',', probability);
    }
    text += ',' + escape_csv_field(data.format_labels(Index(node))) + '\n';
  });
}

void write_predictions_jsonl(AtomicFileWriter& file, const Dataset& data,
                             const std::vector<std::string>& classes,
                             const Predictions& predictions) {
  using Json = nlohmann::json;
  std::vector<std::string> keys(classes.size());
  std::ranges::transform(classes, keys.begin(),
                         [](const std::string& name) { return Json(name).dump() + ':'; });
  file.write_rows(predictions.get_row_count(), [&](Size node, std::string& text) {
    const NodePrediction predicted(predictions, node, classes);
    const Json prediction =
        predictions.is_multi_label() ? Json(predicted.classes) : Json(predicted.classes[0]);
    text += R"({"id":)" + Json(data.ids[node]).dump();
    if (!data.namespace_ends.empty()) {
      text += R"(,"namespace":)" + Json(data.get_namespace(Index(node))).dump();
    }
    text += R"(,"prediction":)" + prediction.dump();
    append_number(text += R"(,"confidence":)", predicted.confidence);
    text += R"(,"probabilities":)";
    for (std::size_t label = 0; label < keys.size(); ++label) {
      append_number((text += label == 0 ? '{' : ',') += keys[label],
                    predictions.get_probabilities(node)[label]);
    }
    text += "}}\n";
  });
}

void write_split_csv(AtomicFileWriter& file, const Dataset& data) {
  const std::vector<std::string_view> subsets =
      get_subset_names(data.split, data.graph.get_node_count());
  file.write(format_id_header(data) + "split\n");
  file.write_rows(data.graph.get_node_count(), [&](Size node, std::string& text) {
    if (subsets[node].empty()) return;
    append_id_fields(text, data, node);
    (text += subsets[node]) += '\n';
  });
}

}  // namespace hopgrad
