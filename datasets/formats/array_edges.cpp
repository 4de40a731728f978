#include "datasets/formats/array_edges.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "datasets/formats/graph_attributes.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/text.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

const ArrayAliases kEdgeAliases = {
    {"edges", "edge_index", "adj", "adj_matrix", "adjacency", "network", "graph", "a", "w"},
    {"edge_list", "edgelist", "adjacency_matrix"}};

constexpr std::pair<const char*, const char*> kEndpointAliases[] = {{"src", "dst"},
                                                                    {"source", "target"},
                                                                    {"sources", "targets"},
                                                                    {"edge_src", "edge_dst"},
                                                                    {"senders", "receivers"},
                                                                    {"row", "col"},
                                                                    {"sources", "destinations"}};

struct EdgeAttribute {
  std::string column_name;  // empty to keep the name of the array
  ArrayAliases aliases;
};

const std::vector<EdgeAttribute> kEdgeAttributes = {
    {"weight", {{"edge_weight", "weights"}, {"edge_weights", "weight", "w"}}},
    {"type", {{}, {"edge_type", "edge_types", "etype", "edge_reltype", "relation"}}},
    {"time",
     {{}, {"edge_time", "edge_times", "edge_timestamp", "timestamp", "timestamps", "time", "t"}}},
    {"", {{}, {"edge_attr", "edge_attrs", "edge_feat", "edge_feats", "edge_features"}}}};

const std::string& get_requested_weight(const GraphFiles& options) {
  return options.weight.empty() && options.like ? options.like->weight : options.weight;
}

// Makes `matrix` E x 2 if it lists pairs. The name decides about a 2 x 2 array.
bool orient_pairs(NamedMatrix& matrix, bool is_version_1) {
  Array* array = std::get_if<Array>(&matrix.data);
  if (!array || (array->get_row_count() != 2 && array->get_column_count() != 2)) return false;
  const std::string name = to_lower_case(matrix.name);
  const bool is_named_square = array->size() == 4 && !name.empty() && !is_version_1;
  if (is_named_square && (name.contains("adj") || name == "a" || name == "w")) return false;
  if (array->get_column_count() != 2 || (is_named_square && name == "edge_index")) {
    array->transpose();
  }
  return true;
}

void add_adjacency_edges(ArrayReader& reader, std::vector<NamedMatrix> matrices) {
  ParsedFile& contents = reader.contents;
  Column types("type");
  std::vector<float> weights;
  std::vector<Size> lines;
  for (NamedMatrix& matrix : matrices) {
    SparseEntries entries = list_entries(std::move(matrix.data));
    if (!reader.is_version_1()) sum_duplicate_entries(entries);
    if (entries.is_symmetric) contents.declared_direction = Direction::undirected;
    for (std::size_t i = 0; i < entries.values.size(); ++i) {
      if (entries.values[i] == 0) continue;
      if (matrices.size() > 1) types.set(std::ssize(weights), matrix.name);
      contents.edges.push_back({entries.row_indices[i], entries.column_indices[i]});
      weights.push_back(entries.values[i]);
      lines.push_back(entries.lines.empty() ? 0 : entries.lines[i]);
    }
  }
  std::vector<Column> columns;
  if (matrices.size() > 1) columns.push_back(std::move(types));
  const GraphFiles& options = reader.get_options();
  if (std::ranges::count(weights, 1.0F) < std::ssize(weights) || !options.weight.empty()) {
    columns.emplace_back("weight", std::vector<double>(weights.begin(), weights.end()));
  } else {
    record_if_ignored(contents, "weight", options);
  }
  contents.set_edge_columns(std::move(columns), lines);
}

// Appends a column for each column of `matrix`, unless `matrix` lacks a row for each edge.
void append_edge_columns(ArrayReader& reader, NamedMatrix matrix, const std::string& column_name,
                         std::vector<Column>& columns) {
  const Size edge_count = std::ssize(reader.contents.edges);
  Array array = convert_to_array(std::move(matrix.data));
  if (array.get_row_count() != edge_count) array.transpose();
  if (array.get_row_count() != edge_count) {
    const std::string mismatch = fmt::format("array {:?} has {} rows, but there are {} edges",
                                             matrix.name, array.get_column_count(), edge_count);
    const std::string name = to_lower_case(matrix.name);
    if (name.starts_with("edge") || name == "weights") {
      throw Error(mismatch + "; `ignore` leaves an array out");
    }
    return reader.contents.diagnostics.add_warning(mismatch + ", so it is left out");
  }
  const Size width = edge_count == 0 ? 0 : array.get_column_count();
  for (Size j = 0; j < width; ++j) {
    Column& column =
        columns.emplace_back(width == 1 ? column_name : fmt::format("{}_{}", matrix.name, j));
    if (!array.has_strings()) column.type = ValueType::number;
    for (Size i = 0; i < edge_count; ++i) {
      array.has_strings() ? column.set(i, array.get_string(i * width + j))
                          : column.numbers.push_back(array.get_number(i * width + j));
    }
  }
}

