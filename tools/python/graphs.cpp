// Data sets from files or from memory. Both go through the command line's role inference and join.
#include <fmt/format.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "datasets/formats/embedding_io.hpp"
#include "datasets/formats/parsed_file.hpp"
#include "datasets/ingest/edge_table.hpp"
#include "datasets/ingest/join.hpp"
#include "datasets/ingest/node_lookup.hpp"
#include "datasets/ingest/node_table.hpp"
#include "datasets/load.hpp"
#include "datasets/split.hpp"
#include "datasets/text/names.hpp"
#include "models/inference/trained_model.hpp"
#include "tools/python/core.hpp"
#include "tools/python/tables.hpp"

namespace hopgrad::python {
namespace {

using Strings = std::vector<std::string>;

GraphFiles make_read_options(const std::string& json, bool load_features,
                             const TrainedModel* like) {
  GraphFiles options = parse_read_options(json);
  options.load_features = load_features;
  if (like) options.like = like->schema;
  return options;
}

Dataset issue_warnings(Dataset data) {
  data.diagnostics.render_messages(format_keyword);
  std::ranges::for_each(data.diagnostics.entries, issue_warning);
  return data;
}

// Each argument of `fit` becomes a ParsedFile, whose path is the argument's name. The edges come
// first. Methods consume the tables that they are given.
class GraphBuilder {
 public:
  GraphBuilder(const std::string& options, bool load_features, const TrainedModel* like)
      : options_(make_read_options(options, load_features, like)), files_(1) {}

  const Strings& get_namespaces() const { return files_[0].namespaces; }

  // `get_node_ids` returns a table whose first column has the ids of the features.
  void set_edge_table(Table& table, const nb::callable& get_node_ids) {
    const auto load_node_ids = [&] {
      const nb::gil_scoped_acquire gil;
      Column ids = nb::cast<Table>(get_node_ids()).columns.at(0);
      ids.convert_to_strings();
      return std::move(ids.dictionary);
    };
    const nb::gil_scoped_release released;
    files_[0] = convert_edge_table(take_table(table), options_, load_node_ids);
  }

  // The indices of the edge table's source and target columns; none for an adjacency matrix.
  std::vector<Size> get_endpoint_positions() const {
    std::vector<Size> positions;
    for (const ColumnRole& column : files_[0].file.columns) {
      if (column.use == "source" || column.use == "target") positions.push_back(column.position);
    }
    return positions;
  }

  void set_edges(Size node_count, const std::optional<Strings>& ids, const InputArray<Index>& pairs,
                 std::optional<bool> is_directed) {
    ParsedFile& file = files_[0];
    file.ids = StringIndex(ids ? *ids : make_sequential_ids(node_count));
    if (file.ids.size() != node_count) throw Error("two nodes have the same id as text");
    if (ids && std::ranges::any_of(*ids, [](const std::string& id) { return id.contains('\0'); })) {
      throw Error("a node id contains a NUL character");
    }
    file.edges = parse_edges(pairs, node_count);
    file.has_optional_weights = true;
    if (is_directed) {
      file.declared_direction = *is_directed ? Direction::directed : Direction::undirected;
    }
  }

  void add_edge_columns(Table& table) {
    for (Column& column : take_table(table).columns) {
      check_edge_count(column.name, column.get_row_count());
      files_[0].edge_columns.push_back(std::move(column));
    }
  }

  // They take precedence over an edge column with a usual name, which then remains unused.
  void set_weights(const InputArray<double>& weights) {
    ParsedFile& file = files_[0];
    check_edge_count("weights", Size(weights.size()));
    for (const double weight : to_span(weights)) {
      if (weight >= 0 && std::isfinite(float(weight))) continue;
      throw Error(fmt::format("a weight must be finite and not negative, got {}", weight));
    }
    if (!options_.weight.empty()) throw Error("set either `weight` or `weights`, not both");
    const std::span<const double> values = to_span(weights);
    const bool are_unused = options_.like && !options_.like->weighted &&
                            std::ranges::adjacent_find(values, std::not_equal_to()) != values.end();
    if (!file.edge_columns.empty() || are_unused) {
      options_.weight = "weights";
      file.edge_columns.emplace(file.edge_columns.begin(), "weights", to_vector(weights));
    } else {
      file.weights.assign_range(values);
    }
  }

  // Starts an argument that has a row for each node of set_edges(), in that order.
  void add_positional_part(const std::string& name, Table& table) {
    ParsedFile file;
    file.file.path = name;
    file.ids = files_[0].ids;
    file.columns = take_table(table).columns;
    files_.push_back(std::move(file));
  }

