#include "datasets/ingest/edge_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <ranges>

#include "datasets/features/type_inference.hpp"
#include "datasets/ingest/endpoint_names.hpp"
#include "datasets/io/large_vector.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/numbers.hpp"
#include "datasets/text/text.hpp"
#include "kernels/error.hpp"
#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

using Endpoints = std::array<Column, 2>;

bool is_integer_id(std::string_view id) {
  return !id.empty() && std::ranges::all_of(id, [](char c) { return c >= '0' && c <= '9'; });
}

auto view_strings(const StringIndex& strings) {
  return std::views::iota(Index{0}, Index(strings.size())) |
         std::views::transform([&](Index i) { return strings[i]; });
}

float convert_weight(const Column& column, Size row) {
  const double weight = column.get_number(row);
  if (weight >= 0 && weight <= FLT_MAX) return weight > 0 ? std::max(float(weight), FLT_MIN) : 0;
  column.throw_at_row(
      row,
      fmt::format(
          "the weight {:?} is {}", column.format_value(row),
          weight < 0 ? "negative; a weight of 0 marks a pair that is not an edge, such as a dislike"
                     : "not a finite number; correct it, or leave the weights out with `ignore`"));
}

// Row i lists the weights of the edges from node i.
std::optional<ParsedFile> convert_adjacency_matrix(const Table& table) {
  const Size size = table.get_row_count();
  const Size first_column = std::ssize(table.columns) - size;
  if (size < 3 || first_column < 0 || first_column > Size(table.has_header)) return {};
  const std::span<const Column> columns = std::span(table.columns).subspan(first_column);
  if (std::ranges::any_of(columns,
                          [](const Column& column) { return column.type != ValueType::number; })) {
    return {};
  }
  ParsedFile file;
  file.ids = StringIndex(table.has_header ? get_names(columns) : make_sequential_ids(size));
  if (file.ids.size() < size) return {};
  std::vector<Index> nodes(std::from_range, std::views::iota(Index{0}, Index(size)));
  for (Size row = 0; row < size && first_column == 1; ++row) {
    const std::optional<Index> node = file.ids.find(table.columns[0].format_value(row));
    if (!node) return {};
    nodes[row] = *node;
  }
  // Without row names, a few rows of a few columns are more likely an edge list.
  constexpr Size kMaxEdgeListWidth = 8;
  bool is_symmetric = true;
  bool has_empty_diagonal = true;
  for (Size i = 0; i < size && size <= kMaxEdgeListWidth && first_column == 0; ++i) {
    has_empty_diagonal = has_empty_diagonal && !(columns[i].get_number(i) > 0);
    for (Size j = 0; j < i; ++j) {
      is_symmetric = is_symmetric && columns[i].get_number(j) == columns[j].get_number(i);
    }
  }
  if (!is_symmetric && !has_empty_diagonal) return {};
  for (Index target = 0; target < size; ++target) {
    for (Size row = 0; row < size; ++row) {
      if (columns[target].is_blank(row) || columns[target].get_number(row) == 0) continue;
      file.edges.push_back({nodes[row], target});
      file.weights.push_back(convert_weight(columns[target], row));
    }
  }
  file.diagnostics.add_information(
      fmt::format("it is read as an adjacency matrix of {} nodes", size));
  return file;
}

void reject_other_matrices(const Table& table) {
  const auto is_number = [](const Column& column) { return column.type == ValueType::number; };
  const Size width = std::ssize(table.columns);
  const Size row_count = table.get_row_count();
  if (width < 4 || !std::ranges::all_of(table.columns | std::views::drop(1), is_number)) return;
  if (row_count == 2 && !table.has_header && width > 4 &&
      std::ranges::all_of(table.columns, &Column::is_verbatim)) {
    throw Error(
        fmt::format("it looks like a matrix of 2 rows by {} edges; save it transposed, or name the "
                    "endpoints with `source` and `target`",
                    width));
  }
  const auto is_mostly_binary = [&](const Column& column) {
    const auto is_binary = [&](Size row) {
      return column.get_number(row) == 0 || column.get_number(row) == 1;
    };
    return 2 * std::ranges::count_if(std::views::iota(Size{0}, row_count), is_binary) > row_count;
  };
  if (row_count > 3 && std::ranges::all_of(table.columns | std::views::drop(1), is_mostly_binary)) {
    throw Error(
        fmt::format("it looks like a matrix of {} rows by {} columns, but only a square one is an "
                    "adjacency matrix; "
                    "save it as a list of edges, or name the endpoints with `source` and `target`",
                    row_count, width));
  }
}

