#include "datasets/formats/ogb.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "datasets/formats/delimited.hpp"
#include "datasets/formats/graph_attributes.hpp"
#include "datasets/io/files.hpp"
#include "datasets/split.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/text.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

constexpr std::array<std::string_view, 3> kOgbSubsetStems = {"train", "valid", "test"};

// OGB's tables have commas and no header.
std::vector<Column> read_ogb_columns(const std::filesystem::path& path, const std::string& name) {
  return wrap_errors_with_path(path, [&] {
    const Text text = Text::load_file(path, "UTF-8");
    TableLayout layout{text, {text.get_view(), ','}, {}};
    const Records head = read_first_records(layout.rows);
    const Size width = head.size() == 0 ? 1 : std::min(head.width(0), kMaxTableColumnCount);
    for (Size i = 0; i < width; ++i) {
      layout.names.push_back(width == 1 ? name : fmt::format("{}_{}", name, i));
    }
    return read_delimited_table(layout).columns;
  });
}

// The integers of a file in row-major order, each below `end`.
std::vector<Index> read_ogb_integers(const std::filesystem::path& path, Size width, Size end) {
  const std::vector<Column> columns = read_ogb_columns(path, "index");
  std::vector<Index> values;
  for (Size row = 0; row < columns[0].get_row_count(); ++row) {
    for (const Column& column : columns) {
      if (std::ssize(columns) != width || !column.is_verbatim ||
          !(column.get_number(row) >= 0 && column.get_number(row) < double(end))) {
        throw ReadError(path, fmt::format("on {}, expected {} in [0, {}], as in OGB's raw tables",
                                          column.format_location(row),
                                          width == 1 ? "1 integer" : "2 integers", end - 1));
      }
      values.push_back(Index(column.get_number(row)));
    }
  }
  return values;
}

void append_ogb_columns(const std::filesystem::path& path, const std::string& name, Size edge_count,
                        std::vector<Column>& columns) {
  columns.append_range(read_ogb_columns(path, name) | std::views::as_rvalue);
  if (const Size row_count = columns.back().get_row_count(); row_count != edge_count) {
    throw ReadError(path,
                    fmt::format("it has {} rows, but there are {} edges", row_count, edge_count));
  }
}

// "edge" for edge.csv.gz, and "" for a file that is not CSV.
std::string get_ogb_stem(const std::filesystem::path& path) {
  const std::string name = path.filename().string();
  return get_format_extension(path) == ".csv" ? name.substr(0, name.rfind(".csv")) : "";
}

}  // namespace

std::filesystem::path find_ogb_file(const std::filesystem::path& directory, std::string_view stem) {
  for (const char* extension : {".csv", ".csv.gz"}) {
    std::filesystem::path path = directory / std::string(stem).append(extension);
    if (std::error_code error; is_regular_file(path, error)) return path;
  }
  return {};
}

bool is_ogb_edge_file(const std::filesystem::path& path, const GraphFiles& options) {
  return get_ogb_stem(path) == "edge" && !options.uses_first_reader() &&
         !find_ogb_file(path.parent_path(), "num-node-list").empty();
}

ParsedFile read_ogb_edges(const std::filesystem::path& path, const GraphFiles& options) {
  const std::filesystem::path directory = absolute(path).parent_path();
  const std::vector<Index> node_counts =
      read_ogb_integers(find_ogb_file(directory, "num-node-list"), 1, kMaxIndex);
  if (node_counts.size() != 1) {
    throw Error(fmt::format(
        "num-node-list.csv lists {} graphs, whose node indices each start at 0; expected 1 graph",
        node_counts.size()));
  }
  const std::vector<Index> endpoints = read_ogb_integers(path, 2, node_counts[0]);
  const Size edge_count = std::ssize(endpoints) / 2;
  const std::filesystem::path count_path = find_ogb_file(directory, "num-edge-list");
  if (!count_path.empty() &&
      read_ogb_integers(count_path, 1, kMaxIndex) != std::vector{Index(edge_count)}) {
    throw Error(
        fmt::format("it has {} edges, but num-edge-list.csv has another count", edge_count));
  }
  check_claimed_rows(node_counts[0], edge_count);
  ParsedFile contents;
  contents.ids = StringIndex(make_sequential_ids(node_counts[0]));
  std::vector<Size> lines(edge_count);
  for (Size i = 0; i < edge_count; ++i) {
    contents.edges.push_back({endpoints[2 * i], endpoints[2 * i + 1]});
    lines[i] = i + 1;
  }
  std::set<std::string> stems;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    stems.insert(get_ogb_stem(entry.path()));
  }
  std::vector<Column> columns;
  std::vector<std::string> unused_stems;
  for (const std::string& stem : stems) {
    const std::filesystem::path file = find_ogb_file(directory, stem);
    if (stem.starts_with("node_")) unused_stems.push_back(stem);
    if (file.empty() || (stem != "edge-feat" && !stem.starts_with("edge_"))) continue;
    const std::string name = stem == "edge_weight"    ? "weight"
                             : stem == "edge_reltype" ? "type"
                                                      : stem;
    if (!record_if_ignored(contents, stem, options)) {
      append_ogb_columns(file, name, edge_count, columns);
    }
  }
  std::erase_if(unused_stems, [&](const std::string& stem) {
    return stem == get_ogb_stem(options.nodes) || stem == get_ogb_stem(options.features);
  });
  if (!unused_stems.empty()) {
    contents.diagnostics.add_information(
        fmt::format("tables beside it that are not used: {}; `nodes` adds one",
                    format_name_list(unused_stems)));
  }
  contents.set_edge_columns(std::move(columns), lines);
  return contents;
}

bool is_ogb_split_directory(const std::filesystem::path& directory) {
  return std::ranges::none_of(kOgbSubsetStems, [&](std::string_view stem) {
    return find_ogb_file(directory, stem).empty();
  });
}

ParsedFile read_ogb_split(const std::filesystem::path& directory) {
  ParsedFile contents;
  Split& split = contents.split.emplace();
  for (std::size_t subset = 0; subset < kOgbSubsetStems.size(); ++subset) {
    const std::filesystem::path path = find_ogb_file(directory, kOgbSubsetStems[subset]);
    for (const Index index : read_ogb_integers(path, 1, kMaxIndex)) {
      const Size node = contents.ids.size();
      if (contents.ids.add(std::to_string(index)) != node) {
        throw ReadError(path, fmt::format("the split lists node {} twice", index));
      }
      (split.*kSplitSubsets[subset]).push_back(Index(node));
    }
  }
  return contents;
}

}  // namespace hopgrad
