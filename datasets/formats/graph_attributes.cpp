#include "datasets/formats/graph_attributes.hpp"

#include <algorithm>
#include <utility>

#include "datasets/text/names.hpp"

namespace hopgrad {
namespace {

void append_reverse_arcs(std::vector<Edge>& edges, EdgeAttributes& attributes) {
  const Size edge_count = std::ssize(edges);
  std::vector<Size> reversed_rows;
  for (Size row = 0; row < edge_count; ++row) {
    const auto [source, target] = edges[row];
    if (attributes.directions[row] != Direction::undirected || source == target) continue;
    reversed_rows.push_back(row);
    edges.push_back({target, source});
    attributes.lines.push_back(attributes.lines[row]);
  }
  if (reversed_rows.empty()) return;
  for (Column& column : attributes.columns) {
    const Column original = column;
    const std::vector<std::string_view> fields = original.get_fields(edge_count);
    for (Size i = 0; i < std::ssize(reversed_rows); ++i) {
      column.set(edge_count + i, fields[reversed_rows[i]]);
    }
  }
}

}  // namespace

void set_edge_attributes(ParsedFile& contents, EdgeAttributes attributes,
                         std::optional<Direction> default_direction, const GraphFiles& options) {
  const auto count_edges = [&](Direction direction) {
    return std::ranges::count(attributes.directions, std::optional(direction));
  };
  if (contents.edges.empty() || options.uses_first_reader()) {
    contents.declared_direction = default_direction;
  } else if (count_edges(Direction::undirected) == std::ssize(contents.edges)) {
    contents.declared_direction = Direction::undirected;
  } else if (count_edges(Direction::directed) > 0) {
    contents.declared_direction = Direction::directed;
    append_reverse_arcs(contents.edges, attributes);
  }
  // Gephi, Cytoscape and igraph give each edge an identifier, which is no feature.
  std::erase_if(attributes.columns, [&](const Column& column) {
    const std::string& name = column.name;
    const bool is_identifier = name == "id" || name == "Edge Id" || name == "SUID";
    if (is_identifier && !record_if_ignored(contents, name, options)) {
      contents.use(name, "not used");
    }
    return is_identifier;
  });
  contents.set_edge_columns(std::move(attributes.columns), attributes.lines);
}

bool is_column_requested(const std::string& name, const GraphFiles& options) {
  std::vector<std::string> requests = {options.id, options.label, options.weight};
  requests.append_range(options.ignore);
  if (options.like) requests.insert(requests.end(), {options.like->id, options.like->weight});
  return std::ranges::any_of(requests, [&](const std::string& request) {
    return !request.empty() && find_column({&name, 1}, request);
  });
}

bool record_if_ignored(ParsedFile& contents, const std::string& name, const GraphFiles& options) {
  const bool is_ignored = options.ignores_column(name);
  if (is_ignored) contents.use(name, "ignored");
  return is_ignored;
}

bool apply_id_option(ParsedFile& contents, const GraphFiles& options) {
  const bool has_id_column = find_column(get_names(contents.columns), "id").has_value();
  if (options.id == "id" && !has_id_column) contents.use("id", "id");
  return contents.take_ids_from(options);
}

}  // namespace hopgrad