// Database exports write NULL for a missing id. "NA" may be a name, but not among integers.
void check_missing_ids(const Endpoints& ends, bool allows_null) {
  const auto is_integer_or_missing = [](std::string_view id) {
    return is_integer_id(id.substr(0, id.rfind(".0"))) || is_missing_value(id);
  };
  for (const int side : {0, 1}) {
    const Column& column = ends[side];
    auto missing = std::ranges::find(column.codes, Column::kBlank);
    for (Index code = 0; code < column.dictionary.size() && !allows_null; ++code) {
      const std::string_view id = column.dictionary[code];
      if (id[0] >= '0' && id[0] <= '9') continue;
      if (!is_missing_value(id)) continue;
      const bool is_null =
          is_one_of(id, "NULL \\N <NA> #N/A NaN") && !ends[1 - side].dictionary.find(id);
      if (is_null ||
          (std::ranges::any_of(view_strings(column.dictionary), is_integer_id) &&
           std::ranges::all_of(view_strings(column.dictionary), is_integer_or_missing))) {
        missing = std::find(column.codes.begin(), missing, code);
      }
    }
    if (missing == column.codes.end()) continue;
    const Size row = missing - column.codes.begin();
    column.throw_at_row(row, fmt::format("an id is {} in {:?}; remove the rows without one",
                                         column.is_blank(row) ? "blank"
                                                              : fmt::format("missing ({:?})",
                                                                            column.get_string(row)),
                                         column.name));
  }
}

template <class Rename>
void rename_strings(Column& column, const Rename& rename) {
  StringIndex renamed;
  std::vector<Index> codes;
  for (const std::string_view id : view_strings(column.dictionary)) {
    codes.push_back(renamed.add(rename(id)));
  }
  for (Index& code : column.codes) code = codes[code];
  column.dictionary = std::move(renamed);
}

// pandas turns integers into floats once their column has held a blank, and spreadsheets round long
// ones to "1.23457E+11".
void restore_integer_ids(Endpoints& ends, Diagnostics& diagnostics) {
  const auto strip_fraction = [](std::string_view id) {
    return id.substr(0, id.size() - (id.ends_with(".0") ? 2 : 0));
  };
  bool has_integer = false;
  std::string float_id;
  std::string rounded_id;
  for (const Column& column : ends) {
    for (const std::string_view id : view_strings(column.dictionary)) {
      if (is_integer_id(id)) {
        has_integer = true;
      } else if (is_integer_id(strip_fraction(id))) {
        float_id = id;
      } else if (to_lower_case(id).contains("e+") && parse_number(id)) {
        rounded_id = id;
      } else {
        return;
      }
    }
  }
  if (has_integer && !rounded_id.empty()) {
    throw Error(fmt::format(
        "the id {:?} stands among integers, and may have lost digits; save the ids as text",
        rounded_id));
  }
  if (!has_integer || float_id.empty()) return;
  diagnostics.add_information(fmt::format("ids such as {:?} are read as integers", float_id));
  for (Column& column : ends) rename_strings(column, strip_fraction);
}

// Users numbered 1 to n beside items numbered 1 to m.
bool are_separate_enumerations(const Endpoints& ends) {
  constexpr Size kMinIdCount = 20;
  const auto [min_count, max_count] =
      std::minmax({ends[0].dictionary.size(), ends[1].dictionary.size()});
  return min_count >= kMinIdCount && 4 * max_count > 5 * min_count &&
         std::ranges::all_of(ends, [](const Column& column) {
           const StringIndex& ids =
               column.dictionary;  // integers of a narrow range are in rising order
           return (ids[0] == "0" || ids[0] == "1") &&
                  ids[Index(ids.size() - 1)] == std::to_string(ids.size() - Size(ids[0] == "0"));
         });
}

