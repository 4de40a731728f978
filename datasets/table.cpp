#include "datasets/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "datasets/io/large_vector.hpp"
#include "datasets/text/numbers.hpp"
#include "datasets/text/text.hpp"
#include "datasets/text/times.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

// Indexes a table with the integer itself, which is several times faster than hashing its string.
// Returns false if the range is too wide for that.
bool encode_integer_range(const Column& column, Column& strings) {
  const Size row_count = column.get_row_count();
  double min = INFINITY;
  double max = -INFINITY;
  for (Size row = 0; row < row_count; ++row) {
    min = std::min(min, column.get_number(row));  // NaN compares false, and so is skipped
    max = std::max(max, column.get_number(row));
  }
  if (!(max >= min && max - min < double(4 * row_count + 1024))) return false;
  std::vector<Index> codes(Size(max - min) + 2, Column::kBlank);
  const auto blank_slot = Index(codes.size() - 1);
  resize_large_vector(strings.codes, row_count);
  std::vector<std::uint8_t> is_used(codes.size());
  for (Size row = 0; row < row_count; ++row) {
    const double value = column.get_number(row);
    is_used[strings.codes[row] = std::isnan(value) ? blank_slot : Index(value - min)] = 1;
  }
  std::string bytes;
  std::vector<std::size_t> ends = {0};
  for (Index slot = 0; slot < blank_slot; ++slot) {
    if (is_used[slot] == 0) continue;
    codes[slot] = Index(ends.size() - 1);
    const fmt::format_int digits(Size(min) + slot);
    ends.push_back(bytes.append(digits.data(), digits.size()).size());
  }
  std::vector<std::string_view> values(ends.size() - 1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = {&bytes[ends[i]], ends[i + 1] - ends[i]};
  }
  strings.dictionary.reserve(std::ssize(values));
  strings.dictionary.add_all(values);
  for (Index& code : strings.codes) code = codes[code];
  return true;
}

void encode_formatted_values(const Column& column, Column& strings) {
  constexpr Size kBatchSize = 512;
  std::vector<std::string> batch;
  strings.codes.reserve(column.get_row_count());
  for (Size first = 0; first < column.get_row_count(); first += kBatchSize) {
    batch.resize(std::min(kBatchSize, column.get_row_count() - first));
    for (Size i = 0; i < std::ssize(batch); ++i) batch[i] = column.format_value(first + i);
    strings.codes.append_range(strings.dictionary.add_all_but_blanks(
        std::vector<std::string_view>(batch.begin(), batch.end())));
  }
}

// Replaces each string of `column` with its entry of `values`. An unset entry is an error.
void decode_strings(Column& column, ValueType type, std::span<const std::optional<double>> values) {
  std::vector<double> numbers(column.codes.size(), NAN);
  for (Size row = 0; row < std::ssize(numbers); ++row) {
    const std::string_view text = column.get_string(row);
    if (text.empty()) continue;
    if (const std::optional<double>& value = values[column.codes[row]]) {
      numbers[row] = *value;
    } else if (!is_missing_value(text) && !text.starts_with("0000-00-00") && text != "NaT") {
      column.throw_at_row(
          row, fmt::format("{:?} stands among the {} of {:?}; correct it, leave it blank, or set "
                           "`column_type`",
                           text, type == ValueType::time ? "times" : "numbers", column.name));
    }
  }
  column.numbers = std::move(numbers);
  column.codes = std::vector<Index>();
  column.dictionary = {};
  column.type = type;
}

// Leaves the numbers as they are unless all are times, or 0 for none.
void convert_numeric_times(Column& column) {
  double min = INFINITY;
  double max = -INFINITY;
  for (const double value : column.numbers) {
    min = std::min(min, value);
    max = std::max(max, value);
  }
  constexpr double kSpreadsheetDayOf1970 = 25569;
  if (min >= 20'000 && max < 70'000 && to_lower_case(column.name).contains("date")) {
    for (double& value : column.numbers) value = (value - kSpreadsheetDayOf1970) * kSecondsPerDay;
  } else if (convert_number_to_time(min) != min ||
             convert_number_to_time(max) != max) {  // else seconds
    const auto is_convertible = [](double x) {
      return std::isnan(x) || x == 0 || convert_number_to_time(x);
    };
    if (!(max > 0) || !std::ranges::all_of(column.numbers, is_convertible)) return;
    for (double& value : column.numbers) value = convert_number_to_time(value).value_or(NAN);
  }
  column.type = ValueType::time;
  column.is_verbatim = false;
}

Size find_row(const Column& column, Index code) {
  return std::ranges::find(column.codes, code) - column.codes.begin();
}

}  // namespace

void LineIndex::append(const LineIndex& other, Size first_row) {
  for (const auto& [row, offset] : other.steps_) add_row(first_row + row, row + offset);
}

Size LineIndex::get_line(Size row) const {
  const auto next = std::ranges::upper_bound(steps_, row, {}, &std::pair<Size, Size>::first);
  return next == steps_.begin() ? 0 : row + next[-1].second;
}