void add_edge_attributes(ArrayReader& reader) {
  const GraphFiles& options = reader.get_options();
  std::vector<Column> columns;
  const std::string& requested_weight = get_requested_weight(options);
  if (const StoredMatrix* stored = reader.find_by_name(requested_weight)) {
    append_edge_columns(reader, reader.read_matrix(*stored, ""), requested_weight, columns);
  }
  for (const std::string& name : {options.time, options.edge_type}) {
    if (const StoredMatrix* stored = reader.find_by_name(name)) {
      append_edge_columns(reader, reader.read_matrix(*stored, ""), name, columns);
    }
  }
  for (const auto& [column_name, aliases] : kEdgeAttributes) {
    if (find_column(get_names(columns), {std::string_view(column_name)})) continue;
    std::optional<NamedMatrix> matrix =
        reader.read_optional_matrix(reader.find_by_alias(aliases), "");
    if (!matrix) continue;
    const std::string name = column_name.empty() ? matrix->name : column_name;
    append_edge_columns(reader, std::move(*matrix), name, columns);
  }
  if (!std::ranges::contains(columns, "weight", &Column::name)) {
    record_if_ignored(reader.contents, "weight", options);
  }
  reader.contents.set_edge_columns(std::move(columns),
                                   std::vector<Size>(reader.contents.edges.size()));
}

// The endpoints of edge i are elements i * stride and i * stride + target_offset.
struct EndpointArrays {
  const NamedMatrix& matrix;
  const Array &sources, &targets;
  Size stride, target_offset;

  template <class FindNode>
  std::vector<Edge> build_edges(const FindNode& find_node) const {
    std::vector<Edge> edges(sources.size() / stride);
    for (Size i = 0; i < std::ssize(edges); ++i) {
      edges[i] = {find_node(sources, i * stride), find_node(targets, i * stride + target_offset)};
    }
    return edges;
  }

  template <class Predicate>
  bool test_all_endpoints(const Predicate& predicate) const {
    for (Size i = 0; i < sources.size(); ++i) {
      if (!predicate(sources, i) || !predicate(targets, i)) return false;
    }
    return true;
  }
};

// Whether the endpoints are entries of `node_names` rather than row indices.
bool are_node_names(const EndpointArrays& endpoints, const StringIndex& node_names) {
  if (endpoints.sources.has_strings()) return true;
  bool differs_from_indices = false;
  const bool fit_names = endpoints.test_all_endpoints([&](const Array& array, Size i) {
    const std::optional<Index> node = node_names.find(array.get_string(i));
    differs_from_indices = differs_from_indices || node != array.get_number(i);
    return node.has_value();
  });
  if (!fit_names || !differs_from_indices) return false;
  const bool fit_indices = endpoints.test_all_endpoints([&](const Array& array, Size i) {
    return array.get_number(i) >= 0 && array.get_number(i) < double(node_names.size());
  });
  if (fit_indices && to_lower_case(endpoints.matrix.name) != "edge_index") {
    throw Error(fmt::format(
        "the values of {:?} may be row indices or node names; name the array \"edge_index\" for "
        "indices, or save it as strings for names",
        endpoints.matrix.name));
  }
  return !fit_indices;
}

std::vector<Edge> resolve_endpoints(ArrayReader& reader, const EndpointArrays& endpoints,
                                    const StringIndex* node_names) {
  if (!reader.get_node_count()) {
    return endpoints.build_edges([&](const Array& array, Size i) {
      const std::string id = array.get_string(i);
      const bool is_fraction = array.has_floats() && !reader.is_version_1() &&
                               array.get_number(i) != std::floor(array.get_number(i));
      if (id.empty() || is_fraction) {
        throw Error(fmt::format("expected an integer or a string as an endpoint, found {:?}", id));
      }
      return reader.contents.ids.add(id);
    });
  }
  if (node_names && are_node_names(endpoints, *node_names)) {
    return endpoints.build_edges([&](const Array& array, Size i) {
      if (const std::optional<Index> node = node_names->find(array.get_string(i))) return *node;
      throw Error(fmt::format("the endpoint {:?} is not a node name", array.get_string(i)));
    });
  }
  const Size node_count = *reader.get_node_count();
  const Index first_index =
      reader.infer_first_index(endpoints.matrix, {&endpoints.sources, &endpoints.targets});
  return endpoints.build_edges([&](const Array& array, Size i) {
    const Index node = array.get_index(i) - first_index;
    if (node < node_count) return node;
    throw Error(fmt::format(
        "an edge has the endpoint {}, expected a row index in [{}, {}]; if the endpoints are ids, "
        "set `id` to the array that lists them",
        node + first_index, first_index, node_count - 1 + first_index));
  });
}

}  // namespace

