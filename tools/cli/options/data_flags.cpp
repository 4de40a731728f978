#include "tools/cli/options/data_flags.hpp"

#include <fmt/format.h>

#include <numeric>

#include "datasets/io/files.hpp"
#include "datasets/io/memory.hpp"
#include "datasets/load.hpp"
#include "datasets/text/names.hpp"
#include "tools/cli/output/progress.hpp"

namespace hopgrad::cli {
namespace {

constexpr const char* kGroup = "Your own files";

// About the least that reading takes. Of a directory, only the largest file is sure to be read.
double estimate_read_memory(const std::filesystem::path& path) {
  std::error_code absent;
  double max_bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator(path, absent)) {
    if (entry.is_regular_file(absent)) {
      max_bytes = std::max(max_bytes, estimate_read_memory(entry.path()));
    }
  }
  if (!is_regular_file(path, absent)) return max_bytes;
  const double growth = path.extension() == ".gz"                       ? 5
                        : get_format_extension(path).starts_with(".np") ? 3
                                                                        : 1.5;
  return double(file_size(path)) * growth;
}

std::pair<std::string, ColumnType> parse_column_type(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const auto type = std::ranges::find(kColumnTypeNames, text.substr(equals + 1));
  if (equals == text.npos || equals == 0 || type == kColumnTypeNames.end() || *type == "word") {
    throw CLI::ValidationError(
        fmt::format("--column-type must be NAME=number, category, time or tags, got {:?}", text));
  }
  return {text.substr(0, equals), ColumnType(type - kColumnTypeNames.begin())};
}

// A flag whose value `store` takes.
CLI::Option* add_text_flag(CLI::App& command, const char* flag, const char* type, const char* help,
                           const std::function<void(const std::string&)>& store) {
  return command.add_option_function<std::string>(flag, store, help)
      ->type_name(type)
      ->group(kGroup);
}

}  // namespace

void DataFlags::add_to(CLI::App& command, LoadMode reading) {
  reading_ = reading;
  files_.load_features = reading >= LoadMode::features;
  const auto add = [&](const char* flag, auto& target, const char* type, const char* help) {
    return command.add_option(flag, target, help)
        ->type_name(type)
        ->group(kGroup)
        ->allow_extra_args(false);
  };
  const auto add_file = [&](const char* flag, std::filesystem::path& path, const char* help) {
    return add_path_option(command, flag, path, help)->group(kGroup);
  };
  command.add_option("DATA", source_, "A name from `hopgrad datasets`, or a file or directory")
      ->type_name("")
      ->excludes(add_file("--edges", files_.edges, "The edges, in place of DATA"));
  add_file("--nodes", files_.nodes, "A table of ids, with any features and labels");

  add_file("--features", files_.features, "A table, a matrix or JSON lists of feature indices");
  add_file("--labels", files_.labels, "A table of id and label, a matrix or a .cmty file");
  add("--source", files_.source, "NAME", "The column of the edges' sources (default inferred)");
  add("--target", files_.target, "NAME", "The column of their targets (default inferred)");
  add("--weight", files_.weight, "NAME", "The column of their weights (default weight)");
  add("--edge-type", files_.edge_type, "NAME", "The column of their types (default type)");
  add("--time", files_.time, "NAME", "The column of their times (default time, timestamp or date)");
  add("--id", files_.id, "NAME", "The column of the nodes' ids (default inferred)");
  add("--label", files_.label, "NAME",
      "The label column of --labels, or else of the nodes (default label)");
  add("--label-id", files_.label_id, "NAME",
      "The column of the ids in --labels (default inferred)");
  add("--ignore", files_.ignore, "NAME,...", "Columns to leave out")->delimiter(',');
  command
      .add_option_function<std::vector<std::string>>(
          "--column-type",
          [this](const std::vector<std::string>& texts) {
            for (const std::string& text : texts) {
              files_.column_types.push_back(parse_column_type(text));
            }
          },
          "TYPE is number, category, time or tags (default inferred)")
      ->type_name("NAME=TYPE")
      ->group(kGroup)
      ->allow_extra_args(false)
      ->delimiter(',');
  add("--unknown", files_.unknown_labels, "TEXT",
      "A label that stands for an unknown one; '' infers none, so that -1 is a class");
  add("--default-label", files_.default_label, "TEXT",
      "The label of the nodes that have none (default unknown)");
  add_text_flag(command, "--label-separator", "TEXT",
                "Separates the labels in a field; '' for none (default inferred)",
                [this](const std::string& text) { files_.label_separator = text; });
  add_text_flag(command, "--task", "NAME", "classification takes fractional labels for classes",
                [this](const std::string&) { files_.task = Task::classification; })
      ->check(CLI::IsMember({"classification"}));
  files_.direction = reading == LoadMode::all ? std::nullopt : std::optional(Direction::undirected);
  command
      .add_flag_function(
          "--directed,!--undirected",
          [this](std::int64_t count) {
            files_.direction = count > 0 ? Direction::directed : Direction::undirected;
            is_direction_given_ = true;
          },
          reading == LoadMode::all
              ? "Whether messages pass only from source to target (default inferred)"
              : "Whether edges lead only from source to target")
      ->group(reading == LoadMode::links ? "" : kGroup);
  command
      .add_flag_function(
          "--bipartite,!--no-bipartite",
          [this](std::int64_t count) { files_.bipartite = count > 0; },
          "Whether sources and targets have separate id namespaces (default inferred)")
      ->group(kGroup);
  add("--namespace", files_.id_namespace, "NAME",
      "The id namespace of the files about nodes (default inferred)");
  CLI::Option* split =
      add_file("--split", files_.split, "A table of id and train, validation or test");
  if (reading == LoadMode::all) {
    add("--shares", fractions_, "A,B,C",
        "Of the labels to train, validate and test (default 0.7,0.15,0.15)")
        ->delimiter(',')
        ->check(make_real_validator(0, 100.5))
        ->excludes(split);
  }
  add_layout_flags(command);
}