std::string Column::format_value(Size row) const {
  if (type == ValueType::string) return std::string(get_string(row));
  const double value = get_number(row);
  if (std::isnan(value)) return "";
  if (type == ValueType::time) return format_time(value);
  const bool is_integer = std::abs(value) < 1e18 && value == double(Size(value));
  return is_integer ? fmt::format_int(Size(value)).str() : fmt::format("{}", value);
}

void Column::set(Size row, std::string_view text) {
  if (row < std::ssize(codes)) return;
  codes.resize(row + 1, kBlank);
  text = text.substr(0, text.find('\0'));
  if (!text.empty()) codes[row] = dictionary.add(text);
}

std::vector<std::string_view> Column::get_fields(Size row_count) const {
  std::vector<std::string_view> fields(row_count);
  for (Size row = 0; row < row_count; ++row) fields[row] = get_string(row);
  return fields;
}

std::vector<Size> Column::count_strings() const {
  std::vector<Size> counts(dictionary.size());
  for (const Index code : codes) {
    if (code != kBlank) ++counts[code];
  }
  return counts;
}

void Column::select_rows(std::span<const Index> rows) {
  const auto select = [&]<class T>(std::vector<T>& values) {
    std::vector<T> selected(values.empty() ? 0 : rows.size());
    for (std::size_t i = 0; i < selected.size(); ++i) selected[i] = values[rows[i]];
    values = std::move(selected);
  };
  select(numbers);
  select(digits);
  select(codes);
  StringIndex used;
  for (Index& code : codes) code = code == kBlank ? code : used.add(dictionary[code]);
  dictionary = std::move(used);
  if (lines) {
    auto selected = std::make_shared<LineIndex>();
    for (Size row = 0; row < std::ssize(rows); ++row) {
      selected->add_row(row, lines->get_line(rows[row]));
    }
    lines = std::move(selected);
  }
  if (!read_strings || is_verbatim) return void(read_strings = {});
  read_strings = [read = std::move(read_strings), kept = std::vector(std::from_range, rows)] {
    Column strings = read();
    strings.select_rows(kept);
    return strings;
  };
}

void Column::convert_to_strings() {
  if (type == ValueType::string) return;
  Column strings(name);
  if (!is_verbatim && read_strings) {
    strings = read_strings();
  } else if (!is_verbatim || !encode_integer_range(*this, strings)) {
    encode_formatted_values(*this, strings);
  }
  codes = std::move(strings.codes);
  dictionary = std::move(strings.dictionary);
  numbers = std::vector<double>();
  digits = std::vector<std::uint8_t>();
  type = ValueType::string;
  is_verbatim = false;
}

void Column::convert_to_numbers() {
  if (type != ValueType::string) return;
  std::vector<std::optional<double>> values(dictionary.size());
  for (Index code = 0; code < dictionary.size(); ++code) {
    values[code] = parse_number(dictionary[code], decimal_separator.value_or('.'));
    if (decimal_separator || !values[code] || std::isnan(*values[code])) continue;
    const std::optional<double> other = parse_number(dictionary[code], ',');
    if (!other || other == values[code]) continue;
    throw_at_row(find_row(*this, code),
                 fmt::format("{:?} in {:?} could be {} or {}; set `decimal=.` or `decimal=,`",
                             dictionary[code], name, *values[code], *other));
  }
  decode_strings(*this, ValueType::number, values);
}

std::optional<bool> Column::convert_to_times(std::optional<bool> is_day_first) {
  Index first_time = 0;
  while (first_time < dictionary.size() && !is_time_text(dictionary[first_time])) ++first_time;
  if (first_time == dictionary.size()) {
    convert_to_numbers();
    if (type == ValueType::number) convert_numeric_times(*this);
    return {};
  }
  std::array<std::vector<std::optional<double>>, 2> readings;  // month first, and day first
  std::array<Size, 2> failure_counts{};
  for (const bool order : {false, true}) {
    for (Index code = 0; code < dictionary.size(); ++code) {
      failure_counts[order] +=
          Size(!readings[order].emplace_back(parse_time(dictionary[code], order)));
    }
  }
  const auto difference = std::ranges::mismatch(readings[0], readings[1]).in1;
  if (difference == readings[0].end()) {
    decode_strings(*this, ValueType::time, readings[0]);
    return {};
  }
  if (failure_counts[0] != failure_counts[1]) is_day_first = failure_counts[1] < failure_counts[0];
  if (!is_day_first) {
    const auto code = Index(difference - readings[0].begin());
    throw_at_row(find_row(*this, code),
                 fmt::format("{:?} in {:?} could start with the day or the month; set "
                             "`date_order=dmy` or `date_order=mdy`",
                             dictionary[code], name));
  }
  decode_strings(*this, ValueType::time, readings[*is_day_first]);
  return is_day_first;
}

std::string Column::format_location(Size row) const {
  const Size line = lines ? lines->get_line(row) : 0;
  return line > 0 ? fmt::format("line {}", line) : fmt::format("row {}", row);
}

void Column::throw_at_row(Size row, std::string_view reason) const {
  throw Error(fmt::format("on {}, {}", format_location(row), reason));
}

std::vector<std::string> get_names(std::span<const Column> columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

Column take_column(std::vector<Column>& columns, Size index) {
  Column column = std::move(columns[index]);
  columns.erase(columns.begin() + index);
  return column;
}

}  // namespace hopgrad
