// What the container formats share: named attributes, and a direction for each edge.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

struct EdgeAttributes {
  std::vector<Column> columns;
  std::vector<Size> lines;
  std::vector<std::optional<Direction>> directions;  // unset where the file declares none
};

// Completes `contents.edges` with `attributes`, and declares their direction: `default_direction`
// if there are no edges. Among directed edges, an undirected one becomes two arcs.
void set_edge_attributes(ParsedFile& contents, EdgeAttributes attributes,
                         std::optional<Direction> default_direction, const GraphFiles& options);

// Whether `id`, `label`, `weight` or `ignore` names the column, or a model's id or weight does.
bool is_column_requested(const std::string& name, const GraphFiles& options);

// Gives the column the role "ignored" if `ignore` names it, and returns whether it does.
bool record_if_ignored(ParsedFile& contents, const std::string& name, const GraphFiles& options);

// Takes the ids from the column that `id` names. Returns false if `id` is unset or names no column;
// "id" names the file's own ids.
bool apply_id_option(ParsedFile& contents, const GraphFiles& options);

}  // namespace hopgrad
