#include "datasets/formats/graphml.hpp"

#include "kernels/error.hpp"

#ifdef HOPGRAD_GRAPHML

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <pugixml.hpp>
#include <utility>

#include "datasets/formats/graph_attributes.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/text.hpp"

namespace hopgrad {
namespace {

std::string_view validate_xml_string(const char* string) {
  if (!is_utf8(string)) throw Error("it is not in the encoding that its XML declaration names");
  return string;
}

// yEd keeps a node's caption in its graphics. Returns the spelling that an option uses, or "".
std::string find_yed_caption_name(const GraphFiles& options) {
  for (const char* name : {"y:NodeLabel", "NodeLabel"}) {
    if (is_column_requested(name, options)) return name;
  }
  return "";
}

// The attributes of the nodes, or of the edges.
class GraphmlAttributes {
 public:
  GraphmlAttributes(pugi::xml_node root, std::string_view domain, const GraphFiles& options) {
    const bool is_version_1 = options.uses_first_reader();
    StringIndex names;
    for (const pugi::xml_node key : root.children("key")) {
      const std::string_view key_domain = key.attribute("for").as_string("all");
      if (key_domain != domain && key_domain != "all") continue;
      const char* id = key.attribute("id").value();
      if (key_ids_.find(id)) continue;
      std::string name(validate_xml_string(key.attribute("attr.name").as_string(id)));
      const std::string_view yed_type = is_version_1 ? "" : key.attribute("yfiles.type").value();
      if (!yed_type.empty()) {
        name = yed_type == "nodegraphics" ? find_yed_caption_name(options) : "";
        if (name.empty()) continue;
      }
      key_ids_.add(id);
      // NetworkX writes a key for each type that an attribute takes, such as long and double.
      const Index column = is_version_1 ? Index(columns_.size()) : names.add(name);
      if (column == std::ssize(columns_)) {
        columns_.emplace_back(std::move(name));
        is_present_.push_back(is_version_1);
      }
      keys_.push_back({column, !yed_type.empty()});
      if (key.child("default")) {
        defaults_.emplace_back(column, validate_xml_string(key.child_value("default")));
      }
    }
  }

  void read_element(pugi::xml_node element, Size row) {
    for (const pugi::xml_node data : element.children("data")) {
      const std::optional<Index> index = key_ids_.find(data.attribute("key").value());
      if (!index) continue;
      const Key key = keys_[*index];
      const pugi::xml_node value =
          !key.is_yed_caption ? data : data.find_node([](pugi::xml_node node) {
            return std::string_view(node.name()).ends_with(":NodeLabel");
          });
      set_field(key.column, row, validate_xml_string(value.child_value()));
    }
    for (const auto& [column, value] : defaults_) set_field(column, row, value);
  }

  bool has_key(std::string_view id) const { return key_ids_.find(id).has_value(); }

  // Without the attributes that are declared but never set.
  std::vector<Column> release_columns() {
    std::vector<Column> columns;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (is_present_[i]) columns.push_back(std::move(columns_[i]));
    }
    return columns;
  }

 private:
  struct Key {
    Index column;
    bool is_yed_caption;
  };

  // The first value for a row wins.
  void set_field(Index column, Size row, std::string_view value) {
    value = trim_whitespace(value);
    if (!value.empty()) is_present_[column] = true;
    columns_[column].set(row, value);
  }

  StringIndex key_ids_;
  std::vector<Key> keys_;
  std::vector<Column> columns_;
  std::vector<bool> is_present_;
  std::vector<std::pair<Index, std::string_view>> defaults_;
};

// Gephi exports each node's colour, position and size. Users often colour by class.
void remove_gephi_styles(ParsedFile& contents, std::vector<Column>& edge_columns,
                         bool has_gephi_keys, const GraphFiles& options) {
  const auto has_column = [&](std::string_view name) {
    return std::ranges::contains(contents.columns, name, &Column::name);
  };
  const auto style_names = {"r", "g", "b", "x", "y", "size"};
  if (!has_gephi_keys && !std::ranges::all_of(style_names, has_column)) return;
  std::vector<std::string> removed_names;
  const auto remove_style = [&](const Column& column) {
    const std::string& name = column.name;
    if (name != "z" && !std::ranges::contains(style_names, name)) return false;
    if (is_column_requested(name, options)) return false;
    contents.use(name, "not used");
    if (!std::ranges::contains(removed_names, name)) removed_names.push_back(name);
    return true;
  };
  std::erase_if(contents.columns, remove_style);
  std::erase_if(edge_columns, remove_style);
  if (removed_names.empty()) return;
  contents.diagnostics.add_information(fmt::format(
      "Gephi's colours, positions and sizes are left out: {}", format_name_list(removed_names, 7)));
}

std::optional<Direction> parse_edge_default(pugi::xml_node graph) {
  const std::string_view value = graph.attribute("edgedefault").value();
  if (value == "directed") return Direction::directed;
  return value == "undirected" ? std::optional(Direction::undirected) : std::nullopt;
}

// The nodes and edges of a graph and of the graphs nested in its nodes, which are yEd's groups.
struct GraphmlElements {
  std::vector<pugi::xml_node> nodes, edges;
  Size omitted_group_count = 0;  // a group is a node only if it has an edge

