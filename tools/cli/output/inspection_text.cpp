#include "tools/cli/output/inspection_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "datasets/formats/npy.hpp"
#include "datasets/ingest/node_lookup.hpp"
#include "datasets/io/files.hpp"
#include "datasets/io/memory.hpp"
#include "engine/statistics.hpp"
#include "models/inspection/inspect.hpp"
#include "tools/cli/output/progress.hpp"
#include "tools/report/cards.hpp"
#include "tools/report/results_json.hpp"

namespace hopgrad::cli {
namespace {

constexpr std::array<std::string_view, 3> kGradientStatusNames = {"fine", "vanishing", "exploding"};

std::vector<Size> get_dimensions(const Shape& shape) {
  std::vector<Size> dimensions(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) dimensions[axis] = shape[axis];
  return dimensions;
}

// Pads each column to its widest field.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::size_t left_aligned_count) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += i < left_aligned_count ? fmt::format("{:<{}}  ", row[i], widths[i])
                                     : fmt::format("{:>{}}  ", row[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace

CommandResult format_inspection(const Trace& trace) {
  std::vector<std::vector<std::string>> rows = {{"#", "Module", "Op", "Inputs", "Shape", "Value",
                                                 "Gradient", "Zeros", "Fwd ms", "Bwd ms", "Memory",
                                                 ""}};
  CommandResult report;
  std::set<const void*> counted;  // a reshaped tensor takes no memory of its own
  std::array<Size, kGradientStatusNames.size()> status_counts{};
  Size total_bytes = 0;
  double forward_ms = 0;
  double backward_ms = 0;
  for (const TraceNode& node : trace.nodes()) {
    const Statistics value = compute_statistics(node.value);
    const bool has_gradient = node.gradient.defined();
    const double gradient = has_gradient ? compute_statistics(node.gradient).norm : 0;
    const auto status =
        std::size_t(has_gradient ? classify_gradient_norm(gradient) : GradientStatus::normal);
    Size bytes = 0;
    for (const Tensor& tensor : {node.value, node.gradient}) {
      if (tensor.defined() && counted.insert(tensor.get_address()).second) {
        bytes += tensor.size() * Size(sizeof(float));
      }
    }
    ++status_counts.at(status);
    total_bytes += bytes;
    forward_ms += node.forward_ms;
    backward_ms += node.backward_ms;
    report.json["ops"].push_back({{"op", node.op},
                                  {"name", node.name},
                                  {"module", node.scope},
                                  {"inputs", node.inputs},
                                  {"shape", get_dimensions(node.value.shape())},
                                  {"value_norm", value.norm},
                                  {"gradient_norm", has_gradient ? Json(gradient) : Json()},
                                  {"zero_share", value.zero_fraction},
                                  {"forward_ms", node.forward_ms},
                                  {"backward_ms", node.backward_ms},
                                  {"bytes", bytes},
                                  {"gradient", kGradientStatusNames.at(status)}});
    const auto format_time = [&](double ms) { return ms > 0 ? fmt::format("{:.3f}", ms) : ""; };
    rows.push_back({std::to_string(rows.size() - 1), node.scope,
                    node.name.empty() ? node.op
                    : node.is_leaf()  ? node.name
                                      : node.name + " = " + node.op,
                    fmt::format("{}", fmt::join(node.inputs, " ")), node.value.shape().to_string(),
                    fmt::format("{:.3g}", value.norm),
                    has_gradient ? fmt::format("{:.3g}", gradient) : "",
                    fmt::format("{:.0f}%", 100 * value.zero_fraction), format_time(node.forward_ms),
                    format_time(node.backward_ms), format_bytes(double(bytes)),
                    status > 0 ? fmt::format("<- {}", kGradientStatusNames.at(status)) : ""});
  }
  const double loss = trace.nodes().back().value.item();
  report.json.update({{"loss", loss},
                      {"forward_ms", forward_ms},
                      {"backward_ms", backward_ms},
                      {"bytes", total_bytes},
                      {"vanishing", status_counts[1]},
                      {"exploding", status_counts[2]}});
  report.text = fmt::format(
      "{}\nValues and gradients are given by their norms; {} gradients vanish and {} explode.\n"
      "Loss {:.4f}; {:.2f} ms forward and {:.2f} ms backward; {} with everything kept.\n",
      format_table(rows, 5), status_counts[1], status_counts[2], loss, forward_ms, backward_ms,
      format_bytes(double(total_bytes)));
  return report;
}

CommandResult format_inspection(const Explanation& explanation, Index node,
                                const TrainedModel& model, const Dataset& data) {
  const std::string& predicted = model.classes[explanation.prediction];
  const float confidence = explanation.probabilities[explanation.prediction];
  const std::string label = data.format_labels(node);
  CommandResult report{
      report::serialise_explanation(data, model, node, explanation),
      fmt::format("Node {:?} is predicted to be {:?}, with {}{}\n", format_node_id(data, node),
                  predicted, report::format_percent(confidence),
                  label.empty() ? "" : fmt::format("; its label is {:?}", label))};
  std::vector<std::vector<std::string>> rows;
  const auto add_table = [&](std::size_t left_aligned_count) {
    if (rows.size() > 1) (report.text += '\n') += format_table(rows, left_aligned_count);
  };

  rows = {{"Routed from", "Weight"}};
  for (const std::string& name : explanation.child_names) {
    const double weight = explanation.routing[rows.size() - 1];
    rows.push_back({name, report::format_percent(weight)});
  }
  add_table(1);

  rows = {{"Most attended", "Label", "Distance", "Weight"}};
  for (const auto& [other, distance, weight] : explanation.neighbours) {
    rows.push_back({escape_control_characters(format_node_id(data, other)),
                    escape_control_characters(data.format_labels(other)), std::to_string(distance),
                    report::format_percent(weight)});
  }
  add_table(2);

  rows = {{"Feature", "Gradient", "Times value"}};
  for (const auto& [feature, gradient, product] : explanation.features) {
    const std::string name = get_feature_name(model, feature);
    rows.push_back({escape_control_characters(name), fmt::format("{:+.3f}", gradient),
                    fmt::format("{:+.3f}", product)});
  }
  add_table(1);
  if (rows.size() > 1) report.text += "A positive product supports the prediction.\n";
  return report;
}

Size dump_trace(const Trace& trace, const std::filesystem::path& directory) {
  create_output_directory(directory);
  Size file_count = 0;
  for (std::size_t i = 0; i < trace.nodes().size(); ++i) {
    const TraceNode& node = trace.nodes()[i];
    for (const auto& [kind, tensor] :
         {std::pair("value", node.value), {"gradient", node.gradient}}) {
      if (!tensor.defined()) continue;
      write_file(directory / fmt::format("{:04}-{}.{}.npy", i,
                                         node.name.empty() ? node.op : node.name, kind),
                 to_npy(get_dimensions(tensor.shape()), tensor.to_vector<float>()));
      ++file_count;
    }
  }
  return file_count;
}

}  // namespace hopgrad::cli
