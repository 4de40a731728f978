// Typed tables: what the readers and Python give to the role inference.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/diagnostics.hpp"
#include "datasets/text/string_index.hpp"

namespace hopgrad {

// The line on which each row starts. Consecutive lines take no memory.
class LineIndex {
 public:
  void add_row(Size row, Size line) {  // in rising order of `row`
    if (steps_.empty() || steps_.back().second != line - row) steps_.emplace_back(row, line - row);
  }
  void append(const LineIndex& other, Size first_row);
  Size get_line(Size row) const;

 private:
  std::vector<std::pair<Size, Size>> steps_;  // from this row on, line - row
};

enum class ValueType { string, number, time };
inline constexpr std::array<std::string_view, 3> kValueTypeNames = {"text", "number", "time"};

// Numbers, timestamps or dictionary-encoded strings.
struct Column {
  static constexpr Index kBlank = -1;

  explicit Column(std::string column_name) : name(std::move(column_name)) {}
  Column(std::string column_name, std::vector<double> values)
      : name(std::move(column_name)), type(ValueType::number), numbers(std::move(values)) {}

  std::string name;
  ValueType type = ValueType::string;

  std::vector<double> numbers;       // NaN is missing; a time is in seconds since 1970
  std::vector<std::uint8_t> digits;  // replaces `numbers` in a wide table, if all are 0 to 9
  bool is_verbatim = false;          // every number is an integer or blank, and is written as such

  std::vector<Index> codes;  // into `dictionary`, or kBlank
  StringIndex dictionary;
  std::optional<char> decimal_separator = '.';  // unset if the file does not show it

  Size position = 0;  // among the file's columns
  std::shared_ptr<const LineIndex> lines;
  std::function<Column()> read_strings;  // parses the column again, if it came from text

  Size get_row_count() const { return Size(numbers.size() + digits.size() + codes.size()); }
  double get_number(Size row) const { return digits.empty() ? numbers[row] : digits[row]; }
  std::string_view get_string(Size row) const {
    return row < std::ssize(codes) && codes[row] != kBlank ? dictionary[codes[row]] : "";
  }
  std::vector<double> copy_numbers() const {
    return digits.empty() ? numbers : std::vector<double>(digits.begin(), digits.end());
  }
  bool is_blank(Size row) const {
    return type == ValueType::string ? codes[row] == kBlank : std::isnan(get_number(row));
  }
  std::string format_value(Size row) const;

  // For building a string column in rising order of `row`. Skipped rows are blank, and a row keeps
  // its first value.
  void set(Size row, std::string_view text);
  std::vector<std::string_view> get_fields(Size row_count) const;

  // How many rows have each string of the dictionary.
  std::vector<Size> count_strings() const;

  void select_rows(std::span<const Index> rows);

  // Numbers and times become the strings of the file.
  void convert_to_strings();

  // These throw, with the line, at a value that is of another type or has two readings.
  void convert_to_numbers();
  // Returns the order of day and month, if the values depend on it. Without `is_day_first`, they
  // must show it. Numbers become times only if all are Unix times or YYYYMMDD.
  std::optional<bool> convert_to_times(std::optional<bool> is_day_first);

  // "line 7", or "row 5" if the column did not come from text.
  std::string format_location(Size row) const;
  [[noreturn]] void throw_at_row(Size row, std::string_view reason) const;
};

std::vector<std::string> get_names(std::span<const Column> columns);

// Removes and returns a column.
Column take_column(std::vector<Column>& columns, Size index);

// All columns have the same number of rows. Without a header, they are named "1", "2", ...
struct Table {
  std::vector<Column> columns;
  bool has_header = true;
  bool has_index_column = false;  // the first column holds pandas' index or R's row names
  std::optional<char> decimal_separator = {};  // if its numbers show it
  Diagnostics diagnostics = {};

  Size get_row_count() const { return columns.empty() ? 0 : columns[0].get_row_count(); }
};

}  // namespace hopgrad
