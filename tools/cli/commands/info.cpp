// The commands that describe data: info and datasets.
#include <fmt/format.h>

#include <chrono>
#include <map>
#include <memory>

#include "datasets/io/files.hpp"
#include "datasets/load.hpp"
#include "datasets/summary.hpp"
#include "datasets/text/text.hpp"
#include "tools/cli/options/data_flags.hpp"
#include "tools/cli/output/progress.hpp"
#include "tools/report/results_json.hpp"

namespace hopgrad::cli {
namespace {

// A line for each column, with its first values as they were understood.
std::string format_column_table(const SourceFile& file) {
  constexpr std::size_t kMaxShownCount = 60;
  if (file.columns.empty()) return "";
  std::vector<std::array<std::string, 4>> rows = {{"Column", "Role", "Type", "First rows"}};
  std::map<std::string_view, std::size_t> role_counts;
  for (const ColumnRole& column : file.columns) {
    // A wide table still shows its label, wherever that stands.
    if (++role_counts[column.use] > 3 && file.columns.size() > kMaxShownCount) continue;
    std::vector<std::string> values;
    values.reserve(column.first_values.size());
    for (const std::string& value : column.first_values) {
      values.push_back(value.empty()           ? "blank"
                       : column.type == "text" ? fmt::format("{:?}", fmt::format("{:.24}", value))
                                               : value);
    }
    rows.push_back({fmt::format("{:?}", column.name), std::string(column.use),
                    std::string(column.type), fmt::format("{}", fmt::join(values, ", "))});
  }
  std::array<std::size_t, 3> widths{};
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    text += trim_whitespace(fmt::format("\n  {:{}}  {:{}}  {:{}}  {}", row[0], widths[0], row[1],
                                        widths[1], row[2], widths[2], row[3]),
                            " ");
  }
  for (const auto& [role, count] : role_counts) {
    if (count > 3 && file.columns.size() > kMaxShownCount) {
      text += fmt::format("\n  and {} more of the role {}", count - 3, role);
    }
  }
  return text.substr(1) + "\n";
}

CommandResult describe_dataset(const Dataset& data) {
  const Summary summary = summarise_dataset(data);
  const Graph& graph = data.graph;
  const Split& split = data.split;
  const bool directed = data.schema.direction == Direction::directed;
  CommandResult report{report::serialise_dataset(data), ""};
  const auto line = [&](std::string_view label, const std::string& text) {
    report.text += fmt::format("{:<12}{}\n", label, text);
  };
  line("Data set", fmt::format("{:?}", data.name));
  line("Nodes", fmt::format("{} ({} isolated)", graph.get_node_count(), summary.isolated_nodes));
  for (Index first = 0; const Index end : data.namespace_ends) {
    if (end > first) line("", fmt::format("{:>7} {:?}", end - first, data.get_namespace(first)));
    first = end;
  }
  const EdgeCounts& counts = data.edge_counts;
  line("Edges",
       fmt::format(
           "{}, {}, {} ({} repeats{} merged, {} self-loops{} dropped)", counts.distinct,
           directed ? "directed" : "undirected", data.schema.weighted ? "weighted" : "unweighted",
           counts.merged, directed ? "" : " or reversals", counts.self_loops,
           counts.zero_weights > 0 ? fmt::format(" and {} of weight 0", counts.zero_weights) : ""));
  if (const EdgeTable& table = data.edge_table; table.type_column) {
    const StringIndex& types = table.columns[*table.type_column].dictionary;
    line("Edge types", fmt::format("{}", types.size()));
  }
  line("Degree", fmt::format("at most {}", summary.largest_degree));
  line("Components",
       fmt::format("{} (the largest has {} nodes)", summary.components, summary.largest_component));
  line("Features", fmt::format("{} ({} stored values; {} nodes have none)", graph.features.columns,
                               graph.features.get_nonzero_count(), summary.nodes_without_features));
  line("Classes",
       fmt::format("{}{} ({} nodes unlabelled)", data.classes(),
                   is_multi_label(data.labels) ? ", multi-label" : "", summary.unlabelled_nodes));
  constexpr Size kMaxShown = 12;
  const std::vector<Index> by_size = sort_classes_by_size(data);
  for (const Size label : std::span(by_size).first(std::min(data.classes(), kMaxShown))) {
    line("", fmt::format("{:>7} {:?}", summary.class_sizes[label], data.class_names[label]));
  }
  if (data.classes() > kMaxShown) {
    line("", fmt::format("and {} smaller ones", data.classes() - kMaxShown));
  }
  line("Split", fmt::format("{} train, {} validation, {} test", split.train.size(),
                            split.validation.size(), split.test.size()));
  for (std::size_t index = 0; const SourceFile& file : data.files) {
    // Only here, since the JSON of other commands is saved and shared.
    Json& columns = report.json["files"][index++]["columns"];
    for (std::size_t i = 0; i < file.columns.size(); ++i) {
      columns[i]["first_values"] = file.columns[i].first_values;
    }
    line("File", quote_path(file.path));
    report.text += format_column_table(file);
  }
  for (const std::string& message : data.diagnostics.get_messages()) line("Note", message);
  return report;
}

CommandResult list_datasets(const CommonFlags& /*flags*/) {
  const DatasetCache store = DatasetCache::from_environment();
  CommandResult report{{{"folder", store.directory.string()}}, ""};
  for (const auto& [name, credit, present] : list_named_datasets(store)) {
    report.json["datasets"].push_back({{"name", name}, {"present", present}, {"credit", credit}});
    report.text +=
        fmt::format("{:<13}{:<16}{}\n", name, present ? "present" : "not downloaded", credit);
  }
  report.text +=
      fmt::format("Kept in {}; set HOPGRAD_DATA to change that.\n", quote_path(store.directory));
  return report;
}

}  // namespace

void add_info(CLI::App& app) {
  const auto data = std::make_shared<DataFlags>();
  CLI::App& command = add_command(
      app, "info", "Show what a data set holds",
      "  hopgrad info cora\n  hopgrad info --edges transfers.csv --nodes accounts.csv --label risk",
      [data](const CommonFlags& flags) {
        const auto start = std::chrono::steady_clock::now();
        const Dataset dataset = data->read(flags);
        const std::chrono::duration<double> read_time = std::chrono::steady_clock::now() - start;
        for (const auto& [severity, message] : dataset.diagnostics.entries) {
          if (severity == Severity::warning) log_warning(message);
        }
        CommandResult result = describe_dataset(dataset);
        result.json["read_seconds"] = read_time.count();
        return result;
      });
  data->add_to(command, LoadMode::all);
}

void add_datasets(CLI::App& app) {
  add_command(app, "datasets", "List the named data sets", "  hopgrad datasets", list_datasets);
}

}  // namespace hopgrad::cli