  // Starts an argument whose first column has ids and whose second, if `has_namespaces`, has their
  // namespaces.
  void add_indexed_part(const std::string& name, Table& table, bool has_namespaces) {
    const nb::gil_scoped_release released;
    if (has_namespaces) check_namespaces(name, table.columns.at(1));
    GraphFiles options = options_;
    options.id = table.columns.at(0).name;
    ParsedFile file = convert_node_table(take_table(table), options, {files_});
    file.file.path = name;
    files_.push_back(std::move(file));
  }

  // The next three complete the argument that was started last.
  void set_matrix(Csr matrix) {
    matrix.check();
    if (matrix.get_row_count() != files_.back().ids.size()) {
      throw Error(fmt::format("features must have {} rows, got {}", files_.back().ids.size(),
                              matrix.get_row_count()));
    }
    files_.back().matrix = std::move(matrix);
  }

  // `members` has pairs of a row and an index into `names`.
  void set_labels(const std::string& column, const Strings& names, const InputArray<Index>& members,
                  const InputArray<Index>& empty_label_sets) {
    LabelList& labels = files_.back().labels.emplace();
    labels.is_array = true;
    labels.column = column;
    labels.empty_label_sets = to_vector(empty_label_sets);
    const Size row_count = files_.back().ids.size();
    if (std::ranges::any_of(labels.empty_label_sets, [&](Index row) { return row >= row_count; })) {
      throw Error("y has more rows than ids");
    }
    for (const auto [row, label] : parse_edges(members, kMaxIndex)) {
      if (row >= row_count) throw Error("y has more rows than ids");
      labels.add(row, names.at(label));
    }
  }

  void convert_split() {
    ParsedFile& file = files_.back();
    if (!take_split_columns(file)) {
      const Column& column = file.columns.at(0);
      Split ignored;
      Size row = 0;
      while (row + 1 < column.get_row_count() &&
             add_to_split(ignored, 0, column.format_value(row))) {
        ++row;
      }
      throw Error(fmt::format("split must hold 'train', 'validation', 'test' or '', got {:?}",
                              column.format_value(row)));
    }
    if (!files_.back().columns.empty()) {
      throw Error(fmt::format("split has the unexpected columns {}",
                              format_name_list(get_names(files_.back().columns))));
    }
  }

  // The data set, and for each argument the node of each of its ids. Those of the first argument
  // are given only if `includes_edge_ids`.
  auto join_parts(bool includes_edge_ids) {
    std::vector<std::vector<Index>> part_nodes(files_.size());
    Dataset data;
    {
      const nb::gil_scoped_release released;
      files_[0].file.path = "X";
      std::vector<StringIndex> part_ids(files_.size());
      for (auto i = std::size_t(!includes_edge_ids); i < files_.size(); ++i) {
        part_ids[i] = files_[i].ids;
      }
      data = join(std::exchange(files_, std::vector<ParsedFile>(1)), options_);
      StringIndex nodes(get_qualified_ids(data));
      for (std::size_t i = 0; i < part_ids.size(); ++i) part_nodes[i] = nodes.add_all(part_ids[i]);
      add_unused_column_warnings(data);
      data = issue_warnings(std::move(data));
    }
    std::vector<nb::ndarray<nb::numpy, Index>> arrays;
    arrays.reserve(part_nodes.size());
    for (std::vector<Index>& nodes : part_nodes) arrays.push_back(to_numpy(std::move(nodes)));
    return std::pair(std::move(data), std::move(arrays));
  }

 private:
  Table take_table(Table& table) const {
    const std::optional<char> separator = options_.layout.decimal;
    table.decimal_separator = separator;
    for (Column& column : table.columns) {
      // The same table in a file would show a decimal point, which the model stores.
      if (!separator && column.type == ValueType::number && !column.is_verbatim) {
        table.decimal_separator = '.';
      }
      column.decimal_separator =
          separator.value_or(options_.like ? options_.like->decimal_separator.value_or('.') : '.');
    }
    return std::exchange(table, {});
  }

  void check_edge_count(const std::string& name, Size row_count) const {
    if (row_count == std::ssize(files_[0].edges)) return;
    throw Error(fmt::format("{} must have a value for each of the {} edges, got {}", name,
                            files_[0].edges.size(), row_count));
  }

  void check_namespaces(const std::string& name, Column& column) const {
    column.convert_to_strings();
    for (Size row = 0; row < column.get_row_count(); ++row) {
      if (std::ranges::contains(get_namespaces(), column.get_string(row))) continue;
      throw Error(
          fmt::format("the index of {} must hold (namespace, id) with the namespaces {}, got {:?}",
                      name, format_name_list(get_namespaces()), column.get_string(row)));
    }
  }

  static void add_unused_column_warnings(Dataset& data) {
    if (!data.edge_table.columns.empty()) {
      data.diagnostics.add_warning(
          fmt::format("these edge columns are not used: {}",
                      format_name_list(get_names(data.edge_table.columns), 20)));
    }
    for (const SourceFile& file : data.files) {
      for (const ColumnRole& column : file.columns) {
        if (!column.use.starts_with("left out")) continue;
        data.diagnostics.add_warning(
            fmt::format("the feature {:?} is {}", column.name, column.use));
      }
    }
  }

