// Which reader each file goes to.
#include "datasets/ingest/graph_files.hpp"

#include <fmt/format.h>

#include "datasets/formats/arrays.hpp"
#include "datasets/formats/embedding_io.hpp"
#include "datasets/formats/gml.hpp"
#include "datasets/formats/graphml.hpp"
#include "datasets/formats/lists.hpp"
#include "datasets/formats/ogb.hpp"
#include "datasets/formats/planetoid.hpp"
#include "datasets/graph/edge_split.hpp"
#include "datasets/ingest/endpoint_names.hpp"
#include "datasets/ingest/join.hpp"
#include "datasets/ingest/layout.hpp"
#include "datasets/ingest/node_lookup.hpp"
#include "datasets/ingest/table_files.hpp"
#include "datasets/io/files.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/text.hpp"
#include "datasets/text/unsupported.hpp"

namespace hopgrad {
namespace {

namespace fs = std::filesystem;

enum class Purpose { features, labels, split };

ParsedFile read_edge_file(const fs::path& path, const GraphFiles& options) {
  const std::string format = get_format_extension(path);
  const auto text = [&] { return read_text(path, options.layout.encoding); };
  if (const std::string name = get_planetoid_name(path); !name.empty()) {
    return read_planetoid(path.parent_path(), name);
  }
  if (is_array_file(path)) return read_graph_arrays(read_arrays(path), options);
  if (is_ogb_edge_file(path, options)) return read_ogb_edges(path, options);
  if (format == ".graphml") {
    std::string bytes = read_decompressed(path);
    reject_unsupported_format(bytes, path);
    return read_graphml(std::move(bytes), options);
  }
  if (format == ".gml") return read_gml(text(), options);
  if (format == ".adjlist") return read_adjacency_list(text(), options);
  NodeIdLoader load_node_ids;
  if (is_regular_file(options.nodes)) {  // a pipe cannot be read twice
    load_node_ids = [&] {
      return wrap_errors_with_path(options.nodes, [&] {
        return read_node_table(load_table_text(options.nodes, options), options, {}).ids;
      });
    };
  }
  return read_edge_table(load_table_text(path, options), options, format, load_node_ids);
}

void check_vector_namespaces(const Embeddings& vectors, const GraphIds& graph) {
  const std::vector<std::string>& namespaces = graph.files[0].namespaces;
  for (const std::string& id : vectors.ids) {
    const std::string_view name = std::string_view(id).substr(0, id.find('\0'));
    if (name.size() == id.size() || std::ranges::contains(namespaces, name)) continue;
    throw Error(fmt::format(
        "it has the id namespace {:?}, but the graph has {}", name,
        namespaces.empty() ? "none; set `bipartite=true`" : format_name_list(namespaces)));
  }
}

ParsedFile read_node_file(const fs::path& path, Purpose purpose, const GraphFiles& options,
                          const GraphIds& graph) {
  const auto table_text = [&] { return load_table_text(path, options); };
  const std::string format = get_format_extension(path);
  const auto text = [&] { return read_text(path, options.layout.encoding); };
  if (purpose == Purpose::split) {
    if (is_array_file(path)) {
      return read_split_arrays(path, options, std::bind_front(&GraphIds::contains, graph));
    }
    if (is_ogb_split_directory(path)) return read_ogb_split(path);
    return read_split_table(table_text(), options, graph);
  }
  if (purpose == Purpose::labels) {
    if (is_array_file(path)) return read_label_arrays(read_arrays(path), options);
    if (path.filename().string().find(".cmty") != std::string::npos) {
      return read_class_lists(text());
    }
    return read_label_table(table_text(), options, graph);
  }
  if (format == ".json") return read_feature_lists(text());
  if (is_vector_file(path)) {
    Embeddings vectors = read_embeddings(path, options.layout);
    check_vector_namespaces(vectors, graph);
    ParsedFile contents;
    contents.ids = StringIndex(vectors.ids);
    contents.matrix = from_dense(std::move(vectors.values), contents.ids.size(), vectors.width);
    return contents;
  }
  if (is_array_file(path)) return read_feature_arrays(read_arrays(path), options);
  return format == ".content" ? read_linqs_content(table_text(), options)
                              : read_node_table(table_text(), options, graph);
}

// `id` applies to every file, so a container without such a column cannot reject it alone.
void check_id_was_found(const std::vector<ParsedFile>& files, const std::string& id) {
  if (id.empty()) return;
  std::vector<std::string> names;
  for (const ParsedFile& file : files) {
    for (const ColumnRole& column : file.file.columns) {
      if (column.use == "id" && find_column({&column.name, 1}, id)) return;
    }
    names.append_range(get_names(file.columns));
  }
  throw Error(fmt::format("`id` is {:?}, but no file has a node column or array of that name{}", id,
                          names.empty() ? "" : ", only " + format_name_list(names, 20)));
}

}  // namespace

Dataset read_graph_files(const GraphFiles& files) {
  ParsedFile graph =
      wrap_errors_with_path(files.edges, [&] { return read_edge_file(files.edges, files); });
  graph.file.path = files.edges;
  Dataset data = read_graph_files(files, std::move(graph));
  const std::string planetoid = get_planetoid_name(files.edges);
  data.name = planetoid.empty() ? files.edges.filename().string() : planetoid;
  return data;
}

Dataset read_graph_files(const GraphFiles& files, ParsedFile graph) {
  std::vector<ParsedFile> all;
  all.push_back(std::move(graph));
  if (files.bipartite.value_or(files.like && files.like->namespaces.size() == 2) &&
      all[0].namespaces.empty()) {
    if (!all[0].columns.empty() || all[0].matrix || all[0].labels) {
      throw Error(
          "`bipartite=true` needs a file of edges alone, but this one also describes its nodes");
    }
    separate_namespaces(all[0], "source", "target");
  }
  for (const auto& entry :
       {std::pair(files.nodes, Purpose::features), std::pair(files.features, Purpose::features),
        std::pair(files.labels, Purpose::labels), std::pair(files.split, Purpose::split)}) {
    if (entry.first.empty()) continue;
    all.push_back(wrap_errors_with_path(entry.first, [&] {
      ParsedFile file = read_node_file(entry.first, entry.second, files, {all});
      assign_namespace(file, "", files, {all});
      return file;
    }));
    all.back().file.path = entry.first;
  }
  check_id_was_found(all, files.id);
  return join(std::move(all), files);
}

std::vector<Edge> read_pairs(const fs::path& path, const Dataset& data,
                             const TableOptions& layout) {
  return wrap_errors_with_path(path, [&] {
    const NodeLookup nodes(data);
    const GraphFiles options{.layout = layout};
    return convert_pair_table(
        read_table(load_table_text(path, options), options,
                   {2, {}, [&](std::string_view id) { return nodes.contains_id(id); }}),
        data);
  });
}

std::vector<Edge> convert_pair_table(Table table, const Dataset& data) {
  const NodeLookup nodes(data);
  const std::optional<Bipartition> bipartition =
      find_bipartition(data.edge_table.rows, data.namespace_ends);
  const std::array<Size, 2> ends = find_endpoint_columns(table, {});
  std::vector<Edge> pairs(table.get_row_count());
  for (const std::size_t side : {0, 1}) {
    Column& column = table.columns[ends[side]];
    column.convert_to_strings();
    const std::string plain = ColumnName(column.name).plain;
    const std::string stem = plain.substr(0, plain.size() - (plain.ends_with("id") ? 2 : 0));
    const std::optional<Size> namespace_column =
        find_column(get_names(table.columns), {stem + "namespace", stem + "type"});
    if (namespace_column) table.columns[*namespace_column].convert_to_strings();
    std::string default_namespace(EndpointName(column.name).get_namespace(""));
    if (!find_column(data.schema.namespaces, {default_namespace})) {
      default_namespace =
          !bipartition
              ? ""
              : data.get_namespace((side == 0 ? bipartition->sources : bipartition->targets).begin);
    }
    for (Size row = 0; row < std::ssize(pairs); ++row) {
      const std::string_view id_namespace = namespace_column
                                                ? table.columns[*namespace_column].get_string(row)
                                                : std::string_view(default_namespace);
      const std::optional<Index> node =
          nodes.find_node(column.get_string(row), id_namespace,
                          "name the columns source, target, source_namespace and target_namespace");
      if (!node) {
        column.throw_at_row(row,
                            fmt::format("{:?} is not a node of the graph{}", column.get_string(row),
                                        data.namespace_ends.empty() || id_namespace.empty()
                                            ? ""
                                            : fmt::format(" in the namespace {:?}", id_namespace)));
      }
      (side == 0 ? pairs[row].source : pairs[row].target) = *node;
    }
  }
  return pairs;
}

Embeddings read_embeddings(const fs::path& path, const TableOptions& layout) {
  const std::string format = get_format_extension(path);
  return wrap_errors_with_path(path, [&] {
    if (format != ".csv" && format != ".tsv") return read_embedding_file(path, layout.encoding);
    const GraphFiles options{.layout = layout};
    Table table = read_table(load_table_text(path, options), options, {});
    const Size id_column =
        find_column(get_names(table.columns), {"id", "node", "nodeid", "vertex", "name"})
            .value_or(0);
    Column ids = take_column(table.columns, id_column);
    if (table.has_index_column && id_column > 0) take_column(table.columns, 0);
    return convert_embedding_table(std::move(ids), std::move(table.columns));
  });
}

}  // namespace hopgrad