bool infer_bipartite(const Endpoints& ends, bool has_header, Diagnostics& diagnostics) {
  if (!has_header) {
    if (are_separate_enumerations(ends)) {
      diagnostics.add_warning(
          fmt::format("its sources are numbered up to {} and its targets up to {}; if they are "
                      "different kinds of node, set `bipartite=true`",
                      ends[0].dictionary[Index(ends[0].dictionary.size() - 1)],
                      ends[1].dictionary[Index(ends[1].dictionary.size() - 1)]));
    }
    return false;
  }
  const EndpointName source(ends[0].name);
  const EndpointName target(ends[1].name);
  if (const std::optional<bool> are_different = name_different_kinds(source, target)) {
    return *are_different;
  }
  const auto sources = view_strings(ends[0].dictionary);
  const auto shared = std::ranges::find_if(
      sources, [&](std::string_view id) { return ends[1].dictionary.find(id).has_value(); });
  if (shared == sources.end()) return source.is_id && target.is_id;
  if (!is_integer_id(*shared)) return false;
  throw Error(
      fmt::format("{:?} and {:?} both have the id {:?}; set `bipartite=true` if they hold "
                  "different kinds of node, or `bipartite=false` if not",
                  ends[0].name, ends[1].name, *shared));
}

// Columns such as "source_type" and "target_type" give each endpoint its namespace. Unless
// `is_required`, they do so only if some id has two types.
bool qualify_ids_by_type(Endpoints& ends, ParsedFile& file, bool is_required) {
  std::array<Size, 2> indices{};
  for (const int side : {0, 1}) {
    const std::string plain = ColumnName(ends[side].name).plain;
    const std::string stem = plain.substr(0, plain.size() - (plain.ends_with("id") ? 2 : 0));
    const std::optional<Size> found =
        find_column(get_names(file.edge_columns), {stem + "type", stem + "namespace"});
    if (!found || stem.empty()) return false;
    indices[side] = *found;
  }
  if (indices[0] == indices[1]) return false;
  Endpoints qualified = {Column(ends[0].name), Column(ends[1].name)};
  StringIndex namespaces;
  StringIndex plain_ids;
  StringIndex qualified_ids;
  for (const int side : {0, 1}) {
    Column& types = file.edge_columns[indices[side]];
    types.convert_to_strings();
    if (std::ranges::contains(types.codes, Column::kBlank)) return false;
    for (Size row = 0; row < types.get_row_count(); ++row) {
      qualified[side].codes.push_back(qualified[side].dictionary.add(
          qualify_id(types.get_string(row), ends[side].get_string(row))));
    }
    namespaces.add_all(types.dictionary);
    plain_ids.add_all(ends[side].dictionary);
    qualified_ids.add_all(qualified[side].dictionary);
  }
  if (!is_required && plain_ids.size() == qualified_ids.size()) return false;
  ends = std::move(qualified);
  for (const Size index : {std::ranges::max(indices), std::ranges::min(indices)}) {
    file.record_role(take_column(file.edge_columns, index), "namespace");
  }
  for (const std::string_view name : view_strings(namespaces)) file.namespaces.emplace_back(name);
  std::ranges::sort(file.namespaces);
  return true;
}

void set_edges_from_endpoints(ParsedFile& file, Endpoints& ends) {
  file.ids = std::move(ends[0].dictionary);
  std::vector<Index> targets;
  parallel_for(2, [&](Size task) {
    if (task == 0) targets = file.ids.add_all(ends[1].dictionary);
    if (task == 1) resize_large_vector(file.edges, ends[0].codes.size());
  });
  parallel_ranges(std::ssize(file.edges), 1 << 16, [&](Size begin, Size end) {
    for (Size row = begin; row < end; ++row) {
      file.edges[row] = {ends[0].codes[row], targets[ends[1].codes[row]]};
    }
  });
}