  explicit GraphmlElements(pugi::xml_node top_graph) {
    std::vector<pugi::xml_node> graphs = {top_graph};
    for (std::size_t i = 0; i < graphs.size(); ++i) {
      if (graphs[i].child("hyperedge")) throw Error("it has hyperedges, which are not supported");
      for (const pugi::xml_node edge : graphs[i].children("edge")) edges.push_back(edge);
      for (const pugi::xml_node node : graphs[i].children("node")) {
        nodes.push_back(node);
        for (const pugi::xml_node graph : node.children("graph")) graphs.push_back(graph);
      }
    }
    if (graphs.size() == 1) return;
    StringIndex endpoints;
    for (const pugi::xml_node edge : edges) {
      endpoints.add(edge.attribute("source").value());
      endpoints.add(edge.attribute("target").value());
    }
    omitted_group_count = Size(std::erase_if(nodes, [&](pugi::xml_node node) {
      return node.child("graph") && !endpoints.find(node.attribute("id").value());
    }));
  }
};

}  // namespace

ParsedFile read_graphml(std::string bytes, const GraphFiles& options) {
  std::vector<std::size_t> line_ends;
  for (std::size_t i = 0; (i = bytes.find('\n', i)) != bytes.npos; ++i) line_ends.push_back(i);
  const auto find_line = [&](std::size_t offset) {
    return std::ranges::lower_bound(line_ends, offset) - line_ends.begin() + 1;
  };
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer_inplace(bytes.data(), bytes.size());
  if (!parsed) {
    throw Error(fmt::format("on line {}, its XML is corrupt: {}", find_line(parsed.offset),
                            parsed.description()));
  }
  const pugi::xml_node root = document.child("graphml");
  const pugi::xml_node graph = root.child("graph");
  if (!graph || graph.next_sibling("graph")) {
    throw Error("expected one <graph> element in <graphml>");
  }

  ParsedFile contents;
  const auto add_node = [&](pugi::xml_node element, const char* attribute) {
    const std::string_view id = validate_xml_string(element.attribute(attribute).value());
    if (id.empty()) {
      throw Error(
          fmt::format("on line {}, the {} is blank", find_line(element.offset_debug()), attribute));
    }
    return contents.ids.add(id);
  };
  const GraphmlElements elements(graph);
  if (elements.omitted_group_count > 0) {
    contents.diagnostics.add_information(fmt::format(
        "{} groups are replaced by the nodes that they contain", elements.omitted_group_count));
  }
  GraphmlAttributes node_attributes(root, "node", options);
  for (const pugi::xml_node element : elements.nodes) {
    const Size line = find_line(element.offset_debug());
    const Index node = add_node(element, "id");
    if (node < std::ssize(contents.lines)) {
      throw Error(fmt::format("lines {} and {} both have the node {:?}", contents.lines[node], line,
                              contents.ids[node]));
    }
    contents.lines.push_back(line);
    node_attributes.read_element(element, node);
  }
  GraphmlAttributes edge_attributes(root, "edge", options);
  EdgeAttributes edges;
  for (const pugi::xml_node element : elements.edges) {
    edge_attributes.read_element(element, std::ssize(edges.lines));
    edges.lines.push_back(find_line(element.offset_debug()));
    const pugi::xml_attribute is_directed = element.attribute("directed");
    edges.directions.push_back(!is_directed            ? parse_edge_default(element.parent())
                               : is_directed.as_bool() ? Direction::directed
                                                       : Direction::undirected);
    contents.edges.push_back({add_node(element, "source"), add_node(element, "target")});
  }
  contents.columns = node_attributes.release_columns();
  edges.columns = edge_attributes.release_columns();
  if (!options.like || options.like->reader_version > 1) {
    const auto has_node_key = [&](const char* id) { return node_attributes.has_key(id); };
    const bool has_gephi_keys =
        edge_attributes.has_key("edgelabel") ||
        std::ranges::all_of(std::array{"label", "r", "g", "b"}, has_node_key);
    remove_gephi_styles(contents, edges.columns, has_gephi_keys, options);
  }
  set_edge_attributes(contents, std::move(edges), parse_edge_default(graph), options);
  if (!apply_id_option(contents, options) && root.attribute("xmlns:y") &&
      find_yed_caption_name(options).empty()) {
    contents.diagnostics.add_information("`id=y:NodeLabel` would name the nodes by yEd's captions");
  }
  return contents;
}

}  // namespace hopgrad

#else

hopgrad::ParsedFile hopgrad::read_graphml(std::string /*bytes*/, const GraphFiles& /*options*/) {
  throw Error("this build has no GraphML support; configure it with HOPGRAD_GRAPHML=ON");
}

#endif
