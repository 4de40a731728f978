// Parses delimited text, whose layout is known, into typed columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "datasets/table.hpp"
#include "datasets/text/records.hpp"
#include "datasets/text/text.hpp"

namespace hopgrad {

constexpr Size kMaxTableColumnCount = 1 << 18;

struct TableLayout {
  Text text;
  RecordText rows;                 // the part of `text` below the header
  std::vector<std::string> names;  // one for each field of a row

  // The separator that applies whatever the numbers show, and the one if they show none.
  std::optional<char> given_decimal_separator = {}, default_decimal_separator = '.';
  // The first reader's rule: without evidence from its own column, "1,234" and "1.234" are
  // fractions.
  bool splits_decimals_at_any_separator = false;
};

// A column holds numbers or times if every value is one in its plainest spelling, and else strings.
Table read_delimited_table(const TableLayout& layout);

}  // namespace hopgrad