// Gephi's "Type" column says "Directed" or "Undirected".
void take_direction_column(ParsedFile& file) {
  const std::optional<Size> found = find_column(get_names(file.edge_columns), "type");
  if (!found || file.edge_columns[*found].dictionary.size() != 1) return;
  const std::string value = to_lower_case(file.edge_columns[*found].dictionary[0]);
  if (!is_one_of(value, "directed undirected")) return;
  file.declared_direction = value == "directed" ? Direction::directed : Direction::undirected;
  file.record_role(take_column(file.edge_columns, *found), "direction");
}

// The column that `requested` names, else the first that has a usual name.
std::optional<Size> find_edge_column(const std::vector<Column>& columns,
                                     const std::string& requested,
                                     std::initializer_list<std::string_view> aliases) {
  return requested.empty() ? find_column(get_names(columns), aliases)
                           : require_column(get_names(columns), requested);
}

// In a log of impressions, the rows with a 0 are known not to be edges.
std::optional<Size> find_feedback_column(ParsedFile& file) {
  const std::optional<Size> found =
      find_column(get_names(file.edge_columns), {"click", "clicked", "isclick", "label"});
  if (!found || file.namespaces.size() != 2) return {};
  const Column& column = file.edge_columns[*found];
  if (!std::ranges::contains(column.numbers, 0.0) ||
      !std::ranges::all_of(column.numbers, [](double x) { return x == 0 || x == 1; })) {
    return {};
  }
  // Only RecBole's "label:float" is sure to be feedback. Another label may flag fraud.
  if (const ColumnName name(column.name); name.plain != "label" || !name.type.empty()) return found;
  file.diagnostics.add_warning(fmt::format(
      "every row is an edge; if a 0 in {:?} means that it is none, name that column with `weight`",
      column.name));
  return {};
}

void take_weight_column(ParsedFile& file, const GraphFiles& options) {
  const std::string_view model_name = options.like ? std::string_view(options.like->weight) : "";
  std::optional<Size> found = find_edge_column(file.edge_columns, options.weight,
                                               {model_name, "weight", "weights", "edgeweight"});
  if (!found && !options.uses_first_reader()) found = find_feedback_column(file);
  const bool is_unused = options.like && !options.like->weighted &&
                         (model_name.empty() || options.uses_first_reader());
  if (is_unused) file.weights.clear();
  if (!found || is_unused) return;
  Column column = take_column(file.edge_columns, *found);
  column.convert_to_numbers();
  file.record_role(column, "weight");
  resize_large_vector(file.weights, column.get_row_count());
  parallel_ranges(column.get_row_count(), 1 << 16, [&](Size begin, Size end) {
    for (Size row = begin; row < end; ++row) {
      file.weights[row] =
          file.has_optional_weights && column.is_blank(row) ? 1 : convert_weight(column, row);
    }
  });
}

}  // namespace

