#include "datasets/ingest/table_files.hpp"

#include "datasets/formats/edge_lists.hpp"
#include "datasets/ingest/layout.hpp"
#include "datasets/io/part_files.hpp"
#include "datasets/text/names.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

Table read_table_of_nodes(const Text& text, const GraphFiles& options, const GraphIds& graph,
                          std::vector<std::string> given_names) {
  return read_table(text, options,
                    {1, std::move(given_names), std::bind_front(&GraphIds::contains, graph)});
}

// KONECT's first line is such as "% bip unweighted".
std::string_view find_konect_kind(std::string_view text) {
  const std::vector<std::string_view> words = split_list(take_line(text).substr(0, 80), " ");
  return words.size() > 1 && words[0] == "%" && is_one_of(words[1], "bip sym asym") ? words[1] : "";
}

}  // namespace

Text load_table_text(const std::filesystem::path& path, const GraphFiles& options) {
  const std::vector<std::filesystem::path> parts = list_part_files(path);
  if (parts.empty()) return Text::load_file(path, options.layout.encoding);
  std::string text;
  for (const std::filesystem::path& part : parts) {
    text += read_text(part, options.layout.encoding);
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
  }
  return Text(std::move(text));
}

ParsedFile read_edge_table(const Text& text, const GraphFiles& options, std::string_view format,
                           const NodeIdLoader& load_node_ids) {
  if (trim_whitespace(text.get_view()).empty() &&
      !(options.nodes.empty() && options.features.empty())) {
    return {};
  }
  if (!options.uses_first_reader() && !options.layout.delimiter) {
    if (format == ".sif") return read_sif(text.get_view());
    if (has_attribute_dictionaries(text.get_view())) return read_networkx_edges(text.get_view());
  }
  GraphFiles implied = options;
  if (format == ".cites" && options.source.empty() &&
      options.target.empty()) {  // LINQS lists the cited paper first
    implied.layout.header = options.layout.header.value_or(false);
    implied.source = "2";
  }
  const std::string_view konect_kind = find_konect_kind(text.get_view());
  if (konect_kind == "bip" && !options.like && !options.uses_first_reader()) {
    implied.bipartite = options.bipartite.value_or(true);
  }
  ParsedFile file = convert_edge_table(
      read_table(text, implied, {2, {options.source, options.target}}), implied, load_node_ids);
  if (konect_kind.ends_with("sym") && !options.uses_first_reader()) {
    file.declared_direction = konect_kind == "sym" ? Direction::undirected : Direction::directed;
  }
  return file;
}

ParsedFile read_node_table(const Text& text, const GraphFiles& options, const GraphIds& graph) {
  return convert_node_table(read_table_of_nodes(text, options, graph, {options.id}), options,
                            graph);
}

ParsedFile read_label_table(const Text& text, const GraphFiles& options, const GraphIds& graph) {
  return convert_label_table(
      read_table_of_nodes(
          text, options, graph,
          {options.label_id.empty() ? options.id : options.label_id, options.label}),
      options, graph);
}

ParsedFile read_split_table(const Text& text, const GraphFiles& options, const GraphIds& graph) {
  return convert_split_table(read_table_of_nodes(text, options, graph, {}), options, graph);
}

ParsedFile read_linqs_content(const Text& text, const GraphFiles& options) {
  const GraphFiles implied{.id = "1", .layout = {false, options.layout.delimiter}};
  ParsedFile file = convert_node_table(read_table(text, implied, {}), implied, {});
  if (file.columns.empty()) throw Error("it needs an id, words and a class on each line");
  file.record_role(file.columns.back(), "label");
  file.labels = LabelList::from_column(take_column(file.columns, std::ssize(file.columns) - 1));
  file.labels->column.clear();
  return file;
}

}  // namespace hopgrad
