// Infers the layout of delimited text: its delimiter, titles, header and index column. A reading is
// accepted only on evidence; otherwise the error names the option that decides.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "datasets/formats/read_options.hpp"
#include "datasets/table.hpp"
#include "datasets/text/text.hpp"

namespace hopgrad {

using KnownId = std::function<bool(std::string_view)>;

// What the caller knows about the table.
struct LayoutHints {
  Size id_column_count = 1;                   // 2 for a table of pairs
  std::vector<std::string> given_names = {};  // of the columns that options name
  KnownId is_known_id = {};                   // if the graph has been read
};

// Errors name a line, but not the file.
Table read_table(Text text, const GraphFiles& options, const LayoutHints& hints);

}  // namespace hopgrad