  GraphFiles options_;
  std::vector<ParsedFile> files_;
};

Dataset load_from_source(const std::string& source, const std::string& json, bool load_features,
                         const TrainedModel* like, nb::handle listener) {
  const GraphFiles options = make_read_options(json, load_features, like);
  GilReleasedProgress progress(listener);
  const auto on_download = [&](std::string_view file, Size received, Size total) {
    progress.update(total > 0 ? double(received) / double(total) : 0, file);
  };
  return issue_warnings(
      load_dataset(source, DatasetCache::from_environment(), on_download, options));
}

// Pairs of a column and its row.
auto list_entries(const Csr& matrix) {
  std::vector<Index> pairs;
  for (Index row = 0; row < matrix.get_row_count(); ++row) {
    for (const Index column : matrix.row(row)) pairs.insert(pairs.end(), {column, row});
  }
  return to_numpy(std::move(pairs));
}

// Pairs of a node and the first row of the edge table that has it as the source, or the target.
auto list_first_rows(const Dataset& data, bool is_target) {
  std::vector<bool> is_seen(data.ids.size());
  std::vector<Index> pairs;
  for (Index row = 0; const Edge edge : data.edge_table.rows) {
    const Index node = is_target ? edge.target : edge.source;
    if (!is_seen[node]) pairs.insert(pairs.end(), {node, row});
    is_seen[node] = true;
    ++row;
  }
  return to_numpy(std::move(pairs));
}

}  // namespace

void bind_graphs(nb::module_& module) {
  const auto like = nb::arg("like").none();
  nb::class_<Dataset>(module, "Dataset")
      .def_ro("ids", &Dataset::ids)
      .def_prop_ro("node_count", [](const Dataset& data) { return data.ids.size(); })
      .def_ro("namespace_ends", &Dataset::namespace_ends)
      .def_prop_ro("namespaces", [](const Dataset& data) { return data.schema.namespaces; })
      .def_ro("class_names", &Dataset::class_names)
      .def_ro("empty_label_sets", &Dataset::empty_label_sets)
      .def("compute_fingerprint", compute_fingerprint)
      .def("find_node",
           [](const Dataset& data, const std::string& id, const std::string& id_namespace) {
             return NodeLookup(data).find_node(id, id_namespace);
           })
      .def("list_first_rows", list_first_rows)
      .def("list_arcs", [](const Dataset& data) { return list_entries(data.graph.adjacency); })
      .def("list_labels", [](const Dataset& data) { return list_entries(data.labels); })
      .def("get_subset", [](const Dataset& data, int index) {
        return to_numpy(data.split.*kSplitSubsets.at(index));
      });
  nb::class_<GraphBuilder>(module, "GraphBuilder")
      .def(nb::init<const std::string&, bool, const TrainedModel*>(), nb::arg("options"),
           nb::arg("load_features"), like)
      .def("get_namespaces", &GraphBuilder::get_namespaces)
      .def("set_edge_table", &GraphBuilder::set_edge_table)
      .def("get_endpoint_positions", &GraphBuilder::get_endpoint_positions)
      .def("set_edges", &GraphBuilder::set_edges, nb::arg("node_count"), nb::arg("ids").none(),
           nb::arg("pairs"), nb::arg("is_directed").none())
      .def("add_edge_columns", &GraphBuilder::add_edge_columns)
      .def("set_weights", &GraphBuilder::set_weights)
      .def("add_positional_part", &GraphBuilder::add_positional_part)
      .def("add_indexed_part", &GraphBuilder::add_indexed_part)
      .def("set_dense_matrix",
           [](GraphBuilder& builder, const InputArray<float>& values, Size column_count) {
             builder.set_matrix(from_dense(to_span(values),
                                           Size(values.size()) / std::max<Size>(column_count, 1),
                                           column_count));
           })
      .def("set_sparse_matrix",
           [](GraphBuilder& builder, Size column_count, const InputArray<Index>& offsets,
              const InputArray<Index>& indices, const InputArray<float>& values) {
             builder.set_matrix(
                 {column_count, to_vector(offsets), to_vector(indices), to_vector(values)});
           })
      .def("set_labels", &GraphBuilder::set_labels)
      .def("convert_split", &GraphBuilder::convert_split)
      .def("join_parts", &GraphBuilder::join_parts);
  module.def("load", load_from_source, nb::arg("source"), nb::arg("options"),
             nb::arg("load_features"), like, nb::arg("listener"));
  module.def("dataset_names", [] {
    Strings names;
    for (const NamedDataset& named : list_named_datasets()) names.emplace_back(named.name);
    return names;
  });
}

}  // namespace hopgrad::python