std::optional<EdgeArrays> read_named_edge_arrays(ArrayReader& reader) {
  const GraphFiles& options = reader.get_options();
  const auto read_endpoints = [&](const std::string& source_name,
                                  const std::string& target_name) -> std::optional<EdgeArrays> {
    const StoredMatrix* source = reader.find_by_name(source_name);
    const StoredMatrix* target = reader.find_by_name(target_name);
    if (!source || !target || reader.is_version_1()) return {};
    EdgeArrays arrays{EdgeArrays::Layout::endpoints, {}};
    arrays.matrices.push_back(reader.read_matrix(*source, "source"));
    arrays.matrices.push_back(reader.read_matrix(*target, "target"));
    return arrays;
  };
  if (auto arrays = read_endpoints(options.source, options.target)) return arrays;
  if (options.like) {
    if (auto arrays = read_endpoints(options.like->source, options.like->target)) return arrays;
  }
  const StoredMatrix* stored = reader.find_by_alias(kEdgeAliases);
  // Beside vectors of endpoints, "w" holds the weights.
  if (!stored || to_lower_case(stored->name) == "w") {
    for (const auto& [source_name, target_name] : kEndpointAliases) {
      if (auto arrays = read_endpoints(source_name, target_name)) return arrays;
    }
  }
  if (!stored) stored = reader.find_only_matrix();
  if (!stored) return {};
  NamedMatrix matrix = reader.read_matrix(*stored, "edges");
  const bool lists_pairs = orient_pairs(matrix, reader.is_version_1());
  if (!lists_pairs && get_row_count(matrix.data) != get_column_count(matrix.data)) {
    throw Error(fmt::format(
        "expected a square matrix, or 2 rows or 2 columns of endpoints, found a {} by {} matrix",
        get_row_count(matrix.data), get_column_count(matrix.data)));
  }
  EdgeArrays arrays{lists_pairs ? EdgeArrays::Layout::pairs : EdgeArrays::Layout::adjacency, {}};
  arrays.matrices.push_back(std::move(matrix));
  return arrays;
}

EdgeArrays read_square_matrices(ArrayReader& reader, std::optional<Size> node_count) {
  EdgeArrays arrays{EdgeArrays::Layout::adjacency, {}};
  std::vector<std::string> names;
  for (const StoredMatrix* stored : reader.list_unused()) {
    try {
      MatrixData data = stored->read();
      const Array* array = std::get_if<Array>(&data);
      const Size size = get_row_count(data);
      if (size < 2 || size != get_column_count(data) || size != node_count.value_or(size) ||
          (array && array->has_strings())) {
        continue;
      }
      reader.mark_used(*stored, "edges");
      names.push_back(stored->name);
      arrays.matrices.push_back({stored->name, std::move(data), stored->is_from_matlab});
    } catch (const UnsupportedArrayError&) {
      continue;  // finish_file() names it
    }
  }
  if (names.empty()) {
    throw Error(fmt::format(
        "found no edges: expected a square matrix, an array named \"edge_index\" or \"edges\", or "
        "two vectors named with `source` and `target`{}",
        reader.list_unused().empty() ? ""
                                     : "; arrays without a role: " + reader.format_unused_names()));
  }
  reader.contents.diagnostics.add_information(
      names.size() == 1
          ? fmt::format("the square matrix {:?} is the adjacency matrix", names[0])
          : fmt::format("each square matrix is a relation: {}; `ignore` leaves one out",
                        format_name_list(names, 20)));
  return arrays;
}

void add_array_edges(ArrayReader& reader, EdgeArrays arrays, const StringIndex* node_names) {
  if (arrays.layout == EdgeArrays::Layout::adjacency) {
    return add_adjacency_edges(reader, std::move(arrays.matrices));
  }
  NamedMatrix& first = arrays.matrices[0];
  const Array sources = convert_to_array(std::move(first.data));
  if (arrays.layout == EdgeArrays::Layout::pairs) {
    reader.contents.edges = resolve_endpoints(reader, {first, sources, sources, 2, 1}, node_names);
  } else {
    const Array targets = convert_to_array(std::move(arrays.matrices[1].data));
    if (!sources.is_vector() || !targets.is_vector() || sources.size() != targets.size()) {
      throw Error(fmt::format("{:?} and {:?} must be vectors of one length", first.name,
                              arrays.matrices[1].name));
    }
    reader.contents.edges = resolve_endpoints(reader, {first, sources, targets, 1, 0}, node_names);
  }
  add_edge_attributes(reader);
}

}  // namespace hopgrad
