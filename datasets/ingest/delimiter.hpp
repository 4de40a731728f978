// Compares the candidates for a table's field delimiter.
#pragma once

#include <string_view>

#include "datasets/text/numbers.hpp"
#include "datasets/text/records.hpp"
#include "datasets/text/text.hpp"

namespace hopgrad {

// Stands for a delimiter of several characters.
constexpr char kUnitSeparator = '\x1F';

inline bool is_numeric_field(std::string_view text) { return parse_number(text).has_value(); }

// The first rows as one delimiter splits them.
struct Reading {
  char delimiter;
  Records head;
  Size width = 1;  // the commonest field count
  Size misfit_count = 0, mixed_field_count = 0, text_field_count = 0, number_count = 0;

  Reading(std::string_view text, char candidate);
  bool splits_most_rows() const;
  void count_field_kinds();
};

// The better of two delimiters that both split most rows. `first` is the less likely to be text.
Reading choose_reading(Reading first, Reading second);

// `text` with kUnitSeparator for each `delimiter`.
Text replace_delimiter(const Text& text, std::string_view delimiter);

}  // namespace hopgrad