void DataFlags::add_layout_flags(CLI::App& command) {
  command
      .add_option("--encoding", files_.layout.encoding,
                  "Of files without a byte-order mark (default UTF-8)")
      ->type_name("NAME")
      ->group(kGroup);
  add_text_flag(command, "--delimiter", "TEXT", "The field delimiter, or tab (default inferred)",
                [this](const std::string& text) {
                  if (text.empty() || text.find_first_of("\"\r\n") != text.npos) {
                    throw CLI::ValidationError(fmt::format(
                        "--delimiter must not be empty or contain a quote, got {:?}", text));
                  }
                  files_.layout.delimiter = text == "tab" || text == "\\t" ? "\t" : text;
                });
  add_text_flag(command, "--decimal", "CHAR", "The decimal separator (default inferred)",
                [this](const std::string& text) { files_.layout.decimal = text[0]; })
      ->check(CLI::IsMember({".", ","}));
  add_text_flag(command, "--date-order", "ORDER", "How to read 04/01/2026 (default inferred)",
                [this](const std::string& text) { files_.layout.is_day_first = text == "dmy"; })
      ->check(CLI::IsMember({"dmy", "mdy"}));
  command
      .add_flag_function(
          "--header,!--no-header", [this](std::int64_t count) { files_.layout.header = count > 0; },
          "Whether the tables start with their columns' names (default inferred)")
      ->group(kGroup);
}

std::optional<SplitFractions> DataFlags::fractions() const {
  if (fractions_.empty()) return {};
  const double whole = fractions_[0] > 1 || fractions_.back() > 1 ? 100 : 1;
  const double rest = 1 - std::accumulate(fractions_.begin(), fractions_.end(), 0.0) / whole;
  if (fractions_.size() < 2 || fractions_.size() > 3 || fractions_[0] == 0 || rest < -1e-9) {
    throw CLI::ValidationError(
        "--shares needs those of training, validation and test, such as 0.7,0.15,0.15, and at most "
        "1 in all");
  }
  return SplitFractions{fractions_[0] / whole, fractions_[1] / whole,
                        fractions_.size() == 3 ? fractions_[2] / whole : std::max(rest, 0.0)};
}

