#include "datasets/formats/planetoid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <sstream>

#include "datasets/formats/pickle.hpp"
#include "datasets/io/files.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMaxBytes = 256U << 20U;
constexpr Size kValidationNodeCount = 500;
constexpr Index kUnlabelled = -1;

void require_equal(Size actual, std::string_view what, Size expected, std::string_view source) {
  if (actual != expected) {
    throw Error(fmt::format("it has {} {}, but {} has {}", actual, what, source, expected));
  }
}

// One class for each one-hot row; a row of zeros is unlabelled.
std::vector<Index> build_classes(const pickle::Matrix& one_hot) {
  std::vector<Index> labels(one_hot.rows, kUnlabelled);
  for (Size i = 0; i < std::ssize(one_hot.values); ++i) {
    if (one_hot.values[i] == 0) continue;
    Index& label = labels[i / one_hot.columns];
    if (label != kUnlabelled || one_hot.values[i] != 1) {
      throw Error(fmt::format("row {} does not mark exactly one class", i / one_hot.columns));
    }
    label = Index(i % one_hot.columns);
  }
  return labels;
}

// One node a line, each in [first, end) and listed once.
std::vector<Index> read_test_nodes(std::string_view text, Size first, Size end) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<Index> nodes;
  std::vector<bool> listed(end);
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    Index node = 0;
    const char* last = word.data() + word.size();
    const auto [stop, error] = std::from_chars(word.data(), last, node);
    if (error != std::errc{} || stop != last || node < first || node >= end || listed[node]) {
      throw Error(fmt::format("entry {} is {:?}, but must be a new node from {} to {}",
                              nodes.size() + 1, word.substr(0, 20), first, end - 1));
    }
    listed[node] = true;
    nodes.push_back(node);
  }
  return nodes;
}

// `known` holds the first nodes' rows. Those of `test` belong to the test nodes, in their order.
// Any other node gets an empty row.
Csr assign_features(Csr known, const Csr& test, const std::vector<Index>& test_nodes,
                    Size node_count) {
  std::vector<Size> test_row(node_count, -1);
  for (Size row = 0; row < test.get_row_count(); ++row) test_row[test_nodes[row]] = row;
  for (Size node = known.get_row_count(); node < node_count; ++node) {
    if (const Size row = test_row[node]; row >= 0) {
      known.indices.insert(known.indices.end(), test.row(row).begin(), test.row(row).end());
      known.values.insert(known.values.end(), test.get_row_values(row).begin(),
                          test.get_row_values(row).end());
    }
    known.end_row();
  }
  return known;
}

std::vector<Index> list_labelled_in_range(const std::vector<Index>& labels, Size first, Size end) {
  std::vector<Index> nodes;
  for (auto node = Index(first); node < end; ++node) {
    if (labels[node] != kUnlabelled) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace

std::string make_planetoid_name(std::string_view name, std::string_view part) {
  return fmt::format("ind.{}.{}", name, part);
}

std::string get_planetoid_name(const fs::path& file) {
  constexpr std::string_view kPrefix = "ind.";
  const std::string name = file.filename().string();
  const std::size_t dot = name.rfind(name.ends_with(".test.index") ? ".test.index" : ".");
  if (!name.starts_with(kPrefix) || dot < kPrefix.size()) return {};
  const std::string part = name.substr(dot + 1);
  const bool known = std::count(kPlanetoidParts.begin(), kPlanetoidParts.end(), part) > 0;
  return known ? name.substr(kPrefix.size(), dot - kPrefix.size()) : "";
}

std::vector<std::string> list_planetoid_names(const fs::path& directory) {
  std::set<std::string> names;
  for (const fs::path& file : fs::directory_iterator(directory)) {
    names.insert(get_planetoid_name(file));
  }
  names.erase("");
  return {names.begin(), names.end()};
}

ParsedFile read_planetoid(const fs::path& directory, std::string_view name) {
  const auto read = [&](std::string_view part, const auto& parse) {
    const fs::path path = directory / make_planetoid_name(name, part);
    return wrap_errors_with_path(path, [&] { return parse(read_file(path, kMaxBytes)); });
  };

  ParsedFile data;
  read("graph", [&](const std::string& bytes) {
    pickle::NeighbourLists lists = pickle::read_neighbour_lists(bytes);
    for (const auto [source, target] : lists.edges) {
      if (std::min(source, target) >= 0 && std::max(source, target) < lists.node_count) continue;
      throw Error(fmt::format("the edge from {} to {} leaves its {} nodes", source, target,
                              lists.node_count));
    }
    data.ids = StringIndex(make_sequential_ids(lists.node_count));
    data.edges = std::move(lists.edges);
  });
  const Size node_count = data.ids.size();

  Csr known = read("allx", [&](const std::string& bytes) {
    Csr features = pickle::read_sparse_matrix(bytes);
    if (features.get_row_count() > node_count) {
      require_equal(features.get_row_count(), "nodes", node_count, "the graph");
    }
    if (features.columns < 1 || features.columns > kMaxFeatures) {
      throw Error(fmt::format("it claims {} features; the limit is 1 to {}", features.columns,
                              kMaxFeatures));
    }
    return features;
  });
  const Size allx_row_count = known.get_row_count();
  const Csr test = read("tx", [&](const std::string& bytes) {
    Csr features = pickle::read_sparse_matrix(bytes);
    require_equal(features.columns, "features", known.columns, "allx");
    return features;
  });
  const std::vector<Index> test_nodes = read("test.index", [&](const std::string& text) {
    std::vector<Index> listed = read_test_nodes(text, allx_row_count, node_count);
    require_equal(std::ssize(listed), "nodes", test.get_row_count(), "tx");
    return listed;
  });
  data.matrix_kind = MatrixKind::words;
  data.matrix = assign_features(std::move(known), test, test_nodes, node_count);

  Size class_count = 0;
  const auto read_labels = [&](std::string_view part, const auto& check) {
    return read(part, [&](const std::string& bytes) {
      const pickle::Matrix one_hot = pickle::read_matrix(bytes);
      if (class_count == 0) class_count = one_hot.columns;
      require_equal(one_hot.columns, "classes", class_count, "ally");
      check(one_hot.rows);
      return build_classes(one_hot);
    });
  };
  std::vector<Index> labels = read_labels(
      "ally", [&](Size row_count) { require_equal(row_count, "rows", allx_row_count, "allx"); });
  const auto test_labels = read_labels(
      "ty", [&](Size row_count) { require_equal(row_count, "rows", test.get_row_count(), "tx"); });
  const Size train_count = std::ssize(read_labels("y", [&](Size row_count) {
    if (row_count > allx_row_count) require_equal(row_count, "rows", allx_row_count, "allx");
  }));
  labels.resize(node_count, kUnlabelled);
  for (Size row = 0; row < test.get_row_count(); ++row) labels[test_nodes[row]] = test_labels[row];

  data.labels = {StringIndex(make_sequential_ids(class_count)), {}};
  for (const Index node : list_labelled_in_range(labels, 0, node_count)) {
    data.labels->members.push_back({labels[node], node});
  }
  data.split =
      Split{list_labelled_in_range(labels, 0, train_count),
            list_labelled_in_range(labels, train_count,
                                   std::min(train_count + kValidationNodeCount, allx_row_count)),
            list_labelled_in_range(labels, allx_row_count, node_count)};
  return data;
}

}  // namespace hopgrad