ParsedFile convert_edge_table(Table table, const GraphFiles& options,
                              const NodeIdLoader& load_node_ids) {
  const bool infers_roles =
      options.source.empty() && options.target.empty() && !options.uses_first_reader();
  const std::vector<std::string> names = get_names(table.columns);
  if (infers_roles &&
      !contains_endpoint_names(std::vector<std::string_view>(names.begin(), names.end()))) {
    if (std::optional<ParsedFile> matrix = convert_adjacency_matrix(table)) {
      return std::move(*matrix);
    }
    reject_other_matrices(table);
  }
  const auto [source, target] = find_endpoint_columns(table, options, load_node_ids);
  Endpoints ends = {std::move(table.columns[source]), std::move(table.columns[target])};
  ParsedFile file;
  file.diagnostics = std::move(table.diagnostics);
  file.decimal_separator = table.decimal_separator;
  for (Size i = Size(table.has_index_column); i < std::ssize(table.columns); ++i) {
    if (i != source && i != target) file.edge_columns.push_back(std::move(table.columns[i]));
  }
  parallel_for(2, [&](Size side) { ends[side].convert_to_strings(); });
  check_missing_ids(ends, options.uses_first_reader());
  if (!options.uses_first_reader()) restore_integer_ids(ends, file.diagnostics);
  file.record_role(ends[0], "source");
  file.record_role(ends[1], "target");

  const EndpointName source_name(table.has_header ? ends[0].name : "");
  const EndpointName target_name(table.has_header ? ends[1].name : "");
  file.has_role_names = source_name.is_role || target_name.is_role;
  std::optional<bool> bipartite = options.bipartite;
  if (!bipartite && options.like) bipartite = options.like->namespaces.size() == 2;
  if (!bipartite && options.uses_first_reader()) bipartite = false;
  const bool may_have_types = !options.bipartite && !options.uses_first_reader() &&
                              (!options.like || !options.like->namespaces.empty());
  const bool has_types = may_have_types && table.has_header &&
                         qualify_ids_by_type(ends, file, options.like.has_value());
  if (!has_types && !bipartite) {
    bipartite = infer_bipartite(ends, table.has_header, file.diagnostics);
  }
  set_edges_from_endpoints(file, ends);
  if (!has_types && *bipartite) {
    const bool are_distinct =
        source_name.get_namespace("source") != target_name.get_namespace("target");
    separate_namespaces(file, are_distinct ? source_name.get_namespace("source") : "source",
                        are_distinct ? target_name.get_namespace("target") : "target");
  }
  return file;
}

void separate_namespaces(ParsedFile& file, const std::string& source_namespace,
                         const std::string& target_namespace) {
  file.namespaces = {source_namespace, target_namespace};
  StringIndex qualified;
  for (const auto& [end, name] :
       {std::pair(&Edge::source, source_namespace), std::pair(&Edge::target, target_namespace)}) {
    std::vector<Index> nodes(file.ids.size(), -1);
    for (const Edge& edge : file.edges) nodes[edge.*end] = 0;
    for (Index id = 0; id < file.ids.size(); ++id) {
      if (nodes[id] == 0) nodes[id] = qualified.add(qualify_id(name, file.ids[id]));
    }
    for (Edge& edge : file.edges) edge.*end = nodes[edge.*end];
  }
  file.ids = std::move(qualified);
}

EdgeTable take_edge_table(ParsedFile& file, const GraphFiles& options) {
  file.drop_ignored_columns(file.edge_columns, options);
  take_direction_column(file);
  take_weight_column(file, options);
  EdgeTable table{std::move(file.edges), std::move(file.weights), std::move(file.edge_columns)};
  const Schema model = options.like.value_or(Schema());
  table.type_column = find_edge_column(
      table.columns, options.edge_type,
      {model.edge_type, "type", "edgetype", "relation", "relationship", "predicate"});
  table.time_column = find_edge_column(table.columns, options.time,
                                       {model.time, "time", "timestamp", "date", "datetime", "ts"});
  for (Size i = 0; i < std::ssize(table.columns); ++i) {
    Column& column = table.columns[i];
    const bool is_named =
        (i == table.time_column && !options.time.empty()) || options.find_column_type(column.name);
    try {
      infer_value_type(column,
                       i == table.type_column   ? ColumnType::category
                       : i == table.time_column ? std::optional(ColumnType::time)
                                                : options.find_column_type(column.name),
                       options.get_date_order());
    } catch (const Error& error) {
      if (is_named) throw;
      file.diagnostics.add_warning(
          fmt::format("{:?} is kept as text: {}", column.name, error.what()));
      if (i == table.time_column) table.time_column.reset();
    }
    if (!table.time_column && column.type == ValueType::time) table.time_column = i;
    column.read_strings = {};  // which would keep the whole file in memory
  }
  for (Size i = 0; i < std::ssize(table.columns); ++i) {
    file.record_role(table.columns[i], i == table.type_column   ? "edge type"
                                       : i == table.time_column ? "edge time"
                                                                : "edge attribute");
  }
  return table;
}

}  // namespace hopgrad
