// Infers the id column of a table about nodes, and the namespace of its ids.
#pragma once

#include <ranges>
#include <utility>

#include "datasets/ingest/node_table.hpp"

namespace hopgrad {

inline auto view_row_indices(Size row_count) {
  return std::views::iota(Index{0}, Index(row_count));
}

struct IdRequest {
  const std::string& name;
  const char* option;
  bool allows_repeats;
};

// The file with its ids and other columns, and a column of each row's index among those ids.
std::pair<ParsedFile, Column> take_id_column(Table table, const IdRequest& request,
                                             const GraphFiles& options, const GraphIds& graph);

// Keeps the first row of each id, and orders the ids like the rows.
ParsedFile keep_distinct_rows(std::pair<ParsedFile, Column> parts);

}  // namespace hopgrad