Dataset DataFlags::read(const CommonFlags& flags, std::optional<Schema> like) const {
  if (source_.empty() && files_.edges.empty()) throw CLI::RequiredError("DATA or --edges");
  if (reading_ == LoadMode::links && files_.direction == Direction::directed) {
    throw CLI::ValidationError(
        "--directed has no effect here, since a link scores the same both ways");
  }
  if (like && is_direction_given_ && files_.direction != like->direction) {
    throw CLI::ValidationError(
        files_.direction == Direction::directed
            ? "--directed does not fit this model, which was trained without it"
            : "--undirected does not fit this model, which was trained on directed edges");
  }
  const std::optional<SplitFractions> given_fractions = fractions();
  Progress progress(flags.quiet);
  std::string current;
  const auto show_download = [&](std::string_view file, Size received, Size total) {
    if (file != current) {
      current = file;
      progress.restart();
      progress.log_message(fmt::format("Downloading {}", file));
    }
    progress.update(total > 0 ? double(received) / double(total) : 0,
                    [&] { return fmt::format("{} of {} KiB", received / 1024, total / 1024); });
  };
  double bytes = estimate_read_memory(source_);
  for (const auto& path : {files_.edges, files_.nodes, files_.features}) {
    bytes += estimate_read_memory(path);
  }
  require_memory(bytes, "reading the files", "give smaller ones, or a machine with more memory");
  GraphFiles files = files_;
  files.like = std::move(like);
  Dataset data = source_.empty() ? read_graph_files(files)
                                 : load_dataset(source_, DatasetCache::from_environment(),
                                                show_download, files);
  if (reading_ == LoadMode::all) ensure_split(data, given_fractions, flags.seed);
  data.diagnostics.render_messages(format_flag);
  return data;
}

DataFlags DataFlags::adapt_to_embedding(int reader_version) const {
  DataFlags adapted = *this;
  adapted.files_.direction = files_.direction.value_or(Direction::undirected);
  adapted.files_.reader_version = reader_version;
  return adapted;
}

Dataset DataFlags::load(const CommonFlags& flags, std::optional<Schema> like) const {
  Dataset data = read(flags, std::move(like));
  Progress progress(flags.quiet);
  for (const SourceFile& file : data.files) {
    if (file.columns.empty()) continue;
    progress.log_message(
        fmt::format("{}: {}", quote_path(file.path), fmt::join(format_column_roles(file), "; ")));
  }
  for (const Diagnostic& diagnostic : data.diagnostics.entries) progress.log_diagnostic(diagnostic);
  return data;
}

void check_output_is_not_input(const std::filesystem::path& out, const Dataset& data,
                               const std::filesystem::path& other) {
  std::vector<SourceFile> inputs = data.files;
  inputs.push_back({other, {}});
  for (const SourceFile& input : inputs) {
    std::error_code absent;
    if (!equivalent(out, input.path, absent)) continue;
    throw CLI::ValidationError(
        fmt::format("the output would replace the input {}", quote_path(input.path)));
  }
}

void check_extra_outputs(std::vector<std::filesystem::path> taken,
                         const std::vector<std::filesystem::path>& extra, const Dataset& data) {
  for (const std::filesystem::path& path : extra) {
    if (path.empty()) continue;
    check_output_is_not_input(path, data);
    AtomicFileWriter::check(path);
    for (const std::filesystem::path& other : taken) {
      if (other.empty() || weakly_canonical(absolute(other)) != weakly_canonical(absolute(path))) {
        continue;
      }
      throw CLI::ValidationError(fmt::format("{} is named for two things", quote_path(path)));
    }
    taken.push_back(path);
  }
}

std::string format_dataset_summary(const Dataset& data) {
  return fmt::format("{:?}: {} nodes, {} {}{} edges", data.name, data.graph.get_node_count(),
                     data.edge_counts.distinct, data.schema.weighted ? "weighted, " : "",
                     data.schema.direction == Direction::directed ? "directed" : "undirected");
}

std::vector<std::string> format_column_roles(const SourceFile& file) {
  std::vector<std::pair<std::string_view, std::vector<std::string>>> by_use;
  for (const ColumnRole& column : file.columns) {
    auto group =
        std::ranges::find_if(by_use, [&](const auto& entry) { return entry.first == column.use; });
    if (group == by_use.end()) group = by_use.insert(group, {column.use, {}});
    group->second.push_back(column.name);
  }
  std::vector<std::string> texts;
  texts.reserve(by_use.size());
  for (const auto& [use, names] : by_use) {
    texts.push_back(fmt::format("{} {}", use, format_name_list(names)));
  }
  return texts;
}

}  // namespace hopgrad::cli
